"""Keeps what an analysis has worked out, by the content of its inputs and by the code that did it."""

import hashlib
import json
import shutil
import zlib
from functools import cache
from importlib import resources
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..models import Tables
from ..sessions import store
from ..sessions.damage import Damage
from ..sessions.disk import whole_folder
from ..sessions.format import ASSETS
from ..sessions.lines import read_sealed, sealed
from ..sessions.types import Record

WHOLE_FILE_LIMIT = 4_000_000  # bytes
INDEX = "index.json"
LIBRARIES = ("arviz-stats", "glmm", "matplotlib", "numba", "numpy", "nutpie", "pandas", "scikit-learn", "scipy")


class SessionCache:
    def __init__(self, folder: Path, session: Path, settings: str = "") -> None:
        digest = hashlib.sha256(_code_digest() + settings.encode())
        for path in sorted(session.rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                digest.update(json.dumps([path.relative_to(session).as_posix(), _content(path)]).encode())
        self.key = digest.hexdigest()[:32]
        self._folder, self._session = folder / self.key, session

    @property
    def is_filled(self) -> bool:
        """Whether it holds just what was written. A damaged one is filled again."""
        return bool(index := self._index()) and index["tables"] == _checksums(self._folder)

    def read(self) -> Tables:
        return {name: pd.read_feather(self._folder / f"{name}.arrow") for name in self._index()["tables"]}

    def damage(self, session: Path) -> list[Damage]:
        """What was wrong with the session when it was measured, by the path under which it is known now."""
        own = [Damage(session / name, problem, tuple(lost)) for name, problem, lost in self._index()["damage"]]
        return [*own, *store.missing_from(session.resolve().parent, self._index()["stored"])]

    def write(self, tables: Tables, damage: list[Damage], stored: set[str]) -> None:
        """`stored` names its files in the study's store, which may come and go while the session stays the same."""
        if self.is_filled:  # A cluster may run a job twice.
            return
        shutil.rmtree(self._folder, ignore_errors=True)
        with whole_folder(self._folder) as draft:
            for name, table in tables.items():
                _one_type_a_column(table).to_feather(draft / f"{name}.arrow")
            own = (each for each in damage if each.path.parent.name != store.STORE)
            found = [each._replace(path=each.path.relative_to(self._session)) for each in own]
            index = json.dumps({"tables": _checksums(draft), "damage": found, "stored": sorted(stored)}, default=str)
            (draft / INDEX).write_bytes(sealed(index.encode()))

    def _index(self) -> Record:
        return next(iter(read_sealed(self._folder / INDEX).records), {})


def _checksums(folder: Path) -> dict[str, int]:
    return {path.stem: zlib.crc32(path.read_bytes()) for path in sorted(folder.glob("[!.]*.arrow"))}


class ResultStamp:
    """Says whether the results beside a cache were made from these inputs, and are still as they were written."""

    def __init__(self, folder: Path, inputs: str) -> None:
        self._results = folder.parent
        self._path = folder / f"{hashlib.sha256(_code_digest() + inputs.encode()).hexdigest()[:32]}.stamp"

    @property
    def is_current(self) -> bool:
        try:
            files = read_sealed(self._path).records[0]["files"]
            return all(_content(self._results / name) == content for name, content in files.items())
        except (OSError, LookupError):
            return False

    @property
    def losses(self) -> list[str]:
        """What the analysis lost, which must be said again each time that its results are used."""
        return read_sealed(self._path).records[0]["losses"]

    def write(self, files: list[Path], losses: list[str]) -> None:
        for older in self._path.parent.glob("*.stamp"):
            older.unlink()
        contents = {path.relative_to(self._results).as_posix(): _content(path) for path in files}
        self._path.write_bytes(sealed(json.dumps({"files": contents, "losses": losses}).encode()))


def _content(path: Path) -> str:
    """A digest. Reading gigabytes of samples would cost what the cache saves, so large files go by size and date."""
    status = path.stat()
    if status.st_size > WHOLE_FILE_LIMIT or path.parent.name == ASSETS:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def _code_digest() -> bytes:
    sources = sorted(
        path for path in Path(str(resources.files("oculab.analysis"))).rglob("*") if path.suffix in (".py", ".html")
    )
    versions = " ".join(map(version, LIBRARIES)).encode()
    return hashlib.sha256(versions + b"".join(path.read_bytes() for path in sources)).digest()


def _one_type_a_column(table: pd.DataFrame) -> pd.DataFrame:
    """A factor may mix words and numbers, which Arrow cannot."""
    table = table.copy(deep=False)
    for name in table.columns[table.dtypes == object]:  # noqa: E721
        try:
            pa.array(table[name], from_pandas=True)
        except pa.ArrowException:
            table[name] = table[name].map(str, na_action="ignore")
    return table
