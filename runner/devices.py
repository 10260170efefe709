"""Opens what a rig describes."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ..hardware.clock import Clock
from ..hardware.display import Display
from ..hardware.errors import HardwareError
from ..hardware.mouse_eye import MouseEye
from ..hardware.rig import Rig, Screen
from ..hardware.tracker import GazeSource, SimulatedTracker, Tracker
from .engine.trial import Trial
from .engine.ways import Timing
from .language.paradigm import Paradigm
from .language.scope import stream
from .observers import Observer
from .pilot import PATIENCE, Pilot
from .watcher import Watcher


@dataclass
class Devices:
    display: Display
    tracker: Tracker
    watchers: list[Watcher]
    timing: Timing


def source_of(rig: Rig) -> str:
    """Where a session's data come from. Only `eyelink` and `no-tracker` are real participants."""
    if rig.is_lab:
        return "eyelink" if rig.tracker.kind == "eyelink" else "no-tracker"
    by_hand = rig.tracker.kind in ("mouse", "none") and rig.display != "none"
    return "mouse" if by_hand else "simulated"


def has_desktop() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


def require_display(rig: Rig) -> None:
    if rig.display != "none" and not has_desktop():
        raise HardwareError(
            f"The rig {rig.name} opens a window, but there is no display. Try `--rig headless`."
        )


def open_display(rig: Rig, screen: Screen, clock: Clock) -> Display:
    if rig.display == "none":
        return Display(screen, clock)
    try:
        from ..hardware.window import FullScreen, Window

        return (FullScreen if rig.display == "fullscreen" else Window)(screen, clock)
    except HardwareError:
        raise
    except Exception as error:  # Pyglet has a different error for each platform and missing library.
        hint = (
            " On Debian or Ubuntu, install libglu1-mesa and libgl1-mesa-dri."
            if sys.platform == "linux"
            else ""
        )
        raise HardwareError(f"No window could be opened: {error}.{hint}") from error


@contextmanager
def open_devices(
    rig: Rig, screen: Screen, clock: Clock, observer: Observer | None, paradigm: Paradigm | None = None
) -> Iterator[Devices]:
    with ExitStack() as stack:
        display = open_display(rig, screen, clock)
        stack.callback(display.close)
        watchers: list[Watcher] = []
        gaze: GazeSource | None = None
        if observer:
            gaze = observer.wake(clock.now())
            watchers.append(observer)
        if rig.tracker.kind == "mouse":
            gaze = MouseEye(stream("mouse"), clock.now())
            watchers.append(Pilot(gaze, display))
        elif rig.display != "none":
            watchers.append(_PointerWhenNeeded(display))
        for watcher in watchers:
            stack.callback(watcher.close)
        patience = PATIENCE if rig.tracker.kind == "mouse" else 1.0
        rate = rig.tracker.rate if rig.tracker.kind.startswith("eyelink") else 1000.0
        timing = Timing(display.period, rate, patience, screen.brightest)
        yield Devices(display, _open_tracker(rig, display, gaze), watchers, timing)


def _open_tracker(rig: Rig, display: Display, gaze: GazeSource | None) -> Tracker:
    if rig.tracker.kind.startswith("eyelink"):
        from ..hardware.eyelink import open_eyelink

        if recording := rig.tracker.double and rig.tracker.double.recording:
            from .recorded_gaze import RecordedGaze

            gaze = RecordedGaze(recording, rig.tracker.eye, display.screen, display.clock.now())
        return open_eyelink(rig.tracker, display, gaze)
    return SimulatedTracker(gaze, display.clock) if gaze and rig.tracker.kind != "none" else Tracker()


class _PointerWhenNeeded(Watcher):
    """The mouse pointer would draw the eye, so it shows only in states that wait for a click."""

    def __init__(self, display: Display) -> None:
        self._display, self._visible = display, False
        display.show_pointer(False)

    def refreshed(self, trial: Trial, time: float, new_state: bool) -> None:
        if new_state and any(way.spec.click is not None for way in trial.visit.ways) != self._visible:
            self._visible = not self._visible
            self._display.show_pointer(self._visible)
