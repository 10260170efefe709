"""Loads a paradigm: its bases, overrides and trial lists, and then every check that needs no rig."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ...analysis.sessions.description import MAIN_PHASE
from ...hardware.scene.text import fonts
from ..catalogue import built_in_paradigms, find_paradigm
from ..errors import suggestion
from .assembling import assembled, source_at
from .exits import OwnExit
from .including import misfits, with_phase_names
from .kinds import Mistake, for_people, literal
from .names import Names
from .questions import Question
from .references import check_references
from .schema import ParadigmFile, Phase
from .source import Source, Trail, written_out
from .stimuli import Own
from .stored_defaults import Defaults, with_defaults
from .structure import check_structure
from .uses import Uses
from .validation import validate


@dataclass(frozen=True)
class CheckedPhase:
    name: str
    spec: Phase
    names: Names
    trail: Trail
    part: "Paradigm | None" = None
    """The included paradigm to which it belongs, if it does."""


@dataclass(frozen=True)
class Paradigm:
    """A study. Its expressions are sound unless `source.problems` says otherwise."""

    spec: ParadigmFile
    source: Source
    phases: dict[str, CheckedPhase]
    """Its own and those of the paradigms that it includes."""
    frame: CheckedPhase
    """Has the names of what holds for a whole session, even if it has no phase of its own."""
    folder: Path
    """Where the files that it names are looked for."""
    uses: Uses
    is_too_faulty: bool = False
    """Whether its mistakes go beyond misspelt and repeated keys, so that no trial can be built."""
    included: dict[str, "Paradigm"] = field(default_factory=dict)
    """By their keys under `phases`."""
    label: str = ""
    """For an included one, that key, after those of any others that it is within."""

    @property
    def own_phases(self) -> dict[str, CheckedPhase]:
        return {name: phase for name, phase in self.phases.items() if not phase.part}

    @cached_property
    def parts(self) -> list["Paradigm"]:
        """Itself and all that it includes, each with only its own phases."""
        if not self.included:
            return [self]
        own = replace(self, phases=self.own_phases, included={})
        return [own, *(part for each in self.included.values() for part in each.parts)]

    @property
    def details(self) -> dict[str, Question]:
        """Those that any of its parts declares."""
        return {name: question for part in reversed(self.parts) for name, question in part.spec.details.items()}

    @property
    def is_continuous(self) -> bool:
        """Whether any of its phases is."""
        return any(phase.spec.design.continuous for phase in self.phases.values())

    @property
    def waits_for_scanner(self) -> bool:
        return any(phase.spec.design.scanner for phase in self.phases.values())

    @cached_property
    def has_markers(self) -> bool:
        """Whether any of its states has a code of its own."""
        return any(state.marker for phase in self.phases.values() for state in phase.spec.trial.values())

    def owner(self, phase: str) -> "Paradigm":
        """The part that has this phase's stimuli, parameters and files."""
        return self.phases[phase].part or self.parts[0]

    @cached_property
    def is_built_in(self) -> bool:
        """Whether it is one of Oculab's own, with nothing changed."""
        return {place.file for place in self.source.places.values()} <= set(map(str, built_in_paradigms().values()))

    @cached_property
    def built_in_files(self) -> set[Path]:
        """Those of Oculab's own paradigms that it is, or extends."""
        return {*map(Path, {place.file for place in self.source.places.values()})} & {*built_in_paradigms().values()}

    def as_stored(self, data: dict[str, Any], defaults: Defaults) -> "Paradigm":
        """A session's own version of it, which finds its files in the same places."""
        paradigm = _checked(replace(self.source, data=data, defaults=defaults, problems=[]), self.folder)
        paradigm.source.raise_problems()
        return paradigm

    @property
    def plain_parameters(self) -> dict[str, Any]:
        """Its parameters as numbers in the units of tables."""
        return {
            f"{part.label}.{name}" if part.label != self.label else name: for_people(*literal(raw))
            for part in self.parts
            for name, raw in part.spec.parameters.items()
        }

    def is_sound(self, trail: Trail) -> bool:
        """Whether the part at `trail` is free of known mistakes, and so is all that it may use."""
        return not any(each[: len(trail)] == trail or each[0] == "colours" for each in self._unsound)

    @cached_property
    def _unsound(self) -> list[Trail]:
        return [trail for trail, expression in self.uses.expressions if not expression.is_sound]

    def as_yaml(self) -> str:
        """The whole of it in one file, with its bases and overrides applied."""
        return written_out(self.source.data)

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled expressions cannot be pickled, so a worker compiles them again."""
        return _checked, (self.source, self.folder, self.label)

    def file(self, name: str) -> Path:
        """A file that it names: beside the paradigm or a base, or for a built-in one also in the working folder."""
        places = [folder / Path(name).expanduser() for folder in (self.folder, *reversed(self.source.folders))]
        return next((place for place in map(_as_on_disk, places) if place.exists()), places[0])

    def font(self, name: str) -> fonts.Font:
        """A font that it names. Each is looked for once, since a moving window asks on every refresh."""
        if name not in self.fonts_met:
            self.fonts_met[name] = _found_font(name, self.file(name))
        return self.fonts_met[name]

    @cached_property
    def fonts_met(self) -> dict[str, fonts.Font]:
        """Those that have been asked for. After a check, these are all that it uses."""
        return {}

    def own_stimuli(self) -> list[Own]:
        return [part for each in self.spec.stimuli.values() for part in (each, *each.inner()) if isinstance(part, Own)]

    @cached_property
    def own_exits(self) -> dict[Trail, OwnExit]:
        """The lines that name a user's condition, by where they stand."""
        return {
            (*phase.trail, "trial", name, "until", number): exit
            for phase in self.own_phases.values()
            for name, state in phase.spec.trial.items()
            for number, exit in enumerate(state.until)
            if isinstance(exit, OwnExit)
        }

    def code_files(self) -> list[str]:
        """The user's own Python files that it names."""
        generators = [each.code for phase in self.own_phases.values() for each in phase.spec.design.generate]
        shapes = [stimulus.type for stimulus in self.own_stimuli()]
        rules = [each.code for each in (self.spec.observer, *self.own_exits.values(), *self.spec.staircases.values())]
        return [code.rpartition(":")[0] for code in [*rules, *generators, *shapes] if code and ".py:" in code]


