"""The one reader for tables that people give us, as their spreadsheets and scripts save them."""

import csv
import io
import math
import re
import statistics
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from .errors import DataError

MOST_BYTES = 500_000_000
MOST_COLUMNS = 5_000
_HEAD_ROWS = 200
_MOST_KEYWORDS = 12
_RESPELT = "{} differs from an earlier row's value only in case, form or a full stop. Spell them alike"

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null"]
_SUMMARY = r"(grand )?(totals?|sum|mean|average):?"
_SPREADSHEET_ERROR = r"#(div/0!|value!|ref!|name\?|num!)"
_UNIT = r"[(\[][^\d].*[)\]]|-|units?|ms|sec|deg|degrees|°|px|%|hz|cd/m2"


def _number_pattern(decimal: str, thousands: str) -> str:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{thousands} '][0-9]{{3}})+)"
    return rf"[+-]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?"


@dataclass(frozen=True)
class Column:
    """What a column must hold.

    `kind` "any" gives numbers if every cell is one, and otherwise text. A column that is not
    `required` may be absent, and is then absent from the result. `empty` lets cells be empty (NaN).
    Text that is `allowed` matches in any letter case. `low` and `high` are inclusive.
    """

    kind: Literal["text", "number", "any"]
    required: bool = True
    empty: bool = False
    allowed: Collection[str | float] = ()
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False


_OTHER = Column("any", required=False, empty=True)


def read_table(
    path: str | Path,
    columns: Mapping[str, Column] | None = None,
    *,
    features: bool = False,
    factors: bool = False,
    may_be_empty: bool = False,
) -> pd.DataFrame:
    """Read a UTF-8 table separated by commas, semicolons, tabs or spaces.

    The index is each row's number in the file, as a spreadsheet shows it. Columns that `columns` does
    not name are kept. With `features` they are going to be used as numbers, so one that is mostly
    numbers must hold nothing else. With `factors`, or without `columns`, they are going to be used as
    conditions, so a keyword must be spelt in one way.
    """
    path, columns = Path(path), columns or {}
    cells, separator = _read_cells(path, columns)
    if cells.empty and may_be_empty:
        return cells
    if cells.empty:
        raise DataError(f"{path} has no rows below its header")
    specs = {name: columns.get(name, _OTHER) for name in cells}
    readers = {name: _Cells(path, name, cells[name]) for name in cells}
    _refuse_rows_that_are_not_data(list(readers.values()))
    for reader in readers.values() if factors or not columns else ():
        reader.refuse_stray_keyword()
    numeric = {
        name: reader
        for name, reader in readers.items()
        if specs[name].kind == "number" or (specs[name].kind == "any" and reader.holds_numbers(features))
    }
    marks = set().union(*(reader.decimal_marks for reader in numeric.values()))
    return pd.DataFrame(
        {
            name: reader.numbers(specs[name], marks, separator) if name in numeric else reader.texts(specs[name])
            for name, reader in readers.items()
        },
        index=cells.index,
    )


