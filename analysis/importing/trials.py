"""Cuts a recording into trials, by its messages."""

import math
import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ..errors import DataError
from ..recording import Recording
from .mapping import ImportMapping

_TRIAL_ID = r"TRIALID\b"
_VARIABLE = re.compile(r"(?:!V +)?TRIAL_VAR +(\S+)\s*(.*)")
_LABELS = re.compile(r"(?:!V +)?TRIAL_VAR_LABELS +(.*)")
_DATA = re.compile(r"(?:!V +)?TRIAL_VAR_DATA +(.*)")
_RESULT = re.compile(r"TRIAL_RESULT +(-?\d+)")
_OWN_STATE = re.compile(r"STATE (\w+)$")


@dataclass
class Cut:
    """One trial: from `start` up to `end`, in tracker time, with its variables as text."""

    start: float
    end: float = math.inf
    variables: dict[str, str] = field(default_factory=dict)
    onsets: dict[str, float] = field(default_factory=dict)


def cut_trials(recording: Recording, mapping: ImportMapping, notes: list[str]) -> list[Cut]:
    messages = list(zip(recording.messages["time"].tolist(), recording.messages["text"].tolist()))
    starts = re.compile(mapping.trial_starts or _TRIAL_ID)
    openings = {place: match for place, (_, text) in enumerate(messages) if (match := starts.match(text))}
    if openings:
        firsts = list(openings)
        cuts = [
            Cut(messages[place][0], variables={"trial_id": _label(match), **_groups(match)})
            for place, match in openings.items()
        ]
    elif mapping.trial_starts:
        raise DataError(f"{recording.path}: no message starts with trial_starts, {mapping.trial_starts!r}")
    else:
        notes.append("There is no TRIALID message, so each block of recording is a trial.")
        times = [block.start for block in recording.blocks if not math.isnan(block.start)]
        firsts = np.searchsorted(np.maximum.accumulate(recording.messages["logged"].to_numpy()), times).tolist()
        cuts = [Cut(time, variables={"trial_id": str(number)}) for number, time in enumerate(times, start=1)]
    if not cuts:
        raise DataError(f"{recording.path} has neither a TRIALID message nor a block of recording")

    if late := next((after for before, after in pairwise(cuts) if after.start < before.start), None):
        notes.append(
            f"Trial {late.variables['trial_id']} starts before the one above it, so it begins where that one does."
        )
        for before, after in pairwise(cuts):
            after.start = max(before.start, after.start)
    labels = next((match[1].split() for _, text in messages if (match := _LABELS.match(text))), [])
    reader = _Reader(mapping, labels)
    for cut, following, first, stop in zip(cuts, [*cuts[1:], Cut(math.inf)], firsts, [*firsts[1:], len(messages)]):
        for time, text in messages[first:stop]:
            reader.read(cut, time, text)
        cut.end = min(cut.end, following.start)
    if unseen := [name for name in mapping.states if not any(name in cut.onsets for cut in cuts)]:
        raise DataError(
            f"{recording.path}: no trial has a message for the state {unseen[0]}, {mapping.states[unseen[0]]!r}"
        )
    return cuts


def _label(match: re.Match) -> str:
    return match.string[match.end() :].strip() or match.string


def _groups(match: re.Match) -> dict[str, str]:
    return {name: value for name, value in match.groupdict().items() if value is not None}


class _Reader:
    def __init__(self, mapping: ImportMapping, labels: list[str]) -> None:
        self._labels, self._ends = labels, re.compile(mapping.trial_ends)
        self._states = {name: re.compile(pattern) for name, pattern in mapping.states.items()}
        self._patterns = [re.compile(pattern) for pattern in mapping.messages]

    def read(self, cut: Cut, time: float, text: str) -> None:
        """Variables count until the next trial starts, because programs write them after the end."""
        if match := _VARIABLE.match(text):
            cut.variables[match[1]] = match[2]
        elif match := _DATA.match(text):
            cut.variables |= zip(self._labels, match[1].split())
        elif match := _RESULT.match(text):
            cut.variables.setdefault("trial_result", match[1])
        for pattern in self._patterns:
            if match := pattern.match(text):
                cut.variables |= _groups(match)
        if cut.end < math.inf:
            return
        if not self._states and (match := _OWN_STATE.match(text)):
            cut.onsets.setdefault(match[1], time)
        for name, pattern in self._states.items():
            if pattern.match(text):
                cut.onsets.setdefault(name, time)
        if self._ends.match(text):
            cut.end = time
