"""What a study shows, for the top of its report."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from ...findings import ALPHA, mean_in, p_of
from ...report import Report

Test = Mapping[str, Any]


class Finding(NamedTuple):
    claim: str
    shown: bool
    evidence: str
    opposite: str = ""
    """What to say instead, if the data show the reverse."""


def report_findings(report: Report, findings: list[Finding]) -> None:
    for claim, shown, evidence, opposite in findings:
        verdict = claim if shown else opposite or f"It is not shown that {claim[0].lower()}{claim[1:]}"
        report.finding(f"{verdict}: {evidence}.")
    if not all(each.shown or each.opposite for each in findings):
        report.finding(f"Each claim is tested at the {ALPHA:.0%} level. One that is not shown may still be true.")
    if findings:
        report.data("findings", pd.DataFrame(findings))


def of_difference(claim: str, opposite: str, test: Test, unit: str, scale: float = 1, p: str = "p") -> Finding:
    """From a two-sided `t_test` against 0."""
    size = f"dz = {test['mean'] / test['sd']:z.2f}" if test["sd"] > 0 else ""
    evidence = mean_in(test).times(scale).said(unit, size, p_of(test, "p" if p == "p" else "corrected p", p), digits=1)
    return Finding(claim, is_above(test, p=p), evidence, opposite * is_below(test, p=p))


def is_above(test: Test, zero: float = 0.0, p: str = "p") -> bool:
    """Whether a two-sided test, as from `t_test`, puts the mean above `zero`."""
    return bool(test["mean"] > zero and test[p] < ALPHA)


def is_below(test: Test, zero: float = 0.0, p: str = "p") -> bool:
    return bool(test["mean"] < zero and test[p] < ALPHA)
