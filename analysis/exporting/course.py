"""A time course as a file, with a row for each trial and bin."""

from pathlib import Path
from typing import Any

from ..errors import DataError
from ..measures.courses.course import course_of
from ..pipeline.time_course import time_course
from ..sessions.disk import whole_file
from ..sessions.format import refuse_inside_session
from .files import write_csv
from .rows import DECIMALS

_OUR_COLUMNS = b'"excluded","time","value"'


def export_course(study: Path, out: Path, keys: dict[str, Any]) -> int:
    """`keys` are the arguments of `time_course`. Gives the number of rows."""
    refuse_inside_session(out)
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise DataError(f"Give a file whose name ends in .csv, such as {out / 'course.csv'}.")
    if out.exists():
        with out.open("rb") as file:
            if _OUR_COLUMNS not in file.readline():
                raise DataError(f"{out} is not from an earlier export. Choose another name.")
    if unused := {"factors", "means"} & set(keys):
        raise DataError(f"`{min(unused)}` belongs under `time_courses` in an analysis. This table has every trial.")
    course_of(keys)  # It names a wrong key, where a call would only fail.
    table = time_course(study, **keys)
    ours = table.columns[table.columns.get_loc("time") :]
    out.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(out) as draft:
        write_csv(table.round(dict.fromkeys(ours, DECIMALS)), draft)
    return len(table)
