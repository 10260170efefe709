"""Smooth pursuit of a tilted bar through a blank (Bogadhi, Montagnini and Masson 2013).

`model` simulates it. `traces`, `measures`, `statistics` and `fit` analyse it, on arrays and tables.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...report import Report
    from ...session import Session
    from .. import Tables

# Imports wait for their step: an observer needs only the model, and a worker draws no figures.


def measure(session: "Session", options: Mapping[str, Any]) -> "Tables":
    from .sessions import measure_session

    return measure_session(session, options)


def summarise(tables: "Tables", options: Mapping[str, Any], report: "Report", other: "Tables | None") -> None:
    from .summary import write_report

    write_report(tables, report, other)
