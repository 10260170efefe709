"""The offline rules and the scoring of strategies, in words for a methods section."""

from ..contract import Tables
from ..steps import TESTED, Step, done_in_words
from .maps import WINDOW
from .predictors import PAPERS_WEIGHT
from .roc import BOOTSTRAPS
from .scoring import NEAR_SHAPE, SHORTEST_DWELL, SHORTEST_INFORMATIVE_DWELL
from .spec import Uncertainty

_OF_THE_PAPER = {
    "saccade_speed": ("speed that ended a fixation", 80, "deg/s"),
    "fixation_speed": ("speed that began a fixation", 10, "deg/s"),
    "window": ("window for speed", 10, "ms"),
    "merge_distance": ("distance for merging fixations", 0.5, "deg"),
}


def processing(model: Uncertainty) -> str:
    return (
        f"A fixation began when speed over {model.window:g} ms fell under {model.fixation_speed:g} deg/s, and ended "
        f"when it passed {model.saccade_speed:g} deg/s. Successive ones within {model.merge_distance:g} deg were "
        f"merged, and those under {SHORTEST_DWELL:g} ms dropped. Positions were corrected for the offset of gaze "
        "while the marker was fixated. A trial was excluded unless its first fixation was on the marker, its second "
        f"within {NEAR_SHAPE:g} deg of the shape, and at least one more followed."
    )


def statistics(model: Uncertainty, results: Tables) -> str:
    steps = [
        Step(
            "scores",
            "Each fixation after the second was compared with maps of global information, local uncertainty "
            f"(the {model.pooling} of nearby entropies) and saliency. The maps were updated after the preview and "
            f"after each fixation of over {SHORTEST_INFORMATIVE_DWELL:g} ms. A fixation scored a map's maximum within "
            f"{WINDOW:g} deg.",
        ),
        Step(
            "roc",
            "Each strategy was judged by the area under its ROC curve against three baselines: random places, the "
            "participant's fixations on other shapes, and other places along the same contour. Intervals came from "
            f"{BOOTSTRAPS:,} bootstraps of whole trials. A bias toward the shape's centroid was given a weight of "
            f"{PAPERS_WEIGHT:g}.",
        ),
        Step("centroid_weight", "For followers of local uncertainty it was also fitted.", "fitted_weight.notna()"),
        Step("tests", "The areas were tested across participants by t tests.", TESTED),
        Step("difficulty", "Each participant's accuracy was held against guessing by a binomial test."),
        Step(
            "difficulty_tests", "Accuracy and its slope over the levels were also tested across participants.", TESTED
        ),
    ]
    return done_in_words(steps, results)


def departures(model: Uncertainty) -> str:
    changed = [
        f"The {name} was {getattr(model, key):g} {unit}, whereas the paper has {value:g} {unit}."
        for key, (name, value, unit) in _OF_THE_PAPER.items()
        if getattr(model, key) != value
    ]
    always = (
        "The paper resampled single fixations, and not whole trials. It has no baseline along the contour, no fitted "
        "centroid weight and no test across participants."
    )
    return " ".join(
        ["The analysis followed Renninger, Verghese and Coughlan (2007), with these exceptions.", *changed, always]
    )
