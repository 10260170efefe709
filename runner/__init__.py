"""The paradigm language, the trial engine, the frame loop, session flow and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import UserError

if TYPE_CHECKING:
    from .language.paradigm import load_paradigm
    from .rigs import load_rig
    from .session import run_session
    from .simulation import simulate

__all__ = ["UserError", "load_paradigm", "load_rig", "run_session", "simulate"]

_HOMES = {"load_paradigm": "language.paradigm", "load_rig": "rigs", "run_session": "session", "simulate": "simulation"}


def __getattr__(name: str) -> Any:
    # On first use, so that `oculab --help` starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
