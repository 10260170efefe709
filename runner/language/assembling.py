"""Puts a paradigm's files together as one source: its bases, overrides, trial lists and included paradigms."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...analysis.errors import DataError
from ...analysis.sessions.description import MAIN_PHASE
from ..catalogue import find_paradigm
from ..errors import FileProblems, Place, UserError, suggestion
from .expression import Expression
from .kinds import Mistake
from .questions import questions_in
from .schema import Observer
from .source import Source, Trail, overlay, read_source
from .trial_lists import read_trial_list

MOST_BASES = 10
MOST_INCLUDED, DEEPEST_INCLUDE = 30, 3
_OF_A_PHASE = ("design", "trial", "define", "record", "update")


def assembled(path: Path, overrides: Mapping[str, Any]) -> Source:
    """A session stores its data, and so needs none of the files again."""
    source = _with_bases(path, [])
    _complete(source, overrides, [path.resolve()])
    return source


def source_at(source: Source, trail: Trail) -> Source:
    """The mapping that stands there, as a source of its own."""
    data = source.data
    for step in trail:
        data = data[step]
    places = {at[len(trail) :]: place for at, place in source.places.items() if at[: len(trail)] == trail}
    return Source(source.file, data, places, folders=source.folders)


def as_phase(data: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The same paradigm, with its own design and trial as its first phase."""
    own = {key: value for key, value in data.items() if key in _OF_A_PHASE}
    return {key: data[key] for key in data if key not in own} | {"phases": {name: own, **data.get("phases", {})}}


def _put_own_trial_first(source: Source) -> None:
    """A study with one task gains a phase, such as a questionnaire, without being rewritten."""
    phases = source.data.get("phases")
    if not (phases and isinstance(phases, dict) and "trial" in source.data):
        return
    if MAIN_PHASE in phases:
        source.refuse(("phases", MAIN_PHASE), f"The paradigm's own `trial` is the phase {MAIN_PHASE}. Rename this.")
    source.data = as_phase(source.data, MAIN_PHASE)
    source.places = {("phases", MAIN_PHASE): source.place(("trial",))} | {
        ("phases", MAIN_PHASE, *trail) if trail and trail[0] in _OF_A_PHASE else trail: place
        for trail, place in source.places.items()
    }


def _complete(source: Source, overrides: Mapping[str, Any], within: list[Path]) -> None:
    _put_own_trial_first(source)
    phases = source.data.get("phases")
    entries = phases.items() if isinstance(phases, dict) else ()
    including = [name for name, entry in entries if isinstance(entry, dict) and entry.get("include") is not None]
    passed_on: dict[str, dict[str, Any]] = {name: {} for name in including}
    for key, value in overrides.items():
        phase, _, rest = key.partition(".")
        if rest and phase in including:
            passed_on[phase][rest] = value
        else:
            _override(source, key, value)
    _inline_trial_lists(source)
    _inline_questions(source)
    for name in including:
        of_observer = {key: value for key, value in overrides.items() if key.startswith("observer.")}
        _include(source, name, of_observer, passed_on[name], within)


def _include(
    source: Source, name: str, of_observer: Mapping[str, Any], overrides: Mapping[str, Any], within: list[Path]
) -> None:
    """Put the paradigm's data in place of its name. The phase's other keys change it, as a variant's do its base."""
    where = ("phases", name, "include")
    changes, (named, path) = source_at(source, where[:-1]), _named(source, where, within)
    changes.data = {key: value for key, value in changes.data.items() if key != "include"}
    _pass_parameters(source, changes, named, name)
    part = _variant(named, replace(changes, folders=[]))
    part.file, part.folders = named.file, [*source.folders, *named.folders]
    has_own_observer = isinstance(observer := part.data.get("observer"), dict) and observer.get("code")
    try:
        _complete(part, {**({} if has_own_observer else of_observer), **overrides}, [*within, path])
    except FileProblems as error:
        raise FileProblems([*source.problems, *error.problems]) from None
    except UserError as error:
        raise UserError(f"{name}: {error}") from None
    source.included[name], source.data["phases"][name] = part, {"include": part.data}
    source.places |= {(*where, *trail): place for trail, place in part.places.items() if trail}
    if _count_included(source) > MOST_INCLUDED:
        source.refuse(where, f"include: a paradigm may include at most {MOST_INCLUDED} others.")


def _named(source: Source, where: Trail, within: list[Path]) -> tuple[Source, Path]:
    """The paradigm that an `include` names or holds, and its file."""
    given, file = source.data["phases"][where[1]]["include"], Path(source.place(where).file)
    if len(within) > DEEPEST_INCLUDE:
        source.refuse(where, f"include: paradigms may be included at most {DEEPEST_INCLUDE} deep.")
    if isinstance(given, dict):
        return source_at(source, where), file.resolve()
    try:
        path = find_paradigm(str(given), file.parent)
    except UserError as error:
        source.refuse(where, f"include: {error}")
    if path.resolve() in within:
        circle = " includes ".join(each.name for each in [*within[within.index(path.resolve()) :], path])
        source.refuse(where, f"include: this goes round in a circle: {circle}.")
    return _with_bases(path, []), path.resolve()


