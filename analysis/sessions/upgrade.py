"""The one step that turns a session of an older format into today's form. Nothing on disk changes.

Format 1 stored its paradigm only as written. Only the language can resolve that, so this module calls up into the
runner, by name and only for such a session. It runs no code that came with the session.
"""

from contextlib import suppress
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .areas import Area
    from .arrangement import Arrangement
    from .reader import Session

_RESOLVER = "oculab.runner.describing.stored"


def upgraded_meta(meta: dict[str, Any]) -> dict[str, Any]:
    """The content of session.json, with what later formats added. `format_version` stays as it is stored."""
    if meta["format_version"] > 1:
        return meta
    meta = meta | {"streams": ["samples", "frames", "inputs", "states"]}
    if screen := (meta.get("rig") or {}).get("screen"):
        # Stated, so that a rig which has gained the eye's place counts as changed.
        meta["rig"] = meta["rig"] | {"screen": screen | {"eye_above_centre": None, "eye_right_of_centre": None}}
    if meta.get("paradigm"):
        meta["description"] = resolve_name(_RESOLVER).description_of(meta["paradigm"])
    return meta


def upgraded_attempts(session: "Session", rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Format 1 kept no results of an attempt that was broken off. A replay gives them, as far as it came."""
    if session.meta["format_version"] > 1:
        return rows
    broken = [row["attempt"] for row in rows if row["failure"] == "interrupted" and "values" in row.get("engine", ())]
    results = resolve_name(_RESOLVER).results_of(session, broken) if broken else {}
    return [row | results.get(row["attempt"], {}) for row in rows]


def missing_arrangements(session: "Session") -> "dict[int, Arrangement] | None":
    """Each attempt's arrangement, worked out from its stored values. None if the session holds them itself."""
    if session.meta["format_version"] > 1:
        return None
    return resolve_name(_RESOLVER).arrangements_of(session) if session.meta.get("paradigm") else {}


def missing_areas(session: "Session") -> "dict[int, list[Area]]":
    """By attempt, the areas of a session that stored none, as a replay shows them."""
    is_own = session.meta.get("paradigm") and "recording" not in session.meta
    return resolve_name(_RESOLVER).areas_of(session) if is_own else {}


def as_format_1_read_it(part: Any, key: str = "") -> Any:
    """A stored paradigm without what format 1 read differently from the same files, so that the two can be compared.

    It lost the spelling of a trial list's cells, misread Experiment Builder's lists, and kept a `null` parameter.
    """
    if key == "conditions" and isinstance(part, list):
        return [{name.lstrip("_"): _meaning(cell) for name, cell in row.items()} for row in part]
    if key == "parameters" and isinstance(part, dict):
        return {name: value for name, value in part.items() if value not in (None, "none")}
    if isinstance(part, dict):
        return {name: as_format_1_read_it(value, name) for name, value in part.items()}
    return part


def _meaning(cell: Any) -> Any:
    value = cell["value"] if isinstance(cell, dict) and "$typed" in cell else cell
    first, _, rest = str(value).strip().partition(" ")
    if first.lower() in ("none", ".", "na", "n/a", "#n/a", "nan", "null"):
        return None
    with suppress(ValueError):
        return f"{float(first.replace(',', '.')):.15g} {rest}".strip()
    return value
