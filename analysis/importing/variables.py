"""From each trial's variables, as text, to the values of its row."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DataError
from ..recording.degrees import HEAD_VIEW, Viewpoint
from ..sessions.types import Record
from ..table_cells import is_numbering
from ..tables import Column, read_table
from ..words import some
from .mapping import ImportMapping, Variable

# A longer run of digits is a label: a float would round it.
_NUMBER = re.compile(r"[-+]?(?!0\d)(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_MISSING = {"", ".", "nan", "none", "undefined", "missing_data", "na", "[]"}
_TRACKERS_MISSING = -32768
_NO_RESPONSE = (-1, -9, -99, -999, -9999)
_A_DELAY = re.compile(r"(?i:(.*[^a-z])?s?rt([^a-z].*)?|.*(latency|(reaction|resp(onse)?)[._]?time).*)|.*[a-z]RT")
_PIXELS = re.compile(r"-?\d{1,4},-?[1-9]\d{2,3}|-?\d{3,4},-?[1-9]\d")
_ONLY_DECIMAL = re.compile(r"-?\d+,(0\d+|\d{5,})")
_BOOLEANS = {"true": True, "false": False}
_TRUTH = _BOOLEANS | {"1": True, "yes": True, "0": False, "no": False}


def typed(
    texts: list[dict[str, str]], mapping: ImportMapping | None = None, notes: list[str] | None = None
) -> list[Record]:
    mapping, notes = mapping or ImportMapping(), [] if notes is None else notes
    names = dict.fromkeys(name for row in texts for name in row)
    if unknown := [name for name in mapping.missing if name not in names]:
        raise DataError(f"`missing` names {unknown[0]!r}, which is no variable. There are: {', '.join(names)}")
    columns = []
    for name in names:
        cells = [row.get(name, "").strip() for row in texts]
        if pair := _first_pair(cells, mapping.decimal_comma):
            if mapping.decimal_comma is None:
                notes.append(f"{name} stays text, as {pair} may be a position. If not, give `decimal_comma: true`.")
            columns.append([None if cell in ("", ".") else cell for cell in cells])
        else:
            columns.append(_without_codes(name, _typed_column(cells), mapping.missing.get(name), notes))
    return [dict(zip(names, values)) for values in zip(*columns)]


def _first_pair(cells: list[str], decimal_comma: bool | None) -> str | None:
    """A cell whose comma stands between two numbers, rather than within one."""
    commas = [cell for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
    if decimal_comma or (decimal_comma is None and any(map(_ONLY_DECIMAL.fullmatch, commas))):
        return None
    return next((cell for cell in commas if decimal_comma is False or _PIXELS.fullmatch(cell)), None)


def _without_codes(name: str, values: list[Any], given: list[float] | None, notes: list[str]) -> list[Any]:
    """Programs write an impossible number where there was no response, and it must not be averaged."""
    numbers = {value for value in values if type(value) in (int, float)}
    negative = {value for value in numbers if value < 0} - {_TRACKERS_MISSING}
    usual = {_TRACKERS_MISSING} | (negative if _A_DELAY.fullmatch(name) and negative <= set(_NO_RESPONSE) else set())
    codes = numbers & (usual if given is None else set(given))
    if codes and given is None:
        notes.append(
            f"In {name}, {' and '.join(f'{code:g}' for code in sorted(codes))} is taken for a missing value. "
            f"To keep it, give `missing: {{{name}: []}}`."
        )
    return [None if value in codes else value for value in values]


def _typed_column(cells: list[str]) -> list[Any]:
    """A variable is a number, or true or false, in every trial or in none. So `007` and 1.10 beside 1.1 stay labels."""
    values = [None if cell.lower() in _MISSING else _plain(cell) for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    are_numbers = kinds <= {int, float} and not is_numbering(cell for cell in cells if cell.lower() not in _MISSING)
    return values if are_numbers or kinds == {bool} else [None if c in ("", ".") else c for c in cells]


def _plain(text: str) -> Any:
    if not _NUMBER.fullmatch(text):
        return _BOOLEANS.get(text.lower(), text)
    return int(text) if text.lstrip("+-").isdigit() else float(text.replace(",", "."))


def join_table(rows: list[Record], path: Path, participant: str, session: int, notes: list[str]) -> None:
    """Add a behavioural log's columns to the trials with the same `trial_id`."""
    keys = {"participant": Column("text", required=False), "session": Column("number", required=False)}
    table = read_table(path, {"trial_id": Column("any"), **keys}, factors=True)
    for name, value in (("participant", participant), ("session", session)):
        table = table[table[name] == value].drop(columns=name) if name in table else table
    labels = table["trial_id"].astype(str)
    if any(isinstance(row["trial_id"], float) for row in rows):  # The recording's 1.10 was read as the number 1.1.
        labels = labels.map(lambda label: str(_plain(label)))
    if labels.duplicated().any():
        row = labels.index[labels.duplicated()][0]
        raise DataError(f"{path}, row {row}, column trial_id: {labels[row]} stands twice for {participant}")
    table = table.astype(object).where(table.notna(), None)
    for name in table.columns.drop("trial_id"):
        if any(isinstance(cell, str) for cell in table[name]):
            table[name] = np.array(_typed_column([cell or "" for cell in table[name]]), object)
    logged = dict(zip(labels, table.to_dict("records")))
    overruled = set[str]()
    for row in rows:
        if str(row["trial_id"]) not in logged:
            raise DataError(f"{path} has no row for participant {participant}, trial_id {row['trial_id']}")
        own = logged[str(row["trial_id"])]
        overruled |= {name for name in own if name != "trial_id" and row.get(name) not in (None, own[name])}
        row |= own
    if overruled:
        notes.append(f"{path.name} has other values of {some(sorted(overruled))}, and they replace the recording's.")


