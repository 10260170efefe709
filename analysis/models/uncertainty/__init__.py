"""Where to look next: the uncertainty model of Renninger, Verghese and Coughlan (2007).

`strategies.Shape` is the model on arrays, and `scoring.score_viewings` compares it with fixations.
The steps below import their modules late, so that a running experiment loads no plotting or statistics.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...report import Report
    from ...session import Session
    from .. import Tables


def measure(session: "Session", options: Mapping[str, Any]) -> "Tables":
    from .sessions import measure_session

    return measure_session(session, options)


def summarise(tables: "Tables", options: Mapping[str, Any], report: "Report", other: "Tables | None") -> None:
    from .summary import write_report

    write_report(tables, report)
