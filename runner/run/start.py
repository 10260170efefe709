"""Runs a session: live on a rig, or simulated on a virtual clock."""

import shutil
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from ...analysis.sessions import format as layout
from ...analysis.sessions.channels import has_two_eyes
from ...analysis.sessions.writer import RunWriter
from ...analysis.study.ledger import REAL_SOURCES
from ...analysis.study.register import register
from ...hardware.clock import Clock, VirtualClock
from ...hardware.errors import HardwareError
from ...hardware.rig import Rig, Screen
from ...hardware.trackers.eye.camera import Memento
from ..check.walk import walk_through
from ..design.plan import Block, Identity
from ..design.schedule import Schedule
from ..errors import UserError
from ..hooks.base import Watcher
from ..language.paradigm import Paradigm, load_paradigm
from ..language.scope import unpacked
from ..language.stored_defaults import defaults_of, with_defaults
from ..materials.checksums import file_checksums
from ..observers import make_camera, make_observer
from ..rigs import load_rig, screen_for, tracking
from ..storage.after_run import aftercare
from ..storage.stocking import require_whole_videos, stock_pictures, stock_store
from .between_trials import Flow
from .details import Ask, details_of, making_up
from .devices import open_devices, require_display, source_of
from .enrol import Setup, new_session, refuse_drift, unfinished_session, versions
from .frame_loop import FrameLoop
from .garbage import short_collections
from .resuming import attempts_so_far, paradigm_to_resume, refuse_changes
from .upkeep import Standing

SIMULATED_BREAK, SHORTEST_BREAK = 60_000.0, 1000.0  # ms between two runs


class Outcome(NamedTuple):
    path: Path
    valid: int
    failed: int
    finished: bool
    mistakes: list[str]
    """What in the paradigm made attempts fail as `paradigm_error`."""
    dropped: tuple[str, ...] = ()
    """For each failed trial that does not come again, the reason."""


def run_session(
    paradigm: Paradigm | str | Path,
    rig: Rig | str | Path,
    participant: str,
    study: str | Path,
    *,
    session: int | None = None,
    eye: str | None = None,
    details: Mapping[str, object] | None = None,
    ask: Ask | None = None,
    resume: bool = False,
    changed: bool = False,
    seed: int | None = None,
    max_trials: int | None = None,
    watchers: Sequence[Watcher] = (),
    virtual: bool = False,
    back_up: bool = True,
) -> Outcome:
    """Run a participant's next session. However it ends, each finished trial is on disk.

    Parameters
    ----------
    paradigm, rig
        Loaded, or by a built-in name or a path.
    participant
        An ID of letters and digits.
    study
        The folder that holds the sessions.
    session
        Its number. By default, the next one due.
    eye
        The eye to track: `left`, `right` or `both`. By default, the rig's.
    details
        The participant's, by name, as far as the paradigm declares any. Later sessions need none.
    ask
        Called with the name and the question of each detail that is still missing, to give its value.
    resume
        Go on with the participant's unfinished session.
    changed
        Allow another paradigm, rig or picture than the study's last session had.
    seed
        For the order of trials and all draws. By default a random one, which is stored.
    max_trials
        Stop when the session has this many valid trials.
    watchers
        They follow the run, and decide nothing.
    virtual
        On a rig without a display, run as fast as the computer can.
    back_up
        Make the rig's backup afterwards.

    Returns
    -------
    The session's `.path`, its numbers of `.valid` and `.failed` attempts, whether it is `.finished`, and the paradigm's
    `.mistakes`.

    Examples
    --------
    >>> run_session("antisaccade", "headless", "07", "pilot", max_trials=1, virtual=True).valid
    1
    """
    paradigm = paradigm if isinstance(paradigm, Paradigm) else load_paradigm(paradigm)
    rig, participant = rig if isinstance(rig, Rig) else load_rig(rig), str(participant)
    if rig.template:
        raise UserError(f"The rig {rig.name} is a template. Make your own, with its measured screen: `oculab rig new`.")
    begun = unfinished_session(Path(study), participant, session) if resume else None
    meta = layout.read_meta(begun) if begun else None
    if meta and not eye:
        eye = "both" if has_two_eyes(meta) else meta["eye"]
    rig = tracking(rig, paradigm, eye)
    if begun and meta:
        rig = with_defaults(rig, defaults_of(meta))
        paradigm = paradigm_to_resume(begun, meta, paradigm, rig)
    screen = screen_for(paradigm, rig)
    walked = walk_through(paradigm, screen, resumed=resume, in_lab=rig.is_lab)
    setup = Setup(paradigm, rig, file_checksums(paradigm, walked.files))
    require_display(rig)
    if begun and meta:
        refuse_changes(begun, meta, setup, seed)
    elif not changed:
        refuse_drift(Path(study), setup)
    playlist = walked.playlist
    if rig.display != "none":
        require_whole_videos(playlist.media_files, Path(study))
    stock_store(playlist.media_files, Path(study))
    if paradigm.is_continuous and not virtual:
        stock_pictures(walked.large_pictures, Path(study))
    ask = ask if source_of(rig) in REAL_SOURCES else making_up(participant, seed)
    known = details_of(paradigm, Path(study), participant, details or {}, ask, begun)
    path = begun or new_session(Path(study), setup, screen, participant, session, seed, known)
    try:
        return carry_on(path, paradigm, rig, screen, max_trials, watchers, virtual=virtual, plays=playlist.is_heard)
    except HardwareError:
        # The rig would not open, so nothing has happened, and a mended rig must be able to start afresh.
        if not resume and not layout.run_folders(path):
            shutil.rmtree(path)
        raise
    finally:
        if back_up and rig.backup and layout.run_folders(path):
            for trouble in (line for well, line in aftercare(path, rig, report=False) if not well):
                warnings.warn(trouble, stacklevel=2)


