"""A study's values beside the paper's. The weights are the fitted ones, as there, and not the unbiased ones."""

from collections.abc import Iterator

import pandas as pd

from ...findings import Estimate, mean_of
from ...paper import Beside
from .behaviour import accuracy, latency_by_separation
from .estimates import has_contrasts
from .fits import INFLUENCES, decompose, shared_bins
from .inference import latency_slopes, lines

# The paper's ± is sometimes an SD and sometimes an SE. It is named here where the paper's t shows which.
# By the experiment's separations and whether it varies contrast: where, and the slopes of the INFLUENCES.
_FIRST, _SECOND = ((15, 30, 45, 60, 75), False), ((30, 60), True)
_OVER_TIME = {
    _FIRST: ("Experiment 1, figure 8A", "0.54 (SD 0.14)", "-0.29 (SD 0.12)", "-0.25 (SD 0.12)"),
    _SECOND: ("Experiment 2, figure 8B", "0.19 (SD 0.07)", "-0.14 (SD 0.06)", "-0.05 (SD 0.06)"),
}
_INFLUENCES = {"w_goal": "Goal", "w_global": "Global effect", "w_stimulus": "Stimulus capture"}
_WEIGHTS = [
    ("STT", "w_target", "66.5 ± 11.2", "5B"),
    ("STT", "w_intermediate", "25 ± 13", "5B"),
    ("STT", "w_distractor", "9 ± 4", "5B"),
    ("STM", "w_intermediate", "76.0 ± 14.0", "5D"),
]


def beside_paper(trials: pd.DataFrame, fits: pd.DataFrame, bins: pd.DataFrame) -> Iterator[Beside]:
    """Its values are means and slopes over its separations, so none holds for others."""
    design = tuple(sorted(trials["separation"].dropna().unique().round(3))), has_contrasts(trials)
    if design == _FIRST:
        yield from _first_experiment(trials, fits)
    if design in _OVER_TIME and len(course := decompose(bins)):
        course = shared_bins(course, trials["participant"].nunique())
        slopes = lines(course, ["participant", "separation"], "latency", INFLUENCES)[0]
        where, *values = _OVER_TIME[design]
        for (weight, name), value in zip(_INFLUENCES.items(), values):
            note = "The paper's unit is %, which we take as per ms"
            yield Beside(f"{name}, slope over latency", value, where, _percent(slopes, weight), "% per ms", note)


def _first_experiment(trials: pd.DataFrame, fits: pd.DataFrame) -> Iterator[Beside]:
    slopes = latency_slopes(latency_by_separation(trials))
    for task, goal, value in (("STT", "target", "0.21 (SD 0.10)"), ("STM", "middle", "0.31 (SD 0.18)")):
        here = mean_of(slopes["slope"][slopes["task"] == task])
        what, note = f"{task} latency, slope over separation", f"{task} is the saccade to the {goal}"
        yield Beside(what, value, "Experiment 1, figure 3A", here, "ms per °", note)
    if trials["task"].nunique() == 2:
        hits = accuracy(trials)
        for column, name, value in (("saccade", "Saccades", "55.9 ± 19.2"), ("mouse", "Mouse reports", "94.5 ± 9.7")):
            here = _percent(hits, column).within(0, 100)
            yield Beside(f"{name} near the goal", value, "Experiment 1, Mouse responses", here, "%")
    for task, weight, value, panel in _WEIGHTS:
        here = _percent(fits[fits["task"] == task], weight).within(0, 100)
        yield Beside(f"{task} {weight[2:]} weight", value, f"Experiment 1, figure {panel}", here, "%")
    if len(stt := fits[fits["task"] == "STT"]):
        slope = _percent(lines(stt, ["participant"], "separation", ["w_intermediate"])[0], "w_intermediate")
        widest, where = _percent(stt[stt["separation"] == 75], "w_intermediate"), "Experiment 1, figure 5B"
        yield Beside("STT intermediate weight, slope over separation", "-0.50 (SD 0.46)", where, slope, "% per °")
        yield Beside("STT intermediate weight at 75°", "9.1 (SE 2.5)", where, widest.within(0, 100), "%")


def _percent(table: pd.DataFrame, column: str) -> Estimate:
    return mean_of(100 * table.groupby("participant")[column].mean())
