"""Reward learning and attentional capture (Jahfari and Theeuwes 2017).

Everything is imported on first use, because a simulated observer needs only `generative`, and a worker that
measures sessions needs no sampler.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...report import Report
    from ...session import Session
    from .. import Tables


def measure(session: "Session", options: Mapping[str, Any]) -> "Tables":
    from .inputs import session_tables

    return session_tables(session)


def summarise(tables: "Tables", options: Mapping[str, Any], report: "Report", other: "Tables | None") -> None:
    from .study_report import report_study

    if other is not None:
        report.notice("This analysis compares no studies, so the second one is not used.")
    order = ["participant", "session", "attempt"]
    learning, search = (tables[name].sort_values(order, ignore_index=True) for name in ("choices", "searches"))
    report_study(report, learning, search, options)


def fit_table(path: Path, report: "Report") -> None:
    from .inputs import read_choices

    choices = read_choices(path)  # Before the sampler loads, so that a bad table is refused at once.

    from .model_report import report_fits

    report_fits(report, choices)
