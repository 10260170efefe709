"""Reads YAML as plain data, and remembers where each part stood.

It reads the parser's events rather than using a loader. So no tag can build an object, aliases are counted
before they are expanded, a repeated key is a mistake, and `no`, `on` and `007` stay text.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import yaml

from ...hardware.units import NUMBER
from ..errors import FileProblems, Place, Problem, UserError
from .stored_defaults import Defaults
from .trial_lists import TrialList

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
MOST_DEPTH = 30

Trail = tuple[str | int, ...]
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


@dataclass
class Source:
    file: str
    data: Any = None
    places: dict[Trail, Place] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    """Where its files lie, the first base first."""
    used_in_assembly: list[str] = field(default_factory=list)
    """The parameters that chose its trial lists or were passed to included paradigms, which have since been read in."""
    included: dict[str, "Source"] = field(default_factory=dict)
    """Those paradigms' own sources, by their keys under `phases`."""
    trial_lists: dict[Trail, TrialList] = field(default_factory=dict)
    """What is known of those lists besides their rows, by the trail of their `conditions`."""
    misspelt: dict[Place, Problem] = field(default_factory=dict)
    """The unknown keys that were read as the keys which they resemble."""
    defaults: Defaults = field(default_factory=dict)
    """What the keys that it leaves out meant when a session stored it. Without any, they mean what they do today."""

    def place(self, trail: Trail) -> Place:
        """Where this part stands, or else the nearest part that holds it."""
        while trail and trail not in self.places:
            trail = trail[:-1]
        return self.places.get(trail, Place(self.file))

    def complain(self, trail: Trail, message: str) -> None:
        self.problems.append(Problem(self.place(trail), sentence(message)))

    def refuse(self, trail: Trail, message: str) -> NoReturn:
        """Complain of a mistake after which nothing more can be checked."""
        self.complain(trail, message)
        raise FileProblems(self.problems) from None

    def raise_problems(self) -> None:
        if self.problems:
            # What a misspelt key was taken for is a guess, so its value is not held to that.
            raise FileProblems(each for each in self.problems if self.misspelt.get(each.place, each) == each)


def sentence(message: str) -> str:
    return message if message.endswith((".", "?")) else f"{message}."


def read_source(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}") from None
    source = parse_source(content, str(path))
    source.folders.append(path.resolve().parent)
    if not isinstance(source.data, dict):
        raise FileProblems([Problem(Place(str(path), 1, 1), "Expected lines of `key: value`.")])
    return source


def parse_source(content: bytes | str, file: str) -> Source:
    if len(content) > MOST_BYTES:
        raise UserError(f"{file} is larger than the limit of {MOST_BYTES:,} bytes.")
    reader = _Reader(content, Source(file))
    try:
        return reader.read()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = Place(file, mark.line + 1, mark.column + 1) if mark else Place(file)
        hint = _hint(content, place.line)
        raise FileProblems([Problem(place, f"This is not valid YAML: {error.problem}. {hint}")]) from None
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not UTF-8 text: {error}. Save it as UTF-8.") from None


def parse_overrides(settings: list[str], option: str = "--set") -> dict[str, Any]:
    """From the command line's `NAME=VALUE`."""
    overrides = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise UserError(f"{option} needs NAME=VALUE, got {setting!r}.")
        overrides[key.strip()] = parse_source(text, f"{option} {key}").data
    return overrides


def overlay(base: Source, variant: Source) -> Source:
    """Mappings merge by key. Any other value replaces the base's, and null removes it."""

    def merge(old: Any, new: Any, trail: Trail) -> Any:
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return new
        merged = old | {key: merge(old.get(key), value, (*trail, key)) for key, value in new.items()}
        removed = {key for key in old if key in new and new[key] is None}
        return {key: value for key, value in merged.items() if key not in removed}

    data = merge(base.data, variant.data, ())
    places = {trail: place for trail, place in (base.places | variant.places).items() if _holds(data, trail)}
    return Source(variant.file, data, places, base.problems + variant.problems, base.folders + variant.folders)


def _holds(data: Any, trail: Trail) -> bool:
    for step in trail:
        try:
            data = data[step]
        except (LookupError, TypeError):
            return False
    return True


