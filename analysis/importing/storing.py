"""Writes a recording's trials as the one run of its session."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from ..sessions.arrangement import Arrangement
from ..sessions.format import STREAMS
from ..sessions.store import STORED
from ..sessions.types import Record
from ..sessions.writer import RunWriter
from .areas import Layout
from .checks import checks_of
from .contents import Contents
from .rows import Trial
from .variables import read_array


def store_run(
    writer: RunWriter,
    contents: Contents,
    rows: list[Record],
    layouts: list[Layout],
    arrange: Callable[[Record], Arrangement],
) -> None:
    recording, gaze, trials = contents.recording, contents.gaze, contents.trials
    rates = [block.rate for block in recording.blocks if block.rate > 0]
    writer.log("tracker", name="imported", rate=max(rates, key=rates.count, default=None))
    checks, messages = checks_of(recording, gaze)[::-1], _messages_by_trial(contents)
    asset = cache(lambda path: writer.store_asset(read_array(path)))
    picture = cache(lambda each: writer.store_picture(each.pixels()))
    for number, (trial, row, layout) in enumerate(zip(trials, rows, layouts)):
        row = {name: asset(value) if isinstance(value, Path) else value for name, value in row.items()}
        time = gaze.time[trial.samples]
        while checks and checks[-1]["time"] <= (time[0] if len(time) else trial.cut.start):
            writer.log(**checks.pop())
        backdrops = [area._replace(picture=picture(each)) for area, each in layout.pictures]
        streams = {
            "samples": gaze.samples[trial.samples],
            "between": _between(gaze.samples, trials, number),
            "states": _states(trial, time),
            "messages": messages[number],
            "tracker_events": trial.events,
            "areas": [*backdrops, *layout.areas],
            **arrange(row).streams(),
        }
        engine: Record = {"eyes": recording.blocks[trial.block or 0].eyes} if gaze.has_two_eyes else {}
        if names := [area.picture for area in backdrops]:  # Only what a line names is checked for damage.
            engine |= {"backdrops": names, STORED: list(filter(writer.is_in_store, names))}
        writer.begin_attempt({"attempt": row["attempt"]})
        writer.commit_attempt(row, streams, engine)
    for check in reversed(checks):
        writer.log(**check)
    writer.log("finished")


def _states(trial: Trial, time: np.ndarray) -> list[tuple]:
    last = time[-1] if len(time) else max((event.end for event in trial.events), default=np.inf)
    onsets = sorted(trial.cut.onsets.items(), key=lambda state: state[1])
    ends = [*(start for _, start in onsets[1:]), min(trial.cut.end, last)]
    return [(name, start, end, None, None) for (name, start), end in zip(onsets, ends)]


def _between(samples: np.ndarray, trials: list[Trial], number: int) -> np.ndarray:
    """The samples from this trial's end to the next one's start. The first trial also takes those before it."""
    span, following = trials[number].samples, trials[number + 1].samples.start if number + 1 < len(trials) else None
    return np.concatenate([samples[: 0 if number else span.start], samples[span.stop : following]])


def _messages_by_trial(contents: Contents) -> list[list[tuple]]:
    rows = list(zip(*(contents.recording.messages[name].tolist() for name in STREAMS["messages"])))
    return [rows[span] for span in contents.message_spans]
