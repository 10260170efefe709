"""The offline rules, the classifiers and their tests, in words for a methods section."""

from ...events import ADAPTIVE_IN_WORDS
from ..contract import Tables
from ..steps import TESTED, Step, done_in_words
from .decoding import PERMUTATIONS
from .features import FOVEA_RADIUS
from .measures import LEAST_FIXATED, SHORTEST_FIXATION, SHORTEST_SACCADE
from .spec import Decode

_BY_PARTICIPANT, _BY_SET = (f"target == 'task' and scheme == '{unit}'" for unit in ("participant", "set"))
_STEPS = [
    Step(
        "features",
        "Each scan path was summarised by the number of fixations, their mean duration, the mean saccade amplitude, "
        f"the share of the picture within {FOVEA_RADIUS:g} deg of a fixation, and the shares of time on faces, bodies "
        "and objects.",
    ),
    Step(
        "accuracy",
        "Linear discriminant analysis (LDA), a correlation classifier and a linear support-vector machine were "
        "trained on these features, with cross-validation.",
    ),
    Step("accuracy", "The task was decoded with single trials left out.", "target == 'task' and scheme == 'trial'"),
    Step("accuracy", "It was also decoded with whole participants left out.", _BY_PARTICIPANT),
    Step("accuracy", "In a third scheme, whole Latin squares of participants were left out.", _BY_SET),
    Step(
        "accuracy",
        f"Its accuracy was tested by up to {PERMUTATIONS} permutations of the tasks of whole blocks. The main test "
        "was that of the LDA with the largest unit left out.",
        "target == 'task' and p_permutation >= 0",
    ),
    Step("accuracy", "The picture was decoded from the same features.", "target == 'image'"),
    Step("accuracy", "The participant was decoded from the same features.", "target == 'participant'"),
    Step("accuracy_by_window", "The task was also decoded from the first second, the first two, and the rest."),
    Step(
        "accuracy_by_image",
        "The task was decoded within each picture. To correct for the number of pictures, each one's accuracy was "
        "compared with the best picture's in each permutation.",
    ),
    Step("accuracy_by_features", "The task was also decoded from features of where and when the eyes moved."),
    Step("accuracy_by_features", "The tests of these sets of features were corrected by Holm's method.", "p_holm >= 0"),
    Step("viewer_agreement", "The viewers' ratings were compared by the mean correlation over pairs of viewers."),
    Step(
        "rater_agreement",
        "The raters' agreement was their mean pairwise Pearson correlation, over the pictures that nobody was unsure "
        "of. It was tested by permuting each rater's ratings, and its interval came from a jackknife over pictures.",
    ),
    Step("accuracy_by_subset", "The task was decoded on those pictures, and on their halves by agreement."),
    Step("judges_test", "The judges' accuracy was tested by permuting the tasks of each viewer's blocks.", TESTED),
    Step("judges_and_classifier", "Their confusions were correlated with those of a linear discriminant."),
]
_DEPARTURES = {
    "viewing": (
        "Greene, Liu and Wolfe (2012) left out one trial at a time and used binomial tests. That scheme is biased "
        "in this design, so no conclusion here rests on those tests."
    ),
    "rating": "",
    "judges": "The t test of Greene, Liu and Wolfe (2012) treats judges as independent, so no conclusion rests on it.",
}


def processing(model: Decode) -> str:
    return (model.study == "viewing") * (
        f"{ADAPTIVE_IN_WORDS} A movement of under {SHORTEST_SACCADE:g} deg counted as part of its fixation, and "
        f"fixations of under {SHORTEST_FIXATION:g} ms were dropped. Positions were corrected for the offset of "
        f"gaze on the fixation point. A trial was excluded if under {LEAST_FIXATED:.0%} of its viewing time lay in "
        "fixations."
    )


def statistics(results: Tables) -> str:
    return done_in_words(_STEPS, results)


def departures(model: Decode) -> str:
    return _DEPARTURES[model.study]
