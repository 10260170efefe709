"""Interest areas from a table of the user's."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..sessions.areas import Area
from ..sessions.types import Record
from ..table_cells import is_numbering
from ..tables import Column, read_table
from .viewer_areas import NUMBER, polygon, read_corners

WIDEST_ANGLE = 90.0  # deg from the centre

_EDGES = ("left", "right", "top", "bottom")
_COLUMNS = {
    **dict.fromkeys(_EDGES, Column("number", empty=True)),
    **dict.fromkeys(["start", "end"], Column("number", required=False, empty=True)),
    **dict.fromkeys(["area", "points"], Column("text", required=False, empty=True)),
    "label": Column("text", required=False, empty=True, verbatim=True),
    "shape": Column("text", required=False, empty=True, allowed=("rectangle", "ellipse", "polygon")),
}
_SELECTOR = Column("text", required=False, empty=True)


class AreaTable:
    """A column that is also a variable says which trials a row is for. Where its cell is empty, it is for all."""

    def __init__(self, path: Path, units: str | None, variables: Collection[str], notes: list[str]) -> None:
        table = read_table(path, dict.fromkeys(variables, _SELECTOR) | _COLUMNS)
        self._keys = [name for name in table if name in variables and name not in _COLUMNS]
        if others := ", ".join(name for name in table if name not in (*_COLUMNS, *self._keys)):
            if not self._keys:
                raise DataError(
                    f"{path}: no column says which trials an area is for, since {others} is no variable. There are: "
                    f"{', '.join(variables)}. If every area is for every trial, take that column out"
                )
            notes.append(f"The areas of {path.name} go by {', '.join(self._keys)}. Not used: {others}.")
        self._path, self._numberings = path, [name for name in self._keys if is_numbering(table[name].dropna())]
        self._rows: dict[tuple, list[tuple[int, Area]]] = defaultdict(list)
        for number, row in table.astype(object).where(table.notna(), None).to_dict("index").items():
            area = _area(row, f"{path}, row {number}")._replace(source=path.name)
            self._rows[tuple(_readings(row[name]) for name in self._keys)].append((number, area))
        _check_units(path, units, [area for rows in self._rows.values() for _, area in rows])

    def of(self, row: Record, zero: float) -> list[Area]:
        """Times count from `zero`. Areas without an ID are numbered in order."""
        if name := next((name for name in self._numberings if isinstance(row.get(name), float)), None):
            raise DataError(
                f"{self._path}, column {name}: labels such as 1.1 and 1.10 cannot be told apart, since the "
                f"recording's {name} reads as a number. Choose the rows by another variable, such as trial_id"
            )
        own = [value if isinstance(value := row.get(name), float) else _comparable(value) for name in self._keys]
        fitting = (rows for key, rows in self._rows.items() if all(not a or b in a for a, b in zip(key, own)))
        return [
            area._replace(area=area.area or str(number), start=area.start + zero, end=area.end + zero)
            for number, (_, area) in enumerate(sorted(each for rows in fitting for each in rows), start=1)
        ]


def _check_units(path: Path, units: str | None, areas: list[Area]) -> None:
    """Taken for pixels, degrees would put every area in a corner of the screen, where nobody looks."""
    farthest = max((abs(getattr(area, edge)) for area in areas for edge in _EDGES), default=math.nan)
    if units is None and farthest < WIDEST_ANGLE:
        raise DataError(f"{path}: no edge is beyond {farthest:g}, so these may be degrees. Give --area-units deg or px")
    if units == "deg" and farthest >= WIDEST_ANGLE:
        raise DataError(f"{path}: an edge is at {farthest:g}, which cannot be degrees. Give --area-units px")


def _readings(cell: str | None) -> tuple[float | str | None, ...]:
    """The values that a cell stands for. Those of `0,50` are that label and the number 0.5."""
    if cell is None:
        return ()
    number = cell.replace(",", ".")
    return (_comparable(cell), float(number)) if re.fullmatch(NUMBER, number) else (_comparable(cell),)


def _comparable(value: Any) -> float | str | None:
    """A spreadsheet turns 007 into 7, and true into TRUE."""
    text = "" if value is None else str(value).strip().casefold()
    return float(text) if text.removesuffix(".0").lstrip("-").isdecimal() else text or None


def _area(row: Record, place: str) -> Area:
    name, label, shape = row.get("area") or "", row.get("label") or "", row.get("shape") or "rectangle"
    name = name.removesuffix(".0") if name.removesuffix(".0").isdecimal() else name  # As a spreadsheet writes it.
    start, end = (
        default if row.get(key) is None else row[key] for key, default in (("start", -math.inf), ("end", math.inf))
    )
    if start >= end:
        raise DataError(f"{place}: the area must start before it ends")
    if row.get("points") or shape == "polygon":
        points, rest = read_corners(row.get("points") or "")
        if rest or not points:
            raise DataError(f"{place}: a polygon needs three or more `points`, written as 10,20 90,20 50,80")
        return polygon(name, label, points)._replace(start=start, end=end)
    if absent := [edge for edge in _EDGES if row[edge] is None]:
        raise DataError(f"{place}, column {absent[0]}: a number is needed")
    return Area(name, label, "region", shape, *(row[edge] for edge in _EDGES), start=start, end=end)
