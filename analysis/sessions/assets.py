"""A stored array. A run needs this before anything has loaded pandas."""

import gzip
import hashlib
import io
import zlib
from pathlib import Path

import numpy as np

from ..errors import DataError
from .disk import sync_folder, whole_file, write_new


def as_asset(array: np.ndarray) -> tuple[str, memoryview]:
    """The name under which it is stored, and its bytes."""
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return f"{hashlib.sha256(content.getbuffer()).hexdigest()[:20]}.npy.gz", content.getbuffer()


def write_asset(path: Path, content: memoryview, *, durable: bool = True) -> None:
    """Its name is its checksum, so one that exists is left as it is."""
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with whole_file(path) as draft:
            write_new(draft, gzip.compress(content, 1, mtime=0), durable=durable)
        if durable:
            sync_folder(path.parent)


def read_asset(path: Path) -> np.ndarray:
    try:
        return np.load(io.BytesIO(gzip.decompress(path.read_bytes())), allow_pickle=False)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise DataError(f"{path} cannot be read: {error}") from None
