"""How two stored paradigms or rigs differ, in words."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

# None of these bears on the data.
_MAY_CHANGE = (
    *(f"rig.{key}" for key in ("backup", "description", "tracker.address", "operator_page", "operator_port")),
    *(f"paradigm.{key}" for key in ("analysis", "title", "reference")),
)


def differences(old: Any, new: Any, where: str) -> Iterator[str]:
    """`where` is `paradigm` or `rig`, or empty for a record that holds both."""
    if where in _MAY_CHANGE:
        return
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old, start=1)), dict(enumerate(new, start=1))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{where}.{key}".lstrip("."))
        if where.endswith(".trial") and old.keys() == new.keys() and list(old) != list(new):
            yield f"{where}: the order of its states"
    elif old != new:
        yield f"{where}: was {_briefly(old)}, is now {_briefly(new)}"


def _briefly(value: Any) -> str:
    return "not given" if value is None else "given" if isinstance(value, dict) else shorten(repr(value), 80)