def carry_on(
    path: Path,
    paradigm: Paradigm,
    rig: Rig,
    screen: Screen,
    max_trials: int | None,
    watchers: Sequence[Watcher] = (),
    *,
    virtual: bool,
    plays: bool = False,
) -> Outcome:
    """One unbroken run of a session that exists."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path / ".lock", timeout=0))
        except Timeout:
            raise UserError(f"{path} is being run right now, by another process.") from None
        # After a generator's matrix product, idle BLAS threads would spin on every core, well into the trial.
        stack.enter_context(threadpool_limits(1))
        meta = layout.read_meta(path)
        who = Identity(*(meta[name] for name in Identity._fields))
        attempts = attempts_so_far(path, meta)
        schedule = Schedule(paradigm, [Block(**unpacked(block)) for block in layout.read_json(path / layout.PLAN)], who)
        observer = make_observer(paradigm, who) if source_of(rig) == "simulated" else None
        latest, last = 0.0, {}
        for attempt in attempts:
            schedule.settle(attempt)
            latest = max(latest, attempt.get("end_onset") or 0)
            if observer and "observer" in attempt["engine"]:
                observer.memory = attempt["engine"]["observer"]
            last = attempt["engine"] if "upkeep" in attempt["engine"] else last
        clock = _clock(meta["created"], latest, virtual=virtual and rig.display == "none")
        if observer:
            observer.wake(make_camera(paradigm, who, clock.now(), both=rig.tracker.eye == "both"))
            if last:
                observer.camera.restore(Memento(**unpacked(last["eye"])))
        devices = stack.enter_context(open_devices(rig, screen, clock, observer, paradigm, path, plays))
        writer = RunWriter(path, durable=not virtual)
        stack.callback(writer.close)
        stack.callback(devices.tracker.close)
        register(path)
        began = {
            "time": clock.now(),
            "max_trials": max_trials,
            "date": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": versions(),
            "session_created": meta["created"],
        }
        writer.log("run", **began, display=devices.display.describe(), deadline_factor=devices.timing.patience)
        writer.log("tracker", **{"name": rig.tracker.kind, **devices.tracker.open(writer.folder, writer.log)})
        loop = FrameLoop(devices.display, devices.tracker, [*devices.watchers, *watchers])
        for watcher in loop.watchers:
            watcher.opened(path, writer.log)
        standing = Standing(**unpacked(last.get("upkeep", {}))) if devices.tracker.keeps_calibration else Standing()
        flow = Flow(schedule, loop, writer, devices.timing, standing, observer, devices.scanner)
        stack.enter_context(short_collections())
        flow.run(max_trials)
    dropped = tuple(schedule.dropped.values())
    return Outcome(path, schedule.valid, schedule.failed, schedule.finished, flow.mistakes, dropped)


def _clock(created: str, latest: float, *, virtual: bool) -> Clock:
    """A session's times count from its creation, and never run back from one run to the next."""
    if virtual:
        return VirtualClock(latest + SIMULATED_BREAK if latest else 0.0)
    elapsed = (datetime.now(UTC) - datetime.fromisoformat(created)).total_seconds() * 1000
    return Clock(max(elapsed, latest + SHORTEST_BREAK if latest else 0.0))