def _pass_parameters(source: Source, changes: Source, named: Source, phase: str) -> None:
    """A value that names one of the including paradigm's parameters stands for that."""
    ours, given, theirs = (each.data.get("parameters") or {} for each in (source, changes, named))
    if not all(isinstance(each, dict) for each in (ours, given, theirs)):
        return  # Validation reports it.
    for name, value in given.items():
        if name not in theirs:
            message = f"{named.data.get('name', phase)} has no parameter {name!r}.{suggestion(name, theirs)}"
            source.complain(("phases", phase, "parameters", name), message)
        elif isinstance(value, str) and value in ours:
            given[name] = ours[value]
            source.used_in_assembly.append(value)


def _count_included(source: Source) -> int:
    return sum(1 + _count_included(part) for part in source.included.values())


def _with_bases(path: Path, variants: list[Path]) -> Source:
    source = read_source(path)
    source.data = {"name": _default_name(path)} | source.data
    if (base := source.data.pop("extends", None)) is None:
        return source
    try:
        base_path = find_paradigm(str(base), path.parent)
        if base_path.resolve() in [*variants, path.resolve()] or len(variants) >= MOST_BASES:
            raise UserError(f"This goes round in a circle, or through more than {MOST_BASES} files.")
    except UserError as error:
        source.refuse(("extends",), f"extends: {error}")
    return _variant(_with_bases(base_path, [*variants, path.resolve()]), source)


def _variant(base: Source, changes: Source) -> Source:
    """A `trial` that was meant to change a phase must not become one more."""
    has_only_phases = base.data.get("phases") and "trial" not in base.data
    whole = overlay(base, changes)
    if has_only_phases and whole.data.get("phases") and "trial" in whole.data:
        whole.refuse(("trial",), "The base has `phases`, so its `trial` is changed inside one of them.")
    return whole


def _default_name(path: Path) -> str:
    name = path.resolve().parent.name if path.stem == "paradigm" else path.stem
    return re.sub(r"[^\w. -]", "_", name).lstrip(". -")[:64] or "paradigm"


def _override(source: Source, key: str, value: Any) -> None:
    section, _, name = key.partition(".")
    trails = {"observer": ("observer", "with", name), "eye": ("observer", "eye", name)}
    trail = trails[section] if name and section in trails else ("parameters", key)
    is_general = not (isinstance(observer := source.data.get("observer"), dict) and observer.get("code"))
    if section == "observer" and is_general and name in Observer.model_fields:
        trail = section, name
    holder = source.data
    for step in trail[:-1]:
        holder = holder.setdefault(step, {}) if isinstance(holder, dict) else None
    if not isinstance(holder, dict) or (trail[0] == "parameters" and key not in holder):
        raise UserError(f"--set: the paradigm has no parameter {key!r}.{suggestion(key, holder or ())}")
    holder[trail[-1]] = str(value) if isinstance(value, Path) else value
    source.places[trail] = Place(f"--set {key}")


def _inline_trial_lists(source: Source) -> None:
    """Put each table's rows into the paradigm, so that a session holds them and a change is noticed."""
    phases = source.data.get("phases")
    holders = {(): source.data} | {
        ("phases", name): phases[name] for name in (phases if isinstance(phases, dict) else ())
    }
    for trail, holder in holders.items():
        design = holder.get("design") if isinstance(holder, dict) else None
        if isinstance(design, dict) and isinstance(name := design.get("conditions"), str):
            where = (*trail, "design", "conditions")
            try:
                template, parameters = Expression(name, template=True), source.data.get("parameters") or {}
                if other := set(template.names) - set(parameters):
                    raise Mistake(f"its name may use parameters, but not {min(other)!r}. Use one list, and `exclude`.")
                name = template(parameters)
                source.used_in_assembly += template.names
                source.trial_lists[where] = read_trial_list(Path(source.place(where).file).parent / name)
                design["conditions"] = source.trial_lists[where].rows
            except (DataError, Mistake) as error:
                source.refuse(where, f"conditions: {error}")


def _inline_questions(source: Source) -> None:
    stimuli = source.data.get("stimuli")
    for name, form in stimuli.items() if isinstance(stimuli, dict) else ():
        if isinstance(form, dict) and form.get("type") == "form" and isinstance(file := form.get("questions"), str):
            where = ("stimuli", name, "questions")
            try:
                table = read_trial_list(Path(source.place(where).file).parent / file)
                form["questions"] = questions_in(table.rows)
            except (DataError, ValueError) as error:
                source.refuse(where, f"questions: {error}")
            for question, row in zip(form["questions"], table.row_numbers):
                source.places[(*where, question)] = Place(str(table.path), row)
