"""The trials that the analysis takes, from a user's table or from a session."""

from pathlib import Path

import pandas as pd

from ...errors import DataError
from ...session import Session
from ...tables import Column, read_table
from ..marks import marked_out
from .choices import answered
from .generative import OPTIONS

_OPTION = Column("text", empty=True, allowed=list(OPTIONS))
_COLUMNS = {
    "participant": Column("text"),
    "chosen": _OPTION,
    "unchosen": _OPTION,
    "reward": Column("number", empty=True, allowed=[0, 1]),
    "counted": Column("number", required=False, empty=True, allowed=[0, 1]),
}
_FEEDBACK_ONSETS = ["high_reward_onset", "low_reward_onset"]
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
    table = read_table(path, _COLUMNS)
    table = table[marked_out(table.drop(columns=[name for name in table if name.lower() != "practice"])) == ""]
    if (out := marked_out(table) != "").any():  # Its feedback, if it had any, still taught the participant.
        table = table.assign(counted=table.get("counted", 1) * ~out)[~out | table.reward.notna()]
    table = table.filter(list(_COLUMNS))
    answered(table, f"{path}, row")
    return table


def session_tables(session: Session) -> dict[str, pd.DataFrame]:
    """The trials of each phase, without practice. A session that ended early may have none.

    An excluded trial, or one that failed after its feedback began, still taught the participant. So it is
    among the choices, as not `counted`.
    """
    trials = session.trials[~session.trials.practice]
    completed = trials.valid | trials.attempt.isin(list(session.excluded))
    rewarded = trials.filter(_FEEDBACK_ONSETS).notna().any(axis=1) & trials.filter(["reward"]).notna().any(axis=1)
    trials = trials.assign(
        counted=trials.valid,
        total=trials.reindex(columns=["total"]).total.where(completed),  # A failed trial earns nothing.
    )[completed | rewarded]
    tables = {}
    for name, (phase, needed, optional) in _PHASES.items():
        rows = trials[trials.phase == phase] if len(trials) else trials
        if len(rows) and (missing := [column for column in needed if column not in rows]):
            raise DataError(f"{session.path}: the model qlearning needs phase {phase} to record {missing[0]}")
        if "correct" in needed and not rows.reindex(columns=["correct"]).correct.dropna().isin([0, 1]).all():
            raise DataError(f"{session.path}: correct must be true or false. An import translates it with `values`")
        kinds = {"participant": "str", "session": int, "attempt": int, "counted": bool} | needed | optional
        tables[name] = rows.reindex(columns=list(kinds)).fillna({"correct": False}).astype(kinds)
    if len(trials) and all(table.empty for table in tables.values()):
        raise DataError(f"{session.path}: the model qlearning needs phases called learning and search")
    answered(tables["choices"].set_index("attempt"), f"{session.path}, attempt")
    tables["searches"] = tables["searches"].query("counted").fillna({"distractor": "none"})
    return tables
