"""What a study shows, for the top of its report, and its values beside the paper's."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ...findings import ALPHA, Claim, Estimate, correlation_of, mean_of, p_in_words
from ...paper import Beside
from ...words import listed
from .claims import CHANCE, LOCAL, NO_STRATEGY, Person
from .predictors import CENTROID, MAPPED

_NAMES = {"local": "local uncertainty", "global": "global information", "saliency": "saliency"}
_FOLLOWED = {CENTROID: "local uncertainty with a pull to the centroid", NO_STRATEGY: "no strategy that can be shown"}
_RANGES = {
    "percent_correct": ("Correct answers", "75 to 78", "%", "Our shapes and levels are not the paper's"),
    "amplitude": ("Amplitude of exploring saccades", "2.38 to 4.44", "deg", ""),
    "dwell": ("Dwell time", "175 to 403", "ms", "We leave out each trial's last fixation"),
    "percent_outside": ("Fixations outside the shape", "8.4 to 27.6", "%", ""),
}


def of_strategies(people: Sequence[Person], tests: Sequence[dict[str, Any]]) -> Iterator[str]:
    """`tests` are the `group_tests`. One person's intervals are those of their own trials."""
    names = _NAMES | _FOLLOWED
    unclear = "a strategy that cannot be told from another"
    followed = [unclear if each.verdict.rivals else names[each.verdict.strategy] for each in people]
    counts = [f"{name} ({number} of {len(people)})" for name, number in pd.Series(followed).value_counts().items()]
    yield f"Taking each participant alone, the fixations follow {listed(counts)}."
    p_values, said = {test["test"]: test["p"] for test in tests}, []
    for strategy in MAPPED:
        areas = [person.intervals["contour"][strategy, 0] for person in people]
        area = Estimate(*areas[0]) if len(people) == 1 else mean_of([each.value for each in areas]).within(0, 1)
        p = p_values[f"{strategy} against chance"]
        chance = p_in_words(p, "one-sided p") * pd.notna(p)
        said.append(f"{_NAMES[strategy]} {area.said('', chance, digits=3)}")
    rule = " Each p is the weaker of that test and one against the fixations on other shapes." * (len(people) > 1)
    yield (
        f"How well each map tells fixated parts of the contour from others, as an ROC area where chance is {CHANCE}: "
        f"{listed(said)}.{rule}"
    )
    if len(people) > 1:
        yield " ".join([*(_lead(people, other, p_values) for other in ("global", "saliency")), _pull(people, p_values)])


def of_accuracy(difficulty: pd.DataFrame) -> str:
    """From the table of `difficulty`."""
    correct = mean_of(difficulty["percent_correct"]).within(0, 100).said("% of the answers were right", digits=1)
    claim = Claim("accuracy changes with the level", "Accuracy rises with the level", "Accuracy falls with the level")
    trend = f" {claim.of_mean(difficulty['slope'], 'points a level', 1)}" * bool(difficulty["slope"].count())
    return f"{correct}, where guessing gives 50%.{trend}"


def beside_paper(participants: pd.DataFrame) -> Iterator[Beside]:
    """The paper's text has the range over its four observers. Its ROC areas are only in figures."""
    where = "Task performance and eye movements"
    for column, (what, value, unit, note) in _RANGES.items():
        values = participants[column]
        spread = f"A range over participants. Ours is {values.min():.3g} to {values.max():.3g}"
        here = mean_of(values).within(0, 100 if unit == "%" else float("inf"))
        yield Beside(what, value, where, here, unit, ". ".join(filter(None, [spread, note])))
    means = participants[["amplitude", "dwell"]].dropna()
    here = correlation_of(means.corr(min_periods=3).iloc[0, 1], len(means))
    yield Beside("Amplitude against dwell time, over participants", "-0.90", where, here, "r")


def _lead(people: Sequence[Person], other: str, p_values: dict[str, float]) -> str:
    areas = [person.areas["contour"] for person in people]
    lead, p = mean_of([each[LOCAL][0] - each[other, 0][0] for each in areas]), p_values[f"local - {other}"]
    name = _NAMES[other]
    claim = Claim(
        f"local uncertainty predicts better or worse than {name}",
        f"Local uncertainty predicts better than {name}",
        f"Local uncertainty predicts worse than {name}",
    )
    return f"{claim.verdict(lead.value, p)}: a difference of {lead.said('', p_in_words(p) * pd.notna(p), digits=3)}."


def _pull(people: Sequence[Person], p_values: dict[str, float]) -> str:
    """The weight describes fixations that aim at the local map's peaks, so it is given only where there are such."""
    p = p_values[f"{CENTROID} - local"]
    verdict = Claim("the centroid pulls the fixations", "The centroid pulls the fixations", "").verdict(1, p)
    chance = p_in_words(p, "one-sided p") * pd.notna(p)
    if weights := [each.weight[0] for each in people if each.weight is not None and (each.follows_local or p < ALPHA)]:
        return f"{verdict}: a weight of {mean_of(weights).said('', chance, digits=2)}."
    return verdict + f" ({chance})" * bool(chance) + "."
