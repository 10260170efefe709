"""Cuts a recording into trials, by its messages."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..errors import DataError
from ..recording import Recording
from ..words import some
from .mapping import ImportMapping
from .notes import TrialNotes

TRIAL_ID = re.compile(r"TRIALID\b")
_VARIABLE = re.compile(r"(?:(?:!V\s+)?TRIAL_VAR|var)\s+(\S+)\s*(.*)", re.DOTALL)
_LABELS = re.compile(r"(?:!V\s+)?TRIAL_VAR_LABELS\s+(.*)")
_DATA = re.compile(r"(?:!V\s+)?TRIAL_VAR_DATA\s+(.*)")
_RESULT = re.compile(r"TRIAL_RESULT\s+(-?\d+)")
_EYETRACK_ID = re.compile(r"(?P<condition>[EFP]\d+)I(?P<item>\d+)D(?P<dependent>\d+)$")


class Convention(NamedTuple):
    """The messages with which a family of programs marks trials, and the states within them."""

    starts: str
    ends: str
    state: str


# Experiment Builder, EyeTrack, the vendor's code for PsychoPy and Psychtoolbox, and Oculab itself.
DATA_VIEWER = Convention(TRIAL_ID.pattern, r"TRIAL_RESULT\b", r"STATE (\w+)$")
OPENSESAME = Convention(r"start_trial\b", r"(stop|end)_trial\b", r"(?:start_)?phase (\w+)$")


@dataclass
class Cut:
    """One trial: from `start` up to `end`, in tracker time, with its variables as text."""

    start: float
    end: float = math.inf
    variables: dict[str, str] = field(default_factory=dict)
    onsets: dict[str, float] = field(default_factory=dict)
    beyond: dict[str, str] = field(default_factory=dict)
    """The variables from a further TRIALID after its end, up to the next trial."""
    first_message: int = 0
    """Its place among the recording's messages."""
    marks_end: bool = False
    """Whether a message ends it."""


def message_texts(recording: Recording) -> list[tuple[float, str]]:
    # macOS writes accents apart from their letters, and mappings and tables are read with them joined.
    texts = [unicodedata.normalize("NFC", text) for text in recording.messages["text"].tolist()]
    return list(zip(recording.messages["time"].tolist(), texts))


def _convention_of(messages: list[tuple[float, str]], mapping: ImportMapping) -> Convention:
    known = [DATA_VIEWER] if mapping.trial_starts else [DATA_VIEWER, OPENSESAME]
    used = next((each for each in known if any(re.match(each.starts, text) for _, text in messages)), DATA_VIEWER)
    return used._replace(starts=mapping.trial_starts or used.starts, ends=mapping.trial_ends or used.ends)


def _openings(
    recording: Recording, messages: list[tuple[float, str]], starts: str, mapping: ImportMapping, notes: list[str]
) -> list[Cut]:
    pattern = re.compile(starts)
    matches = [(place, time, match) for place, (time, text) in enumerate(messages) if (match := pattern.match(text))]
    by_eyetrack = any(text.startswith("REGION CHAR") for _, text in messages)
    cuts = []
    for number, (place, time, match) in enumerate(matches, start=1):
        label = match.string[match.end() :].strip() or (match.string if mapping.trial_starts else str(number))
        parts = _groups(coded) if by_eyetrack and (coded := _EYETRACK_ID.match(label)) else {}
        cuts.append(Cut(time, variables={"trial_id": label, **parts, **_groups(match)}, first_message=place))
    if cuts:
        return cuts
    if mapping.trial_starts:
        raise DataError(f"{recording.path}: no message starts with trial_starts, {mapping.trial_starts!r}")
    times = [block.start for block in recording.blocks if not math.isnan(block.start)]
    notes.append(
        f"There is no TRIALID message, so {'each block of recording is a' if times else 'the file is one'} trial. "
        "To cut it at a message, give --trial-starts; --dry-run lists the messages."
    )
    times = times or [min((time for time, _ in messages), default=0.0)]
    firsts = np.searchsorted(np.maximum.accumulate(recording.messages["logged"].to_numpy()), times).tolist()
    return [
        Cut(time, variables={"trial_id": str(number)}, first_message=first)
        for number, (time, first) in enumerate(zip(times, firsts), start=1)
    ]


def cut_trials(recording: Recording, mapping: ImportMapping, notes: list[str]) -> list[Cut]:
    messages = message_texts(recording)
    convention = _convention_of(messages, mapping)
    cuts = _openings(recording, messages, convention.starts, mapping, notes)
    if late := next((after for before, after in pairwise(cuts) if after.start < before.start), None):
        notes.append(
            f"Trial {late.variables['trial_id']} starts before the one above it, so it begins where that one does."
        )
        for before, after in pairwise(cuts):
            after.start = max(before.start, after.start)
    labels = next((match[1].split() for _, text in messages if (match := _LABELS.match(text))), [])
    reader = _Reader(mapping, convention, labels)
    lead, firsts = Cut(-math.inf), [cut.first_message for cut in cuts]
    for cut, first, stop in zip([lead, *cuts], [0, *firsts], [*firsts, len(messages)]):
        reader.read(cut, messages[first:stop])
    notes += reader.notes.texts()
    if convention.starts == DATA_VIEWER.starts:
        cuts = _without_stubs(recording, cuts, mapping.repeated_ids, notes)
    for cut, following in pairwise(cuts):
        cut.end = min(cut.end, following.start)
    _pass_on(recording, [lead, *cuts], mapping.written_ahead, notes)
    if unseen := [name for name in mapping.states if not any(name in cut.onsets for cut in cuts)]:
        raise DataError(
            f"{recording.path}: no trial has a message for the state {unseen[0]}, {mapping.states[unseen[0]]!r}"
        )
    return cuts


