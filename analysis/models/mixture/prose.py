"""The offline rules and the mixture model, in words for a methods section."""

from ...events import engbert_mergenthaler
from ..contract import Tables
from ..steps import TESTED, Step, done_in_words
from .behaviour import GOAL_WINDOW
from .cells import BIN_STEP
from .fits import SHORT_LATENCY
from .generative import STRAY_MARGIN
from .response import LARGEST_OFFSET, LID_SWEEP, SETTLING, SHORTEST_BLINK
from .spec import Mixture


def processing(model: Mixture) -> str:
    rule = engbert_mergenthaler.__kwdefaults__ or {}

    def limit(value: float | None, unit: str, online: str) -> str:
        return online if value is None else f"{value:g} {unit}"

    return (
        f"Saccades were found again offline (Engbert and Mergenthaler, 2006): velocity over {rule['window']:g} ms had "
        f"to stay beyond {rule['threshold']:g} median-based SDs for {rule['min_duration']:g} ms. The response was the "
        "first saccade to leave the fixation window. Its onset was extrapolated back to rest. Its landing point was "
        f"the mean gaze {SETTLING[0]:g} to {SETTLING[1]:g} ms after its end, and its direction was taken about the "
        "place where gaze rested in that trial and its neighbours. A trial was excluded if gaze was lost for "
        f"{SHORTEST_BLINK:g} ms between the start of fixation and {LID_SWEEP:g} ms after the response, or at all "
        f"during the response; if gaze rested over {LARGEST_OFFSET:g} deg outside the fixation window; if, before "
        f"the response, it strayed by more than {limit(model.fixation_window, 'deg', 'the online window')} or made a "
        f"saccade larger than {limit(model.break_distance, 'deg', 'the online limit')}; or if the response was "
        f"absent, began too early or later than {limit(model.deadline, 'ms', 'the online deadline')}, or covered "
        f"under half of {limit(model.eccentricity, 'deg', 'the way to the target')}. Landings over {STRAY_MARGIN:g} "
        "deg outside the arc from target to distractor were left out of the fits."
    )


def statistics(results: Tables) -> str:
    steps = [
        Step("accuracy", f"A response counted as accurate within {GOAL_WINDOW:.0%} of the separation from its goal."),
        Step(
            "fits",
            "Each participant's landing directions were fitted by maximum likelihood with a mixture of three "
            "Gaussians, centred on the target, on the distractor and midway between them. Their widths were shared "
            "across conditions, and that of the middle one grew in proportion to the separation. This model was "
            "compared by AICc with one of only the middle component and one of only the outer two.",
        ),
        Step("fits", "Frequent saccades to other places were given a term of their own.", "elsewhere > 0"),
        Step("fits_short_latency", f"The model was also fitted to latencies under {SHORT_LATENCY:g} ms."),
        Step("time_bins", f"It was fitted in latency bins {3 * BIN_STEP:g} ms wide, at steps of {BIN_STEP:g} ms."),
        Step("fits_by_contrast", "It was fitted at each contrast."),
        Step(
            "influences",
            "The two tasks' weights were decomposed into the task's goal, the global effect and stimulus capture.",
        ),
        Step(
            "tests_main",
            "Effects were tested by two-sided t tests on one value a participant, without correction for multiple "
            "comparisons.",
            TESTED,
        ),
        Step("tests_weights", "Since a fitted weight cannot be negative, the tests used unbiased estimates.", TESTED),
        Step("tests_between_studies", "Latencies were compared with the other study's by Welch's t tests.", TESTED),
    ]
    return done_in_words(steps, results)


def departures() -> str:
    return (
        f"Aagten-Murphy and Bays (2017) had no rule for stray landings; here those over {STRAY_MARGIN:g} deg outside "
        "the arc were not fitted. They tested the fitted weights, which are biased upward, and no test here does."
    )