class _Header(NamedTuple):
    fit: tuple[int, bool, float]
    separator: str
    row: int
    width: int


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def _find_header(text: str, separator: str, known: set[str]) -> _Header:
    """The row that names most of the known columns, or else the first that is as full as the data."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = {number: row for number, row in enumerate(islice(reader, _HEAD_ROWS)) if "".join(row).strip()}
    filled = {number: sum(bool(cell.strip()) for cell in row) for number, row in rows.items()}
    usual = statistics.median_high(filled.values() or [0])
    named = {number: len(known & set(map(_key, row))) for number, row in rows.items()}
    # One less: R and pandas leave the column of row labels without a name.
    full = {number: filled[number] >= usual - (not row[0]) for number, row in rows.items()}
    if not rows:
        return _Header((-1, False, 0), separator, 0, 0)
    best = max(rows, key=lambda number: (named[number], full[number]))
    header = rows[best]
    alike = statistics.mean(len(row) == len(header) for number, row in rows.items() if number >= best)
    wordy = not any(re.fullmatch(r"[\d.,+-]+", cell.strip()) for cell in header)
    fit = (named[best], wordy, alike if len(header) > 1 else 0)
    return _Header(fit, separator, best, max(map(len, rows.values())))


def _read_cells(path: Path, columns: Mapping[str, Column]) -> tuple[pd.DataFrame, str]:
    """The rows below the header, as stripped text under their columns' names."""
    text = _read_text(path)
    known = {_key(name): name for name in columns}
    try:
        head = text[:2_000_000]
        headers = [_find_header(head, separator, set(known)) for separator in "\t;,"]
        header = max(headers, key=lambda header: header.fit)
        if header.fit[0] == 0 and known:
            spaced = _find_header(head, " ", set(known))
            header = spaced if spaced.fit[0] > 1 else header
        if not header.width:
            raise DataError(f"{path} is empty")
        if header.width > MOST_COLUMNS:
            raise DataError(f"{path} has {header.width} columns, and the limit is {MOST_COLUMNS}")
        grid = pd.read_csv(
            io.StringIO(text),
            sep=header.separator,
            names=range(header.width + 1),
            index_col=False,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise DataError(f"{path} is not a table with equal rows and closed quotes: {error}") from None
    grid.index = pd.RangeIndex(1, len(grid) + 1, name="row")
    grid = grid.iloc[header.row :].apply(lambda column: column.str.strip())
    names, cells = (
        [known.get(_key(name), unicodedata.normalize("NFKC", name)) for name in grid.iloc[0]],
        grid.iloc[1:],
    )
    cells = cells[(cells != "").any(axis=1)]
    _check_names(f"{path}, row {header.row + 1}", names, columns)
    for place, name in enumerate(names[1:], start=1):
        if not name and (strays := cells[place][cells[place] != ""]).size:
            raise DataError(
                f"{path}, row {strays.index[0]}, column {place + 1}: {strays.iloc[0]!r} stands under no "
                f"name in the header (row {header.row + 1}). Name the column, or put quotes around a "
                f"value that contains {header.separator!r}"
            )
    return cells.set_axis(names, axis=1)[[name for name in names if name]], header.separator


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise DataError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB for a table")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line} is not UTF-8 text. Save the table as 'CSV UTF-8'") from None
    # Blanked, not removed, so that rows keep their numbers.
    text = re.sub(r'\A("?sep=.*|```.*)', "", text).rstrip().removesuffix("\n```")
    return unicodedata.normalize("NFC", text.replace("\0", ""))


