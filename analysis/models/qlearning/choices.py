"""A table of choices, checked and packed for the compiled likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import DataError
from ...report import TooLittleData
from .generative import OPTIONS

COLUMNS = ["participant", "chosen", "unchosen", "reward"]
FEWEST_CHOICES = 10
MOST_PARTICIPANTS = 1_000
MOST_CHOICES_EACH = 10_000


@dataclass(frozen=True)
class Choices:
    """Rows `starts[i]` to `starts[i + 1]` of `trials` are participant i's: chosen, unchosen, reward and counted.

    Every trial teaches. Only a counted one is also a choice for the model to explain.
    """

    participants: list
    trials: np.ndarray
    starts: np.ndarray

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(np.split(self.trials, self.starts[1:-1]))

    @property
    def counts(self) -> np.ndarray:
        """Each participant's counted choices."""
        return np.add.reduceat(self.trials[:, 3], self.starts[:-1], dtype=np.int64)


def answered(table: pd.DataFrame, place: str = "Row") -> pd.DataFrame:
    """The trials without a timeout, each with its `pair` and whether the pair's `first` letter was chosen.

    Without a column `counted`, all count. A bad row is reported as `place` and its index label.
    """
    if missing := [name for name in COLUMNS if name not in table]:
        raise DataError(f"The table of choices has no column {', '.join(missing)}")
    table = table.assign(counted=table.get("counted", True))[table.chosen.notna() & (table.chosen != "")]
    letters = list(OPTIONS)
    faults = {
        "participant is empty": table.participant.isna(),
        "chosen must be a letter from A to F": ~table.chosen.isin(letters),
        "unchosen must be a letter from A to F where there is a choice": ~table.unchosen.isin(letters),
        "chosen and unchosen must differ": table.chosen.astype(object) == table.unchosen.astype(object),
        "reward must be 1 or 0 where there is a choice": ~table.reward.isin([0, 1]),
        "counted must be 1 or 0 where there is a choice": ~table.counted.astype(object).isin([0, 1]),
    }
    for fault, rows in faults.items():
        if rows.any():
            found = ", ".join(f"{name} {value}" for name, value in table[rows].iloc[0][COLUMNS].items())
            raise DataError(f"{place} {table.index[rows][0]}: {fault} (found {found})")
    chosen, unchosen = table.chosen.astype(str), table.unchosen.astype(str)
    first = chosen < unchosen
    pair = (chosen + unchosen).where(first, unchosen + chosen)
    return table.assign(pair=pair, first=first, counted=table.counted.astype(bool))


def pack(table: pd.DataFrame) -> Choices:
    """Group the answered trials by participant, keeping each one's order. Who has none that count is left out."""
    table = answered(table)
    table = table[table.participant.isin(table.participant[table.counted])]
    person, participants = pd.factorize(table.participant)
    counts = np.bincount(person, minlength=1)
    if np.bincount(person[table.counted], minlength=1).max() < FEWEST_CHOICES:
        raise TooLittleData(f"the model needs a participant with at least {FEWEST_CHOICES} choices")
    if len(participants) > MOST_PARTICIPANTS:
        raise DataError(f"There are {len(participants):,} participants; the limit is {MOST_PARTICIPANTS:,}")
    if counts.max() > MOST_CHOICES_EACH:
        raise DataError(
            f"Participant {participants[counts.argmax()]} has {counts.max():,} choices; "
            f"the limit is {MOST_CHOICES_EACH:,}"
        )
    options = pd.Index(list(OPTIONS))
    columns = [options.get_indexer(table.chosen), options.get_indexer(table.unchosen), table.reward.astype(int)]
    trials = np.column_stack([*columns, table.counted]).astype(np.uint8)[np.argsort(person, kind="stable")]
    return Choices(list(participants), trials, np.concatenate([[0], counts.cumsum()]).astype(np.int64))
