"""Joins the sessions' rows with their trials' variables, and writes them a batch at a time."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv, parquet

from ..errors import DataError
from ..measures.scans import EVENT_COLUMNS
from ..publishing import named_by, refuse_foreign
from ..report import defused
from ..sessions.format import refuse_inside_session
from .session import PERIOD, Part, free_name

MANIFEST = ".oculab-tables.json"
KEYS = ["participant", "session", "attempt"]

_TABLES = ("fixations", "saccades", "blinks", "microsaccades", "areas", "transitions", "messages", "samples")
# Any other column is left out of a table in which it would be empty throughout.
_ALWAYS = {*EVENT_COLUMNS, "eye", "area", "label", "from_area", "time", "text", "pupil"}
_ALWAYS |= {"fixation_count", "dwell", "first_fixation", "gaze_duration", "go_past", "skipped"}


def earlier_tables(out: Path) -> set[str]:
    """The files in `out` that may be replaced."""
    refuse_inside_session(out)
    if out.is_file():
        raise DataError(f"{out} is a file. Give a folder for the tables.")
    ours = {_file_name(name) for name in (*_TABLES, "attempts", "problems")}
    earlier = ours & named_by(out / MANIFEST)
    refuse_foreign(out, ours - earlier)
    return earlier


def write_csv(table: pd.DataFrame, path: Path) -> None:
    csv.write_csv(_as_text(_from_pandas(table)), str(path))


def write_tables(parts: list[Part], folder: Path, *, are_imports: bool) -> tuple[list[str], dict[str, str]]:
    """Gives the files' names, and the new names of the variables that are called as one of a table's own columns."""
    trials = pd.concat([part.attempts for part in parts if len(part.attempts)], ignore_index=True)
    trials = trials[[*KEYS, *trials.columns.difference([*KEYS, *PERIOD], sort=False), *PERIOD]]
    whole = {"attempts": trials, "problems": pd.concat([part.problems for part in parts])}
    for name, table in whole.items():
        write_csv(table, folder / _file_name(name))
    variables, names = _from_pandas(trials), list(whole)
    renamed = {name: new for part in parts for name, new in part.renamed.items()}
    for name in _TABLES:
        if written := [path for path in _files(parts, name) if path.exists()]:
            with pa.OSFile(str(written[0])) as source:
                schema = pa.ipc.open_stream(source).schema
            filled = _ALWAYS.union(*(part.filled.get(name, ()) for part in parts))
            has_rows = any(name in part.filled for part in parts)
            own = [column for column in schema.names[1:] if column in filled or not has_rows]
            # An import's `eye` is the analysed one, which the table's own column says too.
            kept = variables.drop_columns("eye") if "eye" in own and are_imports else variables
            new = {each: free_name(each, kept.column_names) for each in kept.column_names if each in own}
            _write(parts, name, kept.rename_columns(new), pa.schema(map(schema.field, own)), folder)
            names.append(name)
            renamed |= new
    return [_file_name(name) for name in names], renamed


def _write(parts: list[Part], name: str, variables: pa.Table, own: pa.Schema, folder: Path) -> None:
    is_text, path = name != "samples", str(folder / _file_name(name))
    if is_text:
        variables, own = _as_text(variables), _as_text(own.empty_table()).schema
    schema, first = pa.schema([*variables.schema, *own]), 0
    with (
        csv.CSVWriter(path, schema) if is_text else parquet.ParquetWriter(path, schema, compression="snappy") as writer
    ):
        for part, file in zip(parts, _files(parts, name)):
            attempts = pd.Index(part.attempts["attempt"])
            for rows in _batches(file):
                places, table = first + attempts.get_indexer(rows["attempt"].to_numpy()), rows.select(own.names)
                columns = [*variables.take(places).columns, *(_as_text(table) if is_text else table).columns]
                writer.write_table(pa.Table.from_arrays(columns, schema=schema))
            first += len(attempts)


def _batches(file: Path, size: int = 50_000) -> Iterator[pa.Table]:
    if file.exists():
        with pa.OSFile(str(file)) as source:
            for batch in pa.ipc.open_stream(source):
                yield from (pa.Table.from_batches([batch.slice(at, size)]) for at in range(0, len(batch), size))


def _files(parts: list[Part], name: str) -> list[Path]:
    return [part.folder / f"{name}.arrow" for part in parts]


def _file_name(table: str) -> str:
    return f"{table}.parquet" if table == "samples" else f"{table}.csv"


def _from_pandas(table: pd.DataFrame) -> pa.Table:
    """A column of mixed kinds, or of lists, becomes text."""

    def converted(column: pd.Series) -> pa.Array:
        is_plain = column.dtype != object or pd.api.types.infer_dtype(column) in ("boolean", "integer", "floating")
        return pa.array(column if is_plain else column.map(str, "ignore").astype("str"), from_pandas=True)

    return pa.table({str(name): converted(column) for name, column in table.items()})


def _as_text(table: pa.Table) -> pa.Table:
    """With nothing that a spreadsheet would run as a formula, and with truth values as R spells them."""

    def safe(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
        if column.type == pa.bool_():
            return compute.call_function("if_else", [column, pa.scalar("TRUE"), pa.scalar("FALSE")])
        if column.type not in (pa.string(), pa.large_string()):
            return column
        coded = column.combine_chunks().dictionary_encode()
        return pa.array(list(map(defused, coded.dictionary.to_pylist())), column.type).take(coded.indices)

    return pa.table([safe(column) for column in table.columns], list(map(defused, table.column_names)))