def load_paradigm(name: str | Path, overrides: Mapping[str, Any] | None = None) -> Paradigm:
    """Read and check a paradigm. A UserError lists all its mistakes, with their lines.

    Parameters
    ----------
    name
        A built-in paradigm, or a YAML file.
    overrides
        Values for its parameters, written with their units as in the file.

    Returns
    -------
    The paradigm, for `run_session` and `simulate`.

    Examples
    --------
    >>> load_paradigm("antisaccade", {"eccentricity": "6 deg"}).plain_parameters["eccentricity"]
    6.0
    """
    paradigm = draft_paradigm(name, overrides)
    paradigm.source.raise_problems()
    return paradigm


def draft_paradigm(name: str | Path, overrides: Mapping[str, Any] | None = None) -> Paradigm:
    """As `load_paradigm`, but mistakes stay in `source.problems` wherever the rest can still be checked."""
    path = find_paradigm(name)
    source = assembled(path, overrides or {})
    return _checked(source, Path.cwd() if path in built_in_paradigms().values() else path.resolve().parent)


def stored_paradigm(data: dict[str, Any], session: Path, defaults: Defaults | None = None) -> Paradigm:
    """The paradigm that a session holds. No file or code that it names is touched."""
    paradigm = _checked(Source(str(session), data, defaults=defaults or {}), session)
    paradigm.source.raise_problems()
    return paradigm


def _as_on_disk(path: Path) -> Path:
    """A Mac writes an accent in a file's name as a sign of its own, and a keyboard as part of its letter."""
    if str(path).isascii() or path.exists():
        return path
    folder = _as_on_disk(path.parent) if path.name else path
    forms = (folder / normalize(form, path.name) for form in ("NFC", "NFD"))
    return next((each for each in forms if each.exists()), folder / path.name)


def _found_font(name: str, path: Path) -> fonts.Font:
    try:
        font = fonts.from_file(name, path) if fonts.is_file(name) else fonts.installed_font(name)
        if font is None:
            hint = suggestion(name, {each.name for each in fonts.installed().values()})
            raise Mistake(f"no font called {name!r} is installed.{hint} A .ttf or .otf file can be named too")
        fonts.opened(font)
    except (OSError, ValueError) as error:
        raise Mistake(f"the font {name} cannot be read: {getattr(error, 'strerror', error)}") from None
    return font


def _checked(source: Source, folder: Path, label: str = "") -> Paradigm:
    spec, left_out = validate(source, ParadigmFile)
    spec = with_phase_names(with_defaults(spec, source.defaults), label)
    harmless = 0 if left_out else len(source.problems)
    for key in ("design", "trial", "record", "update") if spec.phases else ():
        if key in source.data:
            source.complain((key,), f"A paradigm with `phases` has its `{key}` inside each phase.")
    entries, uses = dict[str, CheckedPhase](), Uses(spec)
    for key, phase in (spec.phases or {MAIN_PHASE: spec}).items():
        trail, name = (("phases", key), f"{label}_{key}" if label else key) if spec.phases else ((), label or key)
        entries[key] = CheckedPhase(name, phase, Names(source, spec, phase, trail, uses, left_out.names), trail)
        if not (phase.include and spec.phases):
            check_structure(source, spec, phase, trail, left_out)
    if spec.include:
        source.complain(("include",), "`include` belongs in a phase. To build on another paradigm, write `extends`.")
    is_too_faulty = len(source.problems) > harmless
    if not is_too_faulty:
        check_references(source, spec)
    paradigm = Paradigm(spec, source, {}, next(iter(entries.values())), folder, uses, is_too_faulty, label=label)
    for key, entry in entries.items():
        phases = _include(paradigm, key, entry) if entry.spec.include and spec.phases else [entry]
        for phase in phases:
            if paradigm.phases.setdefault(phase.name, phase) is not phase:
                source.complain(entry.trail, f"Two phases would be called {phase.name}. Rename one.")
    return replace(paradigm, is_too_faulty=any(part.is_too_faulty for part in paradigm.parts))


def _include(paradigm: Paradigm, key: str, entry: CheckedPhase) -> list[CheckedPhase]:
    """Check an included paradigm as one of its own, add it to `paradigm.included`, and give its phases."""
    whole, where = paradigm.source, (*entry.trail, "include")
    source = whole.included.get(key) or source_at(whole, where)
    source = replace(source, data=entry.spec.include, defaults=whole.defaults, problems=list(source.problems))
    part = paradigm.included[key] = _checked(
        source, source.folders[-1] if source.folders else paradigm.folder, entry.name
    )
    whole.problems += source.problems
    whole.misspelt |= source.misspelt
    for each in part.parts:
        each.source.problems = whole.problems
        for problem in misfits(paradigm.spec, each.spec, [phase.names for phase in each.phases.values()]):
            whole.complain(where, f"include: {problem}")
    return [replace(phase, part=part.owner(name)) for name, phase in part.phases.items()]
