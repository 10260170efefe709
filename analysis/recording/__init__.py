"""EyeLink recordings: ASC, gzipped ASC and EDF. docs/recordings.md describes what comes out."""

import warnings
from contextlib import suppress
from pathlib import Path

from ..errors import DataError
from .recording import Block, Recording

__all__ = ["Block", "Recording", "RecordingWarning", "read_recording"]


class RecordingWarning(UserWarning):
    """Part of a file could not be read. The recording's `problems` name every such line."""


def checked_encoding(name: str) -> str:
    """The tracker's own words are ASCII, so only an encoding that extends ASCII can be meant."""
    with suppress(LookupError, ValueError):
        if b"MSG\t1\n".decode(name) == "MSG\t1\n":
            return name
    raise DataError(f"{name!r} is no encoding that a recording can have. Try utf-8, cp1252, cp1251, gbk or shift_jis")


def read_recording(path: str | Path, encoding: str = "utf-8") -> Recording:
    """Read every sample, event and message of an EyeLink's file.

    Parameters
    ----------
    path
        An ASC or EDF file, whatever its name ends in. An ASC file may be compressed with gzip.
    encoding
        That of its messages. Older programs on Western Windows write `cp1252`.

    Returns
    -------
    Its tables, in the tracker's own ms and pixels.

    Examples
    --------
    >>> len(read_recording("test_raw.edf").samples)
    66827
    """
    path, encoding = Path(path), checked_encoding(encoding)
    try:
        with path.open("rb") as file:
            beginning = file.read(16)
        if beginning.startswith(b"SR_RESEARCH"):
            from .edf import read_edf

            recording = read_edf(path, encoding)
        else:
            from .asc import read_asc

            recording = read_asc(path, encoding, gzipped=beginning.startswith(b"\x1f\x8b"))
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from None
    problems = recording.problems
    if not (len(recording.samples) or len(recording.events) or len(recording.messages)):
        cause = f" ({problems[0]})" if problems else ""
        raise DataError(f"{path} holds no EyeLink samples, events or messages{cause}")
    if problems:
        more = f"; and {len(problems) - 3} more in .problems" if len(problems) > 3 else ""
        warnings.warn(f"{path}, {'; '.join(problems[:3])}{more}", RecordingWarning, stacklevel=2)
    return recording
