"""Wording that messages and reports share."""

import re
from collections.abc import Iterable
from typing import Any

LONGEST_WORD = 100
_OF_AN_AREA = {
    "fixation_count": "number of fixations on",
    "dwell": "dwell time on",
    "dwell_share": "share of dwell time on",
    "first_fixation": "first fixation duration on",
    "single_fixation": "single fixation duration on",
    "gaze_duration": "gaze duration on",
    "go_past": "go-past time on",
    "selective_go_past": "selective go-past time on",
    "second_pass": "second-pass time on",
    "skipped": "skipping of",
    "fixated": "fixation of",
    "visit_count": "number of visits to",
    "time_to_first_fixation": "time to first fixation on",
    "regressed": "regression from",
    "regressions_in": "number of regressions into",
    "regressions_out": "number of regressions out of",
    "transitions_in": "number of transitions into",
    "transitions_out": "number of transitions out of",
}


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def times(number: str) -> str:
    return {"1": "once", "2": "twice"}.get(number, f"{number} times")


def listed(items: Any, last: str = "and", most: int | None = None) -> str:
    words = [str(item) for item in (items if isinstance(items, list | tuple) else [items])]
    if most and len(words) > most:
        return some(words, most)
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def some(names: list[str], most: int = 20) -> str:
    """The first of them, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def spaced(name: str) -> str:
    """A name from a file, as words."""
    return name.replace("_", " ")


def measure_in_words(name: str) -> str:
    """An area's measure, or a moment of a sound, has its owner before a dot."""
    if not (parts := re.fullmatch(r"(.+)\.([a-z]\w*)", name)):
        return spaced(name)
    owner, measure = spaced(parts[1]).replace(".", " "), parts[2]
    return f"{_OF_AN_AREA[measure]} {owner}" if measure in _OF_AN_AREA else f"{spaced(measure)} of {owner}"


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def level_name(level: Any) -> str:
    if level is None or level != level:
        return "none"
    return f"{level:.10g}" if isinstance(level, float) else str(level)


def misspelling_of(word: str, choices: Iterable[str]) -> str | None:
    """The choice that a slip of the finger would turn into `word`, if there is one."""

    def slips(choice: str) -> int | None:
        a, b = _bare(word), _bare(choice)
        longest = max(len(a), len(b))
        allowed = 0 if longest < 3 else 2 if longest > 7 or (longest > 5 and a[:2] == b[:2]) else 1
        if abs(len(a) - len(b)) > allowed or longest > LONGEST_WORD:
            return None
        return edits if (edits := _edits(a, b)) <= allowed else None

    near = [(edits, choice) for choice in choices if (edits := slips(choice)) is not None]
    return min(near)[1] if near else None


def closest(word: str, choices: Iterable[str]) -> str | None:
    """A misspelling, or else a longer or shorter form of the word: `space` for `spacebar`, `line_width` for `width`."""
    choices = sorted(choices, key=lambda choice: (len(choice), choice))

    def is_akin(choice: str) -> bool:
        short, long = sorted((word.lower(), choice.lower()), key=len)
        return len(short) > 3 and (long.startswith(short) or short in long.split("_"))

    return misspelling_of(word, choices) or next(filter(is_akin, choices), None)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to follow a complaint about `word`."""
    choices = sorted(choices)
    if match := closest(str(word), choices):
        return f" Did you mean {match!r}?"
    return f" Choose from: {', '.join(choices)}." if 0 < len(choices) <= 20 else ""


def _bare(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "").replace(" ", "")


def _edits(a: str, b: str) -> int:
    """How many letters must be added, dropped, changed or swapped with their neighbours."""
    table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1]))
            if i > 1 and j > 1 and a[i - 1] == b[j - 2] and a[i - 2] == b[j - 1]:
                table[i][j] = min(table[i][j], table[i - 2][j - 2] + 1)
    return table[-1][-1]
