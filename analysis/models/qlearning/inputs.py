"""The trials that the analysis takes, from a user's table or from a session."""

from pathlib import Path

import pandas as pd

from ...errors import DataError
from ...session import Session
from ...tables import Column, read_table
from .choices import answered
from .generative import OPTIONS

_OPTION = Column("text", empty=True, allowed=list(OPTIONS))
_COLUMNS = {
    "participant": Column("text"),
    "chosen": _OPTION,
    "unchosen": _OPTION,
    "reward": Column("number", empty=True, allowed=[0, 1]),
}
# Each table's phase, the columns that it must record, and those that it may.
_PHASES = {
    "choices": ("learning", {"chosen": object, "unchosen": object, "reward": float}, {"total": float}),
    "searches": (
        "search",
        {"distractor": object, "rt": float, "correct": bool},
        {"first_saccade": object, "saccade_latency": float},
    ),
}


def read_choices(path: str | Path) -> pd.DataFrame:
    """Read a table of choices. A fault is reported with its row."""
    table = read_table(path, _COLUMNS)[list(_COLUMNS)]
    answered(table, f"{path}, row")
    return table


def session_tables(session: Session) -> dict[str, pd.DataFrame]:
    """The valid trials of each phase, without practice. A session that ended early may have none."""
    trials = session.trials
    trials = trials[trials.valid & ~trials.practice]
    tables = {}
    for name, (phase, needed, optional) in _PHASES.items():
        rows = trials[trials.phase == phase] if len(trials) else trials
        if len(rows) and (missing := [column for column in needed if column not in rows]):
            raise DataError(f"{session.path}: the model qlearning needs phase {phase} to record {missing[0]}")
        kinds = {"participant": "str", "session": int, "attempt": int} | needed | optional
        tables[name] = rows.reindex(columns=list(kinds)).astype(kinds)
    if len(trials) and all(table.empty for table in tables.values()):
        raise DataError(f"{session.path}: the model qlearning needs phases called learning and search")
    answered(tables["choices"].set_index("attempt"), f"{session.path}, attempt")
    tables["searches"] = tables["searches"].fillna({"distractor": "none"})
    return tables