def _without_stubs(recording: Recording, cuts: list[Cut], wanted: str | None, notes: list[str]) -> list[Cut]:
    """Some programs send a trial's ID for its drift check, and again for the trial. Only the second is ended."""
    runs = [list(run) for _, run in groupby(cuts, lambda cut: cut.variables["trial_id"])]
    if wanted is None and len(runs) > 1 and all(len(run) == 2 and not _has_stubs(run) for run in runs):
        raise DataError(
            f"{recording.path}: each TRIALID stands twice ({some([_id(run) for run in runs])}), and TRIAL_RESULT "
            "does not say which is the trial. Put `repeated_ids: last` or `repeated_ids: all` in the mapping"
        )
    kept, shortened, repeated = [], [], []
    for *earlier, last in runs:
        if earlier and (wanted == "last" or (wanted is None and _has_stubs([*earlier, last]))):
            sent = {name: value for cut in earlier if not cut.marks_end for name, value in cut.variables.items()}
            last.variables = sent | last.variables
            last.first_message = last.first_message if earlier[0].marks_end else earlier[0].first_message
            shortened.append(_id(earlier))
            kept.append(last)
        else:
            repeated += [_id(earlier)] if earlier and len(runs) > 1 and not wanted else []
            kept += [*earlier, last]
    if shortened:
        notes.append(f"Of a repeated TRIALID only the last is a trial: {some(shortened)}. See `repeated_ids`.")
    if repeated:
        notes.append(f"A TRIALID is repeated in a row, and each is a trial: {some(repeated)}. See `repeated_ids`.")
    return kept


def _has_stubs(run: list[Cut]) -> bool:
    return run[-1].marks_end and not any(cut.marks_end for cut in run[:-1])


def _id(run: list[Cut]) -> str:
    return run[0].variables["trial_id"]


def _pass_on(recording: Recording, cuts: list[Cut], ahead: list[str] | None, notes: list[str]) -> None:
    """Give each trial the variables that are written ahead of it. `cuts` begins with what precedes the first."""
    written = [cut.variables | cut.beyond for cut in cuts]
    early = [name for name in written[0] if name not in (ahead or ())]
    if ahead is None and (unclear := [name for name in early if name in written[1] and name not in written[-1]]):
        raise DataError(
            f"{recording.path}: {', '.join(unclear)} stands before the first trial and not in the last, so it may "
            f"be written ahead of its trial. If so, put `written_ahead: [{', '.join(unclear)}]` in the mapping, "
            "and if not, `written_ahead: []`"
        )
    if early:
        notes.append(f"Values from before the first trial are left out: {', '.join(early)}.")
    for name in ahead or ():
        if not any(name in each for each in written):
            raise DataError(f"{recording.path} has no variable {name!r}, which written_ahead names")
        for before, cut in zip(written, cuts[1:]):
            cut.variables[name] = before.get(name, "")


def _groups(match: re.Match) -> dict[str, str]:
    return {name: value for name, value in match.groupdict().items() if value is not None}


class _Reader:
    def __init__(self, mapping: ImportMapping, convention: Convention, labels: list[str]) -> None:
        self._labels, self._ends, self._state = labels, re.compile(convention.ends), re.compile(convention.state)
        self._states = {name: re.compile(pattern) for name, pattern in mapping.states.items()}
        self._patterns = [re.compile(pattern) for pattern in mapping.messages]
        self.notes = TrialNotes()

    def read(self, cut: Cut, messages: list[tuple[float, str]]) -> None:
        """Variables count past the trial's end, where programs write them, but not into another TRIALID's trial."""
        variables, self.notes.trial = cut.variables, cut.variables.get("trial_id", "none")
        for time, text in messages:
            if cut.end == math.inf:
                self._mark(cut, time, text)
            elif TRIAL_ID.match(text):
                variables = cut.beyond
            if match := _VARIABLE.match(text):
                variables[match[1]] = match[2]
            elif match := _LABELS.match(text):
                self._labels = match[1].split()
            elif match := _DATA.match(text):
                variables |= self._labelled(match[1])
            elif match := _RESULT.match(text):
                variables.setdefault("trial_result", match[1])
            for pattern in self._patterns:
                if match := pattern.match(text):
                    variables |= _groups(match)

    def _labelled(self, data: str) -> dict[str, str]:
        """A value that is empty or has a space would put those after it under the wrong labels."""
        if len(values := data.split()) == len(self._labels):
            return dict(zip(self._labels, values))
        problem = "TRIAL_VAR_DATA is left out, as it has not one value for each of TRIAL_VAR_LABELS,"
        self.notes.add(problem, data, "A pattern under `messages` can read it.")
        return {}

    def _mark(self, cut: Cut, time: float, text: str) -> None:
        if not self._states and (match := self._state.match(text)):
            cut.onsets.setdefault(match[1], time)
        for name, pattern in self._states.items():
            if pattern.match(text):
                cut.onsets.setdefault(name, time)
        if self._ends.match(text):
            cut.end, cut.marks_end = time, True
