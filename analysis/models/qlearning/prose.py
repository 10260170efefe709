"""The offline rules, the tests and the learning model, in words for a methods section."""

from ..contract import Tables
from ..steps import TESTED, Step, done_in_words
from .chance import FEWEST_TO_JUDGE
from .fit import FEWEST_EFFECTIVE, LARGEST_R_HAT
from .rules import START_VALUE
from .spec import QLearning
from .terms import LEARNING, SEARCH

_PRINTED_SD_BOUNDS = (1.0, 1.5)


def processing() -> str:
    return (
        "Where gaze was recorded, the first saccade of a search was assigned to the nearest shape, after the offset "
        "of gaze from the fixation point in neighbouring trials had been taken off."
    )


def statistics(model: QLearning, results: Tables) -> str:
    at_chance = (
        "A participant was excluded if a one-sided binomial test at the 5% level did not put their choices (given "
        f"{FEWEST_TO_JUDGE[LEARNING]} or more) or their search answers (given {FEWEST_TO_JUDGE[SEARCH]} or more) "
        "above chance."
    )
    low, high = model.sd_bounds
    steps = [
        Step("chance_levels", at_chance if model.exclude_at_chance else "Participants at chance were kept."),
        Step(
            "learning_against_chance",
            "All participants' shares of better choices were tested by t tests against chance, and against what "
            "staying after a win and shifting after a loss would give.",
            TESTED,
        ),
        Step("learning_anova", "The pairs were compared by repeated-measures ANOVA.", f"test == 'ANOVA' and {TESTED}"),
        Step(
            "convergence",
            f"Choices were fitted with a hierarchical Bayesian Q-learning model, in which values began at "
            f"{START_VALUE:g}, only the chosen one was updated, with separate learning rates after high and low "
            "rewards, and choice followed a softmax rule. On the probit scale, group means had standard normal "
            f"priors, and group SDs uniform priors from {low:g} to {high:g}. Four chains of a No-U-Turn sampler were "
            f"run, with convergence defined as an R-hat of at most {LARGEST_R_HAT:g} and an effective sample size of "
            f"at least {FEWEST_EFFECTIVE}.",
        ),
        Step("convergence", "Not every fit converged.", "not converged"),
        Step(
            "model_comparison",
            "The model was compared with one of a single learning rate by BIC and leave-one-out cross-validation.",
        ),
        Step("capture", f"Search times were the means of correct answers from {model.fastest_search:g} ms up."),
        Step("capture_contrasts", "Distractors were compared by paired t tests with Bonferroni's correction.", TESTED),
        Step(
            "capture_anova",
            "Their overall effect was tested by repeated-measures ANOVA, with a linear trend.",
            f"test == 'ANOVA' and {TESTED}",
        ),
        Step("first_saccade_tests", "Shares of first saccades were compared by uncorrected paired t tests.", TESTED),
        Step(
            "correlations",
            f"Each participant's slowing was related to the posterior {model.estimate} of each learning rate by "
            "Spearman correlations that controlled for the other rate.",
            f"controlling_for != '' and {TESTED}",
        ),
    ]
    return done_in_words(steps, results)


def departures(model: QLearning) -> str:
    low, high = model.sd_bounds
    sentences = [
        "The analysis followed Jahfari and Theeuwes (2017), with these exceptions.",
        model.sd_bounds != _PRINTED_SD_BOUNDS
        and f"The prior of the group SDs ran from {low:g} to {high:g}, whereas the paper prints 1 to 1.5.",
        model.estimate != "mode" and "Rates were posterior medians, whereas the paper tabulates modes.",
        model.exclude_at_chance and "The paper gives no rule for chance performance.",
        "Two learning rates were accepted only if their difference held beyond simple habits of choice, a test that "
        "the paper does not have.",
    ]
    return " ".join(each for each in sentences if each)
