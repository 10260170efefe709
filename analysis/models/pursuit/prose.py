"""The offline rules and the tests of pursuit, in words for a methods section."""

from ..contract import Tables
from ..steps import TESTED, Step, done_in_words
from .measures import BIAS_PEAK, WINDOW, WINDOW_STEP
from .sessions import MOST_BRIDGED, MOST_LOST, MOST_STRAY
from .spec import CUTOFF, LOSS_MARGIN, SACCADE_MARGIN, Pursuit


def processing(model: Pursuit) -> str:
    return (
        f"Saccades (over {model.saccade_speed:g} deg/s from the ongoing pursuit, and over "
        f"{model.saccade_acceleration:g} deg/s²) were cut out with a margin of {SACCADE_MARGIN} ms, and lost "
        f"samples with one of {LOSS_MARGIN} ms. Velocity was bridged linearly, and then passed through a "
        f"zero-phase {model.cutoff:g} Hz Butterworth filter. A trial was excluded if a late refresh moved its blank; "
        f"if gaze was lost for over {MOST_LOST} ms while the bar moved; if over {MOST_BRIDGED:.0%} of it was cut out; "
        f"if its noise was over {model.noise_ratio:g} times the session's median, both in fixation and in pursuit; or "
        f"if its velocity strayed from the range between rest and the bar's by over {MOST_STRAY:g} deg/s (more for a "
        f"bar faster than the paper's) and over {model.noise_ratio:g} times the session's median. Trials were "
        "mirrored so that the bar moved to the right and biased the eye upward."
    )


def statistics(results: Tables) -> str:
    steps = [
        Step(
            "horizontal",
            "The drop in horizontal velocity during a blank, its duration and the anticipatory rise were "
            "cross-validated: each trial was read at the times of peak and trough that other trials of its condition "
            "gave.",
        ),
        Step(
            "anova",
            "Within each participant, they were compared between blanks by Welch's ANOVA over trials.",
            f"over == 'trials' and {TESTED}",
        ),
        Step(
            "anova",
            "Across participants, they were compared by repeated-measures ANOVA with the Greenhouse-Geisser "
            "correction.",
            f"over == 'participants' and {TESTED}",
        ),
        Step(
            "group_tests",
            "The drop was tested against that of trials without a blank by a t test across participants.",
            f"test.str.startswith('drop') and {TESTED}",
        ),
        Step(
            "anticipation_test", "A one-sided t test asked whether the eye sped up before it saw the bar again.", TESTED
        ),
        Step(
            "vertical",
            f"Vertical velocity was averaged in windows of {WINDOW} ms at steps of {WINDOW_STEP} ms. The bias was "
            f"taken {BIAS_PEAK} ms after the bar's return, as a percentage of that after its first appearance.",
            "percent.notna()",
        ),
        Step("group_tests", "It was tested across participants by a t test.", f"test == 'bias (%)' and {TESTED}"),
        Step("correlation", "Its correlation with the drop was tested with the participant as the unit.", TESTED),
        Step("comparison", "Two sets of blanks were compared by t tests, paired for the same participants.", TESTED),
        Step(
            "model_participants",
            "A reconstruction of the paper's two-stage Bayesian model was fitted to each participant's mean "
            "horizontal velocity. No test rested on it.",
            "c > 0",
        ),
    ]
    return done_in_words(steps, results)


def departures(model: Pursuit) -> str:
    cutoff = f" The filter cut at {model.cutoff:g} Hz, whereas the paper has {CUTOFF:g} Hz." * (model.cutoff != CUTOFF)
    return (
        "Bogadhi, Montagnini and Masson (2013) gave no thresholds for saccades, and chose outliers by eye; here both "
        "followed fixed rules. They tested each trial's own minimum, which noise biases, and their correlations count "
        f"a participant once for each blank. No conclusion here rests on either.{cutoff}"
    )
