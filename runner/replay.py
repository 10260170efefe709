"""Feeds a session's recorded inputs through the engine again."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ..analysis.sessions.reader import Session
from ..analysis.sessions.streams import restored_samples
from ..analysis.sessions.types import Row
from ..hardware.display.emulated import Input
from .engine.areas import AreaLooks, EverySample
from .engine.exits import Timing
from .engine.trial import Trial
from .errors import UserError
from .language.exits import CONDITIONS
from .language.kinds import Mistake
from .language.media import MEDIA_FILES
from .language.paradigm import Paradigm, stored_paradigm
from .language.scope import Scope, columns, packed, unpacked
from .language.stimulus import DRAW
from .language.stored_defaults import defaults_of
from .language.text import FIND_FONT
from .materials.conditions import StoredConditions
from .materials.drawings import replayed
from .materials.fonts import stored_fonts
from .materials.media_files import StoredMediaFiles
from .run.attempt import PARADIGM_ERROR, measures, state_rows
from .run.frame_loop import AttemptStreams, Frame

_ARRAY = "$array"  # It stands for the name under which an array was stored, which a replay does not work out.


class Stored(NamedTuple):
    """One committed attempt."""

    record: Row
    streams: AttemptStreams
    states: list[tuple[Any, ...]]

    @property
    def offset(self) -> complex:
        """What the engine took off gaze."""
        return complex(*self.record["engine"].get("offset", ()))

    @property
    def looks(self) -> type[AreaLooks]:
        """How it counted dwell. Only attempts of format 1 lack an offset, and a resumed session may have both kinds."""
        return AreaLooks if "offset" in self.record["engine"] else EverySample


def paradigm_of(session: Session) -> Paradigm:
    if session.meta["source"] == "imported":
        raise UserError(f"{session.path} was imported from another program, so Oculab has no decisions to replay.")
    return stored_paradigm(session.meta.get("paradigm", {}), session.path, defaults_of(session.meta))


def stored_attempts(session: Session) -> Iterator[Stored]:
    records = {record["attempt"]: record for record in session.attempts}
    for attempt, batches in session.batches_together("samples", "frames", "inputs", "states"):
        samples, frames, inputs, states = (
            list(zip(*(column.to_pylist() for column in batch.columns[1:]))) for batch in batches
        )
        if "values" in (record := records[attempt])["engine"]:  # Else it could not even be built.
            yield Stored(record, AttemptStreams(samples, [Frame(*row) for row in frames], inputs), states)


def replay(
    session: Session, paradigm: Paradigm, stored: Stored, each_refresh: Callable[[Trial, float], None] | None = None
) -> Trial:
    """Run an attempt again in the batches in which it came. No code or file that the paradigm names is used."""
    engine, streams = stored.record["engine"], stored.streams
    samples, frames, inputs = streams.samples, streams.frames, streams.inputs
    scope = Scope(paradigm, paradigm.phases[stored.record["phase"]], unpacked(engine["values"], session.asset))
    scope[DRAW] = replayed(engine.get("drawings", []), session.asset)
    scope[FIND_FONT] = stored_fonts(engine.get("fonts", {}), session)
    scope[MEDIA_FILES] = StoredMediaFiles(engine.get("media_files", {}), session.path.resolve().parent, session.asset)
    picture = cache(lambda name: session.asset(engine["pictures"][name]))
    scope[CONDITIONS] = StoredConditions(engine.get("conditions", ()))
    trial = Trial(scope, Timing(**engine["timing"]), picture, stored.offset, stored.looks)
    fed = handled = 0
    for time, predicted, missed, _, sample_count, input_count in frames:
        trial.aim(predicted)
        for *event, samples_before in inputs[handled:input_count]:
            trial.take(samples[fed:samples_before])
            trial.handle(Input(*event))
            fed = samples_before
        trial.take(samples[fed:sample_count])
        fed, handled = sample_count, input_count
        if each_refresh:
            each_refresh(trial, time)
        trial.shown(time, missed)
    return trial


def disagreements(session: Session) -> Iterator[tuple[int, list[str]]]:
    """For each stored attempt, its number and how its replay differs from what was stored."""
    paradigm = paradigm_of(session)
    restored = {attempt for run in session.runs.runs for attempt in restored_samples(run)}
    for stored in stored_attempts(session):
        attempt, found = stored.record["attempt"], list(_differences(session, paradigm, stored))
        if found and attempt in restored:
            found.insert(0, "its samples were restored from the tracker's file, so they are not those that were judged")
        yield attempt, found


def _differences(session: Session, paradigm: Paradigm, stored: Stored) -> Iterator[str]:
    record, shown = stored.record, list[str]()
    try:
        trial = replay(session, paradigm, stored, lambda trial, _: shown.append(trial.visit.name))
    except Mistake as mistake:
        if record["failure"] != PARADIGM_ERROR:
            yield f"its replay stops, because {mistake}"
        return
    for number, (frame, state) in enumerate(zip(stored.streams.frames, shown), start=1):
        if frame.state != state:
            yield f"refresh {number} showed {frame.state}, but the replay shows {state}"
            break
    names = trial.scope.phase.names
    stored_values = record["engine"]["values"].items()
    again = columns({name: value for name, value in stored_values if names.column(name) in record}, names)
    # An attempt that was broken off has no verdict of the engine's own.
    if record["engine"]["finished"]:
        again |= measures(trial, lambda _: _ARRAY)
        if not trial.finished or packed(state_rows(trial)) != packed(stored.states):
            yield "its states began or ended differently"
    elif record["valid"]:
        yield "it is stored as valid, but did not run to its end"
    for name, value in again.items():
        if value != record.get(name) and _ARRAY not in str(value) and value == value:
            yield f"{name} is stored as {record.get(name)!r}, but the replay gives {value!r}"
