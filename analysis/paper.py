"""The table that sets a study's values beside those of the paper that it follows."""

from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from .findings import Estimate
    from .report import Report


class Beside(NamedTuple):
    what: str
    paper: str
    """As it is printed there, with `about` before what the paper itself gives roughly."""
    where: str
    here: "Estimate"
    unit: str = ""
    note: str = ""
    """How the two measures differ."""


def add_paper(report: "Report", paper: str, departures: str) -> None:
    """Make a section of the rows that the model left in `report.beside_paper`. Those without a value are left out."""
    rows = [row for row in report.beside_paper if pd.notna(row.here.value)]
    if not rows:
        return
    own = "simulated" if report.is_simulated else "this_study"
    cells = [(row.what, row.paper, row.where, *row.here, row.unit, row.note) for row in rows]
    table = pd.DataFrame(cells, columns=["what", "paper", "where", own, "low", "high", "unit", "note"])
    with report.first_section("Beside the paper"):
        if report.is_simulated:
            report.notice("These values are not from people. Agreement with the paper is no replication of it.")
        caption = (
            f"The values of {paper}, and those here with their 95% interval from low to high. A row is left out where "
            "the study lacks the paper's conditions for it"
        )
        is_repeated = (table["note"] == table["note"].shift()) & (table["note"] != "")
        shown = table.assign(note=table["note"].mask(is_repeated, "As above"))
        report.table("paper", table, caption, shown, is_open=True)
        unknown = "How the paradigm departs from the paper's is not known. Check that before you compare the values."
        report.text(f"The paradigm's departures may also move these values. {departures}" if departures else unknown)
