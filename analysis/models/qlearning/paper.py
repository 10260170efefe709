"""A study's values beside the paper's."""

from collections.abc import Iterator
from math import sqrt

import numpy as np
from scipy import special

from ...findings import Estimate, correlation_of, mean_of
from ...paper import Beside
from ..contract import Tables
from .terms import AB_ONLY, ALL_PAIRS, HIGH, LOW, NONE

# With the better option's advantage in its chance to pay.
_PAIRS = {"AB": (0.6, "0.81 (SD 0.12)"), "CD": (0.4, "0.73 (SD 0.17)"), "EF": (0.2, "0.71 (SD 0.15)")}
_CORRECT = {HIGH: "0.90 (SD 0.07)", LOW: "0.90 (SD 0.07)", NONE: "0.92 (SD 0.05)"}
_NAMES = {
    "alpha_high": "High-reward rate",
    "alpha_low": "Low-reward rate",
    "alpha_difference": "Difference of the rates",
    "slowing_high": "high-value slowing",
    "slowing_difference": "that of the slowings",
}
_CORRELATIONS = [
    (AB_ONLY, "alpha_high", "slowing_high", "0.69", "Figure 4b"),
    (AB_ONLY, "alpha_low", "slowing_high", "0.09", "Text on figure 4b"),
    (AB_ONLY, "alpha_difference", "slowing_difference", "0.47", "Figure 4c"),
    (ALL_PAIRS, "alpha_difference", "slowing_difference", "0.59", "Text on figure 4c"),
]


def beside_paper(tables: Tables, estimate: str, unconverged: list[str]) -> Iterator[Beside]:
    """From the report's own tables. `estimate` is that of the rates in the correlations."""
    if "pairs" in tables:
        advantages = tables["pairs"].set_index("pair").advantage
        for pair, (advantage, value) in _PAIRS.items():
            if np.isclose(advantages.get(pair, np.nan), advantage):
                here = mean_of(tables["learning"][pair]).within(0, 1)
                yield Beside(f"Better choices in {pair}", value, "Results, paragraph 1", here, "share")
    if "capture" in tables:
        yield from _search(tables)
    for scope, x, y, value, where in _CORRELATIONS if "correlations" in tables else ():
        rows = tables["correlations"]
        rows = rows[(rows.trials == scope) & (rows.x == x) & (rows.y == y)]
        for row in () if scope in unconverged else rows.head(1).to_dict("records"):
            is_partial = bool(row["controlling_for"])
            here = correlation_of(row["rho"], row["n"] - is_partial, of_ranks=True)
            note = "" if estimate == "mode" else f"Our rates are posterior {estimate}s, and the paper tabulates modes"
            what = f"{_NAMES[x]} against {_NAMES[y]}, {scope}"
            yield Beside(what, value, where, here, "partial " * is_partial + "rho", note)


def _search(tables: Tables) -> Iterator[Beside]:
    capture, tests = tables["capture"], tables["capture_contrasts"]
    for test in tests[(tests.measure == "rt") & (tests.test == f"{HIGH} - {NONE}")].to_dict("records"):
        ends = special.nctdtrinc(test["df"], [0.975, 0.025], test["t"])
        here = Estimate(test["t"], *ends).times(1 / sqrt(max(test["n"], 1)))
        note = "The paper's text has no time, so this is its t(19) = 2.70 over the root of 20"
        yield Beside("Slowing by the high-value colour", "0.60", "Results, paragraph 2", here, "dz", note)
    for level, value in _CORRECT.items():
        here = mean_of(capture.correct[capture.distractor == level]).within(0, 1)
        yield Beside(f"Correct searches, distractor {level}", value, "Results, paragraph 2", here, "share")