def written_out(data: Any) -> str:
    """YAML that is read back as the same data."""
    return yaml.dump(data, Dumper=_Writer, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)


class _Writer(yaml.SafeDumper):
    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str) and _plain(data) != data:  # PyYAML would not put quotes around `1e3`.
            return self.represent_scalar("tag:yaml.org,2002:str", data, style="'")
        return super().represent_data(data)


class _Reader:
    def __init__(self, content: bytes | str, source: Source) -> None:
        self._events = yaml.parse(content, Loader=yaml.CSafeLoader)
        self._source, self._values = source, 0
        self._anchors: dict[str, tuple[Any, Trail]] = {}

    def read(self) -> Source:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                if self._values:
                    self._refuse(event, "A second document begins here. Remove the `---`.")
                self._source.data = self._node(next(self._events), ())
        return self._source

    def _node(self, event: Any, trail: Trail) -> Any:
        self._count(event, trail)
        self._source.places.setdefault(trail, self._place(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._refuse(event, f"No finished `&{event.anchor}` stands above this alias.")
            return self._copy(event, *self._anchors[event.anchor], trail)
        if event.tag:
            self._refuse(event, f"Tags such as {event.tag!r} are not allowed: this file holds plain data.")
        if isinstance(event, yaml.ScalarEvent):
            text = unicodedata.normalize("NFC", event.value)  # macOS writes accents apart from their letters.
            value = text if event.style else _plain(text)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._node(item, (*trail, len(value))))
        else:
            value = self._mapping(trail, inline=event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = value, trail
        return value

    def _mapping(self, trail: Trail, *, inline: bool) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                self._refuse(key, "A key must be a word. Put quotes around text that starts with `{` or `[`.")
            here = (*trail, key.value)
            if key.value in mapping:
                first = self._source.places[here].line
                message = f"The key {key.value!r} is repeated: it stands on line {first} too. Keep one."
                self._source.problems.append(Problem(self._place(key), message))
            self._source.places[here] = self._place(key)
            value = mapping[key.value] = self._node(item := next(self._events), here)
            if inline and isinstance(value, str) and not item.style and value.count("(") > value.count(")"):
                self._refuse(item, "Inside { }, a comma ends the value. Put quotes around this expression.")
        inherited = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return inherited | mapping

    def _copy(self, alias: Any, value: Any, origin: Trail, trail: Trail) -> Any:
        self._count(alias, trail)
        self._source.places.setdefault(trail, self._source.place(origin))
        if isinstance(value, dict):
            return {key: self._copy(alias, item, (*origin, key), (*trail, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(alias, item, (*origin, n), (*trail, n)) for n, item in enumerate(value)]
        return value

    def _count(self, event: Any, trail: Trail) -> None:
        self._values += 1
        if self._values > MOST_VALUES:
            self._refuse(event, f"With its aliases expanded, the file has over {MOST_VALUES:,} values, the limit.")
        if len(trail) > MOST_DEPTH:
            self._refuse(event, f"This is nested more than {MOST_DEPTH} levels deep, the limit.")

    def _place(self, event: Any) -> Place:
        return Place(self._source.file, event.start_mark.line + 1, event.start_mark.column + 1)

    def _refuse(self, event: Any, message: str) -> NoReturn:
        raise FileProblems([*self._source.problems, Problem(self._place(event), message)])


def _hint(content: bytes | str, line: int) -> str:
    nearby = b"".join(
        (content if isinstance(content, bytes) else content.encode()).splitlines()[max(0, line - 2) : line]
    )
    traps = {
        b"\t": "Indent with spaces, not tabs.",
        b"\xc2\xa0": "There is a no-break space here, as in text copied from a web page. Retype the spaces.",
        b"```": "Delete the ``` lines.",
    }
    usual = "Check the indentation, and put quotes around a value that holds `: `, `#` or brackets."
    return next((advice for trap, advice in traps.items() if trap in nearby), usual)


def _plain(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[-+]?(0|[1-9]\d{0,14})", text):
        return int(text)
    is_number = re.fullmatch(rf"[-+]?(?!0\d){NUMBER}", text) and abs(float(text)) < 1e300
    return float(text) if is_number else text
