"""The trials that the analysis takes, from a user's table or from a session."""

from pathlib import Path

import pandas as pd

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


def read_choices(path: str | Path) -> pd.DataFrame:
    """Read a table of choices. A fault is reported with its row."""
    table = read_table(path, _COLUMNS)[list(_COLUMNS)]
    answered(table, f"{path}, row")
    return table


def session_tables(session: Session) -> dict[str, pd.DataFrame]:
    raise NotImplementedError
