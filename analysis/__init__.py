"""Sessions, recordings, event detection, models and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch import analyse_study, fit_table
    from .errors import DataError
    from .events import detect_events
    from .recording import read_recording
    from .session import Session, Study, load_session, load_study

__all__ = [
    "DataError",
    "Session",
    "Study",
    "analyse_study",
    "detect_events",
    "fit_table",
    "load_session",
    "load_study",
    "read_recording",
]

_HOMES = {
    "DataError": "errors",
    "Session": "session",
    "Study": "session",
    "analyse_study": "batch",
    "detect_events": "events",
    "fit_table": "batch",
    "load_session": "session",
    "load_study": "session",
    "read_recording": "recording",
}


def __getattr__(name: str) -> Any:
    # On first use, so that commands which need no pandas or Numba start at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
