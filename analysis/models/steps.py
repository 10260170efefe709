"""A methods section's account of an analysis, with only the steps that the data allowed."""

from collections.abc import Iterable
from typing import NamedTuple

from .contract import Tables

TESTED = "p >= 0"
"""The rows of a table of tests that have a p value."""


class Step(NamedTuple):
    table: str
    """The result that shows it to be done."""
    words: str
    rows: str = ""
    """A pandas query, if only some of that table's rows show it."""

    def is_done(self, results: Tables) -> bool:
        table = results.get(self.table)
        return table is not None and not (table.query(self.rows) if self.rows and len(table) else table).empty


def done_in_words(steps: Iterable[Step], results: Tables) -> str:
    done = [step.words for step in steps if step.is_done(results)]
    return " ".join(done) or "The data were too few for any model or test."
