"""What a study shows, for the top of its report, and its values beside the paper's."""

from collections.abc import Iterator
from math import inf

import pandas as pd

from ...findings import Claim, Estimate, correlation_of, difference_of, mean_of, p_of, rounded
from ...paper import Beside
from . import statistics
from .results import Results, compared_means, shared_length

_SLOWS = Claim("the eye slows", "The eye slows", "The eye slows less than without a blank")
_ANTICIPATES = Claim("it speeds up before the bar is seen again", "It speeds up before the bar is seen again", "")
_BIAS = Claim(
    "the aperture bias comes back with the bar",
    "The aperture bias comes back with the bar",
    "The returning bar pulls the eye against the aperture bias",
)
_RELATION = Claim(
    "the bias is related to the drop",
    "Those whose eye slows more have a larger bias",
    "Those whose eye slows more have a smaller bias",
)

_PAPERS_BAR = 8.4, 45
# By the measure, the blank's start and its duration.
_REPORTED = {
    ("drop_duration", 600, 200): ("about 180", "Experiment 1, figure 3a"),
    ("drop_duration", 600, 400): ("about 280", "Experiment 1, figure 3a"),
    ("drop_duration", 100, 200): ("about 90", "Experiment 2, figure 6a"),
    ("drop_duration", 180, 200): ("about 140", "Experiment 2, figure 6a"),
    ("drop_duration", 100, 400): ("about 160", "Experiment 2, figure 6c"),
    ("drop_duration", 180, 400): ("about 250", "Experiment 2, figure 6c"),
    ("drop", 100, 200): ("0.55 (SE 0.22)", "Experiment 2, figure 6b"),
    ("drop", 180, 200): ("2.3 (SE 0.29)", "Experiment 2, figure 6b"),
    ("drop", 100, 400): ("1.61 (SE 0.35)", "Experiment 2, figure 6d"),
    ("drop", 180, 400): ("3.75 (SE 0.31)", "Experiment 2, figure 6d"),
    ("rise", 100, 200): ("2.9 (SE 0.13)", "Experiment 2, figure 6b"),
    ("rise", 120, 200): ("2.76 (SE 0.22)", "Experiment 2, figure 6b"),
}
_MEASURES = {"drop_duration": ("Duration of the drop", "ms"), "drop": ("Drop", "deg/s"), "rise": ("Rise", "deg/s")}


def of_bar(bar: Results) -> Iterator[str]:
    """A paragraph on the horizontal velocity, and one on the bias. Each claim has the p value of its table."""
    drop, *others = statistics.group_tests(bar.measures, bar.points, with_bias=bar.is_oblique).to_dict("records")
    longest = bar.measures["blank_duration"].max()
    kept = mean_of(100 * bar.by_participant(longest, against_rotated=True)["kept"])
    yield (
        _SLOWS.of_test(drop, "deg/s more drop than without a blank", 2)
        + f" In blanks of {longest:g} ms it keeps {kept.said('% of its velocity', digits=1)}. " * pd.notna(kept.value)
        + _ANTICIPATES.of_test(statistics.anticipation_test(bar.measures), "deg/s", 2, "one-sided p")
    )
    if not bar.is_oblique:
        return
    bias = next(test for test in others if test["test"].startswith("bias"))
    reading = "" if bar.rotates(longest) else ", by the weaker of two readings"
    said = _BIAS.of_test(bias, "% of its first peak" + reading, 1)
    relation = statistics.participant_correlation(bar.points)
    if pd.notna(relation["p"]):
        size = correlation_of(relation["r"], relation["n"]).said("", p_of(relation), digits=2)
        said += f" {_RELATION.verdict(relation['r'], relation['p'])}: over the participants' means, r = {size}."
    yield said


def of_comparison(this: Results, other: Results, tests: pd.DataFrame) -> str:
    """`tests` is the table of `comparison`. The paper's claim is that early blanks have less bias and keep more."""
    means, length = compared_means(this, other), shared_length(this, other)
    first, second = (_starts(each) for each in (this, other))
    said = [f"Blanks of {length:g} ms that start at {first}, against those that start at {second}."]
    if first == second:
        said = [f"Blanks of {length:g} ms in this study, against the other's."]
    is_contrast = this.rotates(length) and other.rotates(length)
    bias = "bias at the bar's return" if is_contrast else "change in vertical velocity at the same bar's return"
    by_measure = {test["measure"]: test for test in tests.to_dict("records")}
    for name, words, scale in (("bias", bias, 1), ("kept", "share of velocity kept", 100)):
        if not (test := by_measure.get(name)) or not all(name in each and each[name].count() for each in means):
            continue
        own, others = (scale * each[name] for each in means)
        difference = mean_of(own - others) if test["test"] == "paired" else difference_of(own, others)
        claim = Claim(f"the {words} differs", f"The {words} is larger", f"The {words} is smaller")
        beyond = f"beyond a margin of {scale * test['margin']:g} points" * bool(test["margin"] and pd.notna(test["p"]))
        evidence = difference.said("points", p_of(test), beyond, digits=1)
        said.append(
            f"{claim.verdict(test['t'], test['p'])}: {own.mean():z.1f}% against {others.mean():z.1f}%, "
            f"a difference of {evidence}."
        )
    return " ".join(said)


def beside_paper(bar: Results) -> Iterator[Beside]:
    if (bar.speed, bar.slant) != _PAPERS_BAR:
        return
    for (name, start, length), (value, where) in _REPORTED.items():
        blank = bar.horizontal[(bar.horizontal["blank_start"] == start) & (bar.horizontal["blank_duration"] == length)]
        literal, tested = (
            mean_of(blank[name][blank["source"] == source])
            for source in (statistics.SINGLE_TRIALS, statistics.CROSS_VALIDATED)
        )
        label, unit = _MEASURES[name]
        cleaned = f". Cross-validated: {rounded(tested.value)}" * pd.notna(tested.value)
        what, note = f"{label}, {length} ms blank from {start} ms", f"Of single trials, noise included{cleaned}"
        yield Beside(what, value, where, literal.within(0, inf), unit, note)
    if set(zip(bar.points["blank_start"], bar.points["blank_duration"])) == {(600, 200), (600, 400)}:
        whole, partial, _ = statistics.correlations(bar.points)["r"]
        note = "Our drop is cross-validated, our bias against the rotated bar. No interval, as people count twice"
        yield Beside("Drop against bias", "0.74", "Figure 11", Estimate(whole), "r", note)
        yield Beside("The same, with the duration held", "0.75", "Text on figure 11", Estimate(partial), "r", note)


def _starts(bar: Results) -> str:
    first, last = bar.measures["blank_start"].agg(["min", "max"])
    return f"{first:g}{f' to {last:g}' * (last > first)} ms"
