"""Keeps each session's measured tables, by the session's content and by the code that measured them."""

import hashlib
import json
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

from .models import Tables
from .session_format import ASSETS
from .session_writer import whole_folder

WHOLE_FILE_LIMIT = 4_000_000  # bytes


class SessionCache:
    def __init__(self, folder: Path, session: Path, settings: str = "") -> None:
        self.session = session
        digest = hashlib.sha256(_code_digest() + settings.encode())
        for path in sorted(session.rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                digest.update(json.dumps([path.relative_to(session).as_posix(), _content(path)]).encode())
        self._folder = folder / digest.hexdigest()[:32]

    @property
    def is_filled(self) -> bool:
        return self._folder.is_dir()

    def read(self) -> Tables:
        return {path.stem: pd.read_parquet(path) for path in sorted(self._folder.glob("[!.]*.parquet"))}

    def write(self, tables: Tables) -> None:
        if not self.is_filled:  # A cluster may run a job twice.
            with whole_folder(self._folder) as draft:
                for name, table in tables.items():
                    _one_type_a_column(table).to_parquet(draft / f"{name}.parquet")


def _content(path: Path) -> str:
    """A digest. Reading gigabytes of samples would cost what the cache saves, so large files go by size and date."""
    status = path.stat()
    if status.st_size > WHOLE_FILE_LIMIT or path.parent.name == ASSETS:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def _code_digest() -> bytes:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def _one_type_a_column(table: pd.DataFrame) -> pd.DataFrame:
    """A factor may mix words and numbers, which Parquet cannot."""
    table = table.copy(deep=False)
    for name in table.columns[table.dtypes == object]:  # noqa: E721
        try:
            pa.array(table[name], from_pandas=True)
        except pa.ArrowException:
            table[name] = table[name].map(str, na_action="ignore")
    return table