def mapped(row: Record, mapping: ImportMapping, view: Viewpoint | None) -> Record:
    """The row with the mapping's points and variables, which all draw on the names as they were recorded."""
    row = dict(row)
    for name, sources in mapping.points.items():
        if view is None:
            raise DataError(f"the point {name} needs the screen's geometry: give --rig")
        if view == HEAD_VIEW:
            raise DataError(f"the point {name} is on the screen, but the file's positions are head-referenced")
        x, y = view.degrees(*(_as_number(row, source) for source in sources))
        row |= {f"{name}_x": x, f"{name}_y": y, f"{name}_angle": math.degrees(math.atan2(y, x)) % 360}
    return row | {name: _value(row, variable) for name, variable in mapping.variables.items()}


def _recorded(row: Record, name: str) -> Any:
    if name not in row:
        raise DataError(f"there is no variable {name!r}. There are: {', '.join(row)}")
    return row[name]


def _as_number(row: Record, name: str) -> float:
    value = _recorded(row, name)
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        raise DataError(f"{name} must be a number, and is {value!r}")
    return math.nan if value is None else _plain(value) if isinstance(value, str) else value


def _value(row: Record, variable: Variable) -> Any:
    if variable.source is None:
        return variable.value
    value = _recorded(row, variable.source)
    if variable.values is not None and value is not None:
        key = next((key for key in variable.values if value in (key, _plain(key))), None)
        if key is None:
            raise DataError(f"{variable.source} is {value!r}, which is not among its `values`")
        return variable.values[key]
    if (variable.scale, variable.add) == (1, 0):
        return value
    return _as_number(row, variable.source) * variable.scale + variable.add


def truth(value: Any) -> bool | None:
    return _TRUTH.get(str(value).lower().removesuffix(".0"))


def asset_path(template: str, row: Record, folder: Path) -> Path:
    """Only a file's name comes from the recording, never a folder."""

    def part(match: re.Match) -> str:
        return re.split(r"[/\\]", str(_recorded(row, match[1])))[-1].lstrip(".")

    return folder / re.sub(r"\{(\w+)\}", part, template)


def read_array(path: Path) -> np.ndarray:
    """An outline or boxes from .npy or a table of numbers, or a picture."""
    from PIL import Image

    readers: dict[str, Callable[[Path], Any]] = {
        ".npy": lambda path: np.load(path, allow_pickle=False),
        ".csv": lambda path: read_table(path, features=True).to_numpy(float),
    }
    try:
        if reader := readers.get(path.suffix.lower()):
            return reader(path)
        with Image.open(path) as picture:
            return np.asarray(picture.convert("RGB"))
    except (OSError, ValueError, EOFError) as error:
        raise DataError(f"{path} cannot be read: {error}") from None


def clocks(rows: list[Record], starts: list[float]) -> list[str]:
    """The variables that keep pace with the trials' starts, in ms or in s. They are moments, and no measures."""
    found = []
    for name in dict.fromkeys(name for row in rows for name in row):
        pairs = np.array(
            [(row[name], start) for row, start in zip(rows, starts) if type(row.get(name)) in (int, float)]
        )
        if len(pairs) >= 3 and (np.diff(pairs, axis=0) > 0).all():
            own, elapsed = pairs[-1] - pairs[0]
            units = (1, 1000) if (pairs[:, 0] % 1).any() else (1,)  # Whole numbers that rise slowly are counts.
            if any(0.8 < own * unit / elapsed < 1.25 for unit in units):
                found.append(name)
    return found
