"""A session keeps the defaults under which it began, so that a later Oculab runs and replays it as the same study."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from ...analysis.sessions.types import Meta

Defaults = Mapping[str, Mapping[str, Any]]
"""By the name of a class of settings, the default of each of its keys."""
Given = TypeVar("Given")


def defaults_in(*parts: BaseModel) -> Defaults:
    """Today's, for each kind of settings that these use."""
    return {kind.__name__: _todays(kind) for part in parts for kind in _kinds(part)}


def defaults_of(meta: Meta) -> Defaults:
    return defaults_of_format_1() if meta["format_version"] == 1 else meta.get("defaults", {})


def with_defaults(part: Given, defaults: Defaults) -> Given:
    """The same settings, with these defaults instead of today's wherever a key was left out."""
    if not defaults:
        return part
    changed: Any = part
    if isinstance(part, BaseModel):
        kind = type(part)
        then, now = defaults.get(kind.__name__, {}), _todays(kind)
        left_out = [name for name in then.keys() & now.keys() - part.model_fields_set if then[name] != now[name]]
        values = {name: getattr(part, name) for name in kind.model_fields}
        values |= {name: _as_default(kind, name, then[name]) for name in left_out}
        values = {name: with_defaults(value, defaults) for name, value in values.items()}
        update = {name: value for name, value in values.items() if value is not getattr(part, name)}
        changed = part.model_copy(update=update) if update else part
    elif isinstance(part, dict):
        items = {key: with_defaults(item, defaults) for key, item in part.items()}
        changed = part if all(items[key] is part[key] for key in part) else items
    elif isinstance(part, list):
        items = [with_defaults(item, defaults) for item in part]
        changed = part if all(new is old for new, old in zip(items, part)) else items
    return changed


def _as_default(kind: type[BaseModel], name: str, stored: Any) -> Any:
    field = kind.model_fields[name]
    if not field.validate_default:
        return tuple(stored) if isinstance(field.default, tuple) and isinstance(stored, list) else stored
    annotation: Any = Annotated[field.annotation, None, *field.metadata]
    return TypeAdapter(annotation).validate_python(stored)


@cache
def _todays(kind: type[BaseModel]) -> dict[str, Any]:
    defaults = {name: field.get_default(call_default_factory=True) for name, field in kind.model_fields.items()}
    return {
        name: to_jsonable_python(default)
        for name, default in defaults.items()
        if not (kind.model_fields[name].is_required() or isinstance(default, BaseModel))  # Such a part has its own.
    }


def _kinds(part: Any) -> Iterator[type[BaseModel]]:
    if isinstance(part, BaseModel):
        yield type(part)
        part = [getattr(part, name) for name in type(part).model_fields]
    for item in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from _kinds(item)


@cache
def defaults_of_format_1() -> Defaults:
    """Those of release 0.1.0. A later key is there too if its default is not what that release did."""
    return json.loads(Path(__file__).with_name("format-1-defaults.json").read_bytes())
