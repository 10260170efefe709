"""The errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from ..analysis.words import count


class UserError(ValueError):
    """Something asked for cannot be done. The message says why, and what to do."""


class Place(NamedTuple):
    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class Problem(NamedTuple):
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class FileProblems(UserError):
    """Every mistake found in a paradigm or rig file, in the order of their lines."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join([f"{count(len(self.problems), 'mistake')}:", *map(str, self.problems)])


def closest(word: str, choices: Iterable[str]) -> str | None:
    matches = get_close_matches(str(word).lower(), by_lower := {name.lower(): name for name in choices}, n=1)
    return by_lower[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to follow a complaint about `word`."""
    choices = sorted(choices)
    if match := closest(word, choices):
        return f" Did you mean {match!r}?"
    return f" Choose from: {', '.join(choices)}." if 0 < len(choices) <= 20 else ""
