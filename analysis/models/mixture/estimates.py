"""Each participant's main estimates, and their tests: what a report leads with and `oculab power` counts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ...findings import Claim
from ...stats import t_test
from .behaviour import latency_by_contrast, latency_by_separation
from .fits import Landings, decompose, shared_bins
from .inference import Rows, contrast_slopes, latency_slopes, lines
from .trials import CELL
from .weight_tests import GOAL_WEIGHT, unbiased


class Question(NamedTuple):
    """`above` and `below` answer it for an estimate on that side of 0. `scale` turns the estimate into `unit`."""

    test: str
    estimate: str
    above: str
    below: str
    scale: float
    unit: str


QUESTIONS = (
    Question(
        "there is a global effect", "w_global",
        "There is a global effect", "Saccades avoid the middle",
        100, "% of saccades go to the middle when the target is asked for",
    ),
    Question(
        "task changes the landing", "w_goal",
        "The task steers the landing", "Saccades go against the task",
        100, "% of saccades go to the goal because it is asked for",
    ),
    Question(
        "goal weight changes with latency", "w_goal per ms",
        "Later saccades follow the goal more often", "Later saccades follow the goal less often",
        1000, "percentage points per 10 ms",
    ),
    Question(
        "global effect changes with separation", "w_global per deg",
        "The global effect grows with separation", "The global effect shrinks with separation",
        1000, "percentage points per 10°",
    ),
    Question(
        "latency changes with separation", "latency per deg",
        "Latency rises with separation", "Latency falls with separation",
        10, "ms per 10°",
    ),
    Question(
        "latency changes with contrast", "latency per log contrast",
        "Latency rises with contrast", "Latency falls with contrast",
        math.log(2), "ms per doubling",
    ),
)  # fmt: skip


def main_estimates(trials: pd.DataFrame, landings: Landings) -> pd.DataFrame:
    """A row for each participant, and a column for each estimate that the conditions allow. Weights are unbiased.

    The global effect needs task STT, and the goal both tasks. With one task, `w_goal per ms` is the change in the
    weight at that task's goal.
    """
    fits, bins = landings.overall, landings.unbiased_time_bins()
    stt, influences = fits[fits["task"] == "STT"], decompose(fits)
    medians = latency_by_separation(trials)
    each = {
        "alpha": (fits, "alpha"),
        "beta": (fits, "beta"),
        "w_intermediate": (fits, "unbiased_intermediate"),
        "w_goal": (influences, "unbiased_goal"),
        "w_global": (stt, "unbiased_intermediate"),
        "w_stimulus": (influences, "unbiased_stimulus"),
        "latency": (medians, "latency"),
    }
    if len(influences):
        course, keys = decompose(bins), ["participant", "separation"]
    else:
        at_goal = [bins[unbiased(weight)].where(bins["task"] == task, 0) for task, weight in GOAL_WEIGHT.items()]
        course, keys = bins.assign(unbiased_goal=sum(at_goal)), CELL
    course = shared_bins(course, course["participant"].nunique())
    found = {name: _mean(table, column) for name, (table, column) in each.items() if len(table)}
    found["w_goal per ms"] = _mean(lines(course, keys, "latency", ["unbiased_goal"])[0], "unbiased_goal")
    if stt["separation"].nunique() > 1:
        slopes = lines(stt, ["participant"], "separation", ["unbiased_intermediate"])[0]
        found["w_global per deg"] = _mean(slopes, "unbiased_intermediate")
    if medians["separation"].nunique() > 1:
        found["latency per deg"] = _mean(latency_slopes(medians), "slope")
    if has_contrasts(trials):
        found["latency per log contrast"] = _mean(contrast_slopes(latency_by_contrast(trials)), "slope")
    return pd.DataFrame(found)


def main_tests(estimates: pd.DataFrame) -> Rows:
    for question in QUESTIONS:
        if question.estimate in estimates:
            row = t_test(question.test, estimates[question.estimate])
            yield {"test": question.test, "estimate": question.estimate} | row


def answers(estimates: pd.DataFrame) -> Iterator[str]:
    """A sentence for each of the main questions that any participant's trials bear on."""
    asked = [each for each in QUESTIONS if each.estimate in estimates and estimates[each.estimate].count()]
    for test, estimate, above, below, scale, unit in asked:
        question = test if test.startswith(("there", "latency")) else f"the {test}"
        yield Claim(question, above, below).of_mean(scale * estimates[estimate], unit, digits=1)
    if "alpha" not in estimates:
        yield "Nothing is known about the landings, as no participant has enough trials for a fit."


def has_contrasts(trials: pd.DataFrame) -> bool:
    return "contrast" in trials and trials["contrast"].nunique() > 1


def _mean(table: pd.DataFrame, column: str) -> pd.Series:
    return table.groupby("participant")[column].mean()
