"""A sheet of an Excel workbook as rows of text, each cell as it was typed."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from .errors import DataError
from .words import suggestion

MOST_UNPACKED_BYTES = 100_000_000
MOST_CELLS = 2_000_000
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_DIGITS = re.compile(r"([#,0]*[#0])(?:\.([0#]*))?")


class Merge(NamedTuple):
    name: str
    """Such as A2:A5."""
    left: int
    top: int
    right: int
    bottom: int


class Sheet(NamedTuple):
    rows: list[list[str]]
    merges: list[Merge]


def read_sheet(file: Path, name: str | None) -> Sheet:
    """Without a name, the workbook must have just one visible sheet that holds anything."""
    try:
        with zipfile.ZipFile(file) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and validation, which would be lost on saving.
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise DataError(
                    f"{file} is over the limit of {MOST_UNPACKED_BYTES // 10**6} MB, unpacked, for a workbook. "
                    "Save the table as 'CSV UTF-8'"
                )
            return _read(file, name, archive)
    except (zipfile.BadZipFile, LookupError, ParseError, SyntaxError, TypeError, ValueError) as error:
        if isinstance(error, DataError):
            raise
        raise DataError(
            f"{file} is not an Excel workbook, or is damaged, or has a password. Save it again as .xlsx"
        ) from None


def filled_down(place: Path, sheet: Sheet, header: int) -> list[list[str]]:
    """A cell that is merged down over several rows holds for each. `header` is the header's row, from 1."""
    rows = [list(row) for row in sheet.rows]
    for merge in sheet.merges:
        if not header <= merge.bottom or merge.top > len(rows) or merge.left > len(rows[0]):
            continue
        if not (text := rows[merge.top - 1][merge.left - 1]):
            continue
        if merge.left != merge.right or merge.top <= header:
            raise DataError(f"{place}: the cells {merge.name} are merged, so {text!r:.60} has no one place. Split them")
        for row in rows[merge.top : merge.bottom]:
            row[merge.left - 1] = text
    return rows


def _read(file: Path, name: str | None, archive: zipfile.ZipFile) -> Sheet:
    with file.open("rb") as stream:
        sheet = _chosen(file, load_workbook(stream, read_only=True, data_only=True).worksheets, name)
        place, cells = f"{file}, sheet {sheet.title}", dict[tuple[int, int], Any]()
        for cell in _cells(sheet):
            cells[cell.row, cell.column] = cell
            if len(cells) > MOST_CELLS:
                break
        height, width = (max((at[axis] for at in cells), default=0) for axis in (0, 1))
        if height * width > MOST_CELLS:
            raise DataError(f"{place} spans over {MOST_CELLS:,} cells, the limit. Save the table as 'CSV UTF-8'")
        xml = archive.read(sheet._worksheet_path)  # Read-only sheets do not tell of formulas' results or of merges.
        if re.search(rb"<(\w+:)?f[ >/]", xml):
            # Programs that cannot calculate ask for this, and store 0 or nothing as each result.
            is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
            for cell in _cells(load_workbook(stream, read_only=True)[sheet.title]):
                if cell.data_type == "f" and (is_stale or (cell.row, cell.column) not in cells):
                    raise DataError(
                        f"{place}, cell {cell.coordinate}: the formula has not been calculated. "
                        "Open the workbook in a spreadsheet, and save it"
                    )
        rows = [[""] * width for _ in range(height)]
        _refuse_changed_cells(place, list(cells.values()))
        for (row, column), cell in cells.items():
            rows[row - 1][column - 1] = _as_typed(cell.value, cell.number_format or "")
    names = map(bytes.decode, re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml))
    return Sheet(rows, [Merge(name, *(end or 1 for end in range_boundaries(name))) for name in names])


def _cells(sheet: Any) -> Iterator[Any]:
    """Those that hold something, if only a formula's empty text."""
    sheet.reset_dimensions()  # Some programs state them wrongly.
    return (cell for row in sheet.iter_rows() for cell in row if cell.value is not None or cell.data_type == "str")


def _chosen(file: Path, sheets: list[Any], name: str | None) -> Any:
    if name is not None:
        titled = {sheet.title.strip().casefold(): sheet for sheet in sheets}
        if (key := name.strip().casefold()) not in titled:
            raise DataError(f"{file} has no sheet {name!r}.{suggestion(name, [sheet.title for sheet in sheets])}")
        return titled[key]
    used = [sheet for sheet in sheets if sheet.sheet_state == "visible" and next(_cells(sheet), None)]
    if len(used) > 1:
        titles = ", ".join(sheet.title for sheet in used)
        raise DataError(f"{file} has the sheets {titles:.200}. Name one, as in {file.name}:{used[0].title}")
    return (used or sheets)[0]


def _refuse_changed_cells(place: str, cells: list[Any]) -> None:
    """A spreadsheet turns `1-2` and `MARCH1` into dates, and what was typed is lost."""
    for cell in cells:
        if cell.data_type == "e" and cell.value != "#N/A":
            raise DataError(f"{place}, cell {cell.coordinate} holds the error {cell.value}. Mend its formula")
    if not (dates := [cell for cell in cells if isinstance(cell.value, datetime.date)]):
        return
    others = (cell for cell in cells if cell.value not in (None, "") and not isinstance(cell.value, datetime.date))
    last_other_row = {cell.column: cell.row for cell in others}
    for cell in dates:
        is_whole = set("dy") <= set(cell.number_format.lower())
        if not is_whole or last_other_row.get(cell.column, 0) > cell.row:
            raise DataError(
                f"{place}, cell {cell.coordinate} holds the date {cell.value:%Y-%m-%d}, which a spreadsheet also makes "
                "of text such as 1-2. Format the column as text, and type the cell again"
            )


def _as_typed(value: Any, number_format: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), number_format)
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            return unescape(str(value))


def _number(value: Decimal, number_format: str) -> str:
    """With its format's zeros, unit or per cent sign. No digit is rounded away, and thousands are not marked."""
    if number_format == "General":
        return f"{value:f}"
    section = number_format.partition(";")[0]
    digits = _DIGITS.search(_LITERAL.sub(lambda literal: " " * len(literal[0]), section))
    if not digits or re.search(r"E[+-]|\?/", section):
        return f"{value:f}"
    sides = section[: digits.start()], section[digits.end() :]
    if "%" in _LITERAL.sub("", section):
        value *= 100
    whole, _, fraction = f"{abs(value).normalize():f}".partition(".")
    fraction = fraction.ljust((digits[2] or "").count("0"), "0")
    before, after = (_LITERAL.sub(lambda literal: "".join(literal.groups("")), side) for side in sides)
    number = whole.zfill(digits[1].count("0")) + f".{fraction}" * bool(fraction)
    return f"{'-' * (value < 0)}{before}{number}{after}".strip()