def _check_names(place: str, names: list[str], columns: Mapping[str, Column]) -> None:
    given = [name for name in names if name]
    if absent := [name for name, column in columns.items() if column.required and name not in given]:
        raise DataError(f"{place}: no column {', '.join(absent)}. The header has {', '.join(given)[:300]}")
    if len(given) and all(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", name) for name in given):
        raise DataError(f"{place} holds numbers, where the columns' names belong. Add a header above it")
    if repeated := pd.Index(given)[pd.Index(given).duplicated()].tolist():
        raise DataError(f"{place}: the column {repeated[0]} stands twice")


class _Cells:
    """One column. Each distinct text is judged once, in the order of its first row."""

    def __init__(self, path: Path, name: str, cells: pd.Series) -> None:
        self.path, self.name, self.rows = path, name, cells.index
        self.codes, distinct = pd.factorize(cells)
        self.given = pd.Series(distinct)
        plain = self.given if "".join(distinct.tolist()).isascii() else self.given.str.normalize("NFKC")
        self.plain = plain.str.replace("\N{MINUS SIGN}", "-").str.lower()
        self.missing = self.plain.isin(_MISSING).to_numpy()
        self.with_point = self.plain.str.fullmatch(_number_pattern(".", ",")).to_numpy(bool)
        self.with_comma = self.plain.str.fullmatch(_number_pattern(",", ".")).to_numpy(bool)
        self.is_number = self.with_point | self.with_comma

    @property
    def decimal_marks(self) -> set[str]:
        """The marks of those numbers that can be read in only one way."""
        only = {".": self.with_point & ~self.with_comma, ",": self.with_comma & ~self.with_point}
        return {mark for mark, cells in only.items() if cells.any()}

    def holds_numbers(self, mostly: bool) -> bool:
        if self.plain.str.fullmatch("0[0-9]+").any():  # Labels such as 007.
            return False
        meant = self.is_number | self.plain.str.fullmatch(_SPREADSHEET_ERROR).to_numpy(bool)
        numbers = meant[self.codes][~self.missing[self.codes]]
        return bool(numbers.all() or (mostly and numbers.mean() > 0.5))

    def numbers(self, column: Column, file_marks: set[str], separator: str) -> np.ndarray:
        self._refuse(~self.is_number & ~self.missing, "{} is not a number")
        self._refuse(self.missing & (not column.empty), "a number is needed, and the cell holds {}")
        # With semicolons or a comma in the number, 1.234 and 1,234 may each be a thousand or one.
        unmarked = {"."} if separator != ";" and not self.plain.str.contains(",").any() else set()
        marks = self.decimal_marks or file_marks or unmarked
        either = self.with_point & self.with_comma & self.plain.str.contains("[.,]").to_numpy(bool)
        self._refuse(
            either & (len(marks) != 1),
            "{} may have a decimal mark or a thousands separator. Write it without a thousands "
            "separator, or with one more decimal place",
        )
        comma = self.with_comma & (~self.with_point | (marks == {","}))
        digits = self.plain.where(self.is_number, "nan")
        if comma.any():
            digits = digits.mask(comma, digits.str.replace(".", "").str.replace(",", "."))
        values = digits.str.replace("[, ']", "", regex=True).to_numpy(object).astype(float)
        self._refuse(np.isinf(values), "{} is too large")
        self._refuse(values < column.low, f"{{}} is below the lowest possible value, {column.low:g}")
        self._refuse(values > column.high, f"{{}} is above the highest possible value, {column.high:g}")
        self._refuse((values % 1 > 0) & column.whole, "{} is not a whole number")
        if column.allowed:
            self._refuse_others(np.isin(values, list(column.allowed)) | self.missing, column)
        counts = (column.whole or column.kind == "any") and np.all((values % 1 == 0) & (abs(values) < 2**53))
        return values.astype(np.int64 if counts else float)[self.codes]

    def texts(self, column: Column) -> pd.Series:
        # Where a value is needed, NA is somebody's initials.
        blank = self.missing if column.empty and column.kind == "text" else (self.given == "").to_numpy()
        self._refuse(blank & (not column.empty), "a value is needed, and the cell holds {}")
        values = self.given
        if column.allowed:
            values = self.plain.map({str(value).lower(): value for value in column.allowed})
            self._refuse_others(values.notna().to_numpy() | blank, column)
        elif column.kind == "text":
            self._refuse(self._respelt() & ~blank, _RESPELT)
        return values.mask(blank).iloc[self.codes].set_axis(self.rows)

    def refuse_stray_keyword(self) -> None:
        """Among a few keywords, one that is spelt in two ways is a slip. Several are a design, as are letters."""
        respelt = self._respelt() & (self.plain.str.len() > 1).to_numpy() & ~self.is_number & ~self.missing
        if len(self.given) <= _MOST_KEYWORDS and respelt.sum() == 1:
            self._refuse(respelt, _RESPELT)

    def _respelt(self) -> np.ndarray:
        return self.plain.str.replace(r"(\w)\.$", r"\1", regex=True).duplicated().to_numpy()

    def refuse_row(self, place: int, problem: str) -> NoReturn:
        text = self.given[self.codes[place]]
        shown = repr(text[:60]) if text else "nothing"
        raise DataError(f"{self.path}, row {self.rows[place]}, column {self.name}: {problem.replace('{}', shown)}")

    def _refuse(self, bad: np.ndarray, problem: str) -> None:
        if bad.any():
            self.refuse_row(int(bad[self.codes].argmax()), problem)

    def _refuse_others(self, good: np.ndarray, column: Column) -> None:
        self._refuse(~good, f"{{}} is not one of {', '.join(map(str, column.allowed))}")


def _refuse_rows_that_are_not_data(columns: list[_Cells]) -> None:
    """Units below the header, or totals at the end: either would pass for data in a column of text."""
    if not any(column.is_number[column.codes[0]] for column in columns):
        for column in columns:
            if column.is_number.any() and re.fullmatch(_UNIT, column.plain[0]):
                column.refuse_row(0, "{} looks like a unit, not a value. Delete the row of units")
    column = columns[0]
    last = column.codes[-1]
    # Trial lists may name a condition "mean": a summary row has no other text, and its label stands once.
    bare = all((other.is_number | other.missing)[other.codes[-1]] for other in columns[1:])
    if bare and re.fullmatch(_SUMMARY, column.plain[last]) and last not in column.codes[:-1]:
        column.refuse_row(-1, "{} looks like a summary of the rows above. Delete that row")
