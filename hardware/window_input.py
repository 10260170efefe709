"""Keys and mouse events from a PsychoPy window, on the session's clock and in degrees."""

from typing import Any

import pyglet

from .clock import Clock
from .display import Input
from .errors import HardwareError
from .geometry import Projection

_BUTTONS = {1: "left", 2: "middle", 4: "right"}


class WindowInput:
    """With `precise`, keys come from Psychtoolbox, which stamps them also while the loop waits in a swap."""

    def __init__(self, window: Any, projection: Projection, clock: Clock, *, precise: bool) -> None:
        self._window, self._projection, self._clock = window, projection, clock
        self._events: list[Input] = []
        self._keys = _psychtoolbox_keyboard() if precise else None
        self.keyboard = "psychtoolbox" if precise else "window events"
        window.push_handlers(self)

    def fetch(self) -> None:
        self._window.dispatch_events()

    def take(self) -> list[Input]:
        self.fetch()
        if self._keys:
            for press in self._keys.getKeys(waitRelease=False):
                age = 1000 * (self._keys.clock.getTime() - press.rt)
                self._events.append(Input(self._clock.now() - age, "key", str(press.name)))
        events, self._events = self._events, []
        return sorted(events, key=lambda event: event.time)

    # Pyglet calls the handlers below. True keeps an event from PsychoPy, whose own buffers would only grow.

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if not self._keys:
            name = pyglet.window.key.symbol_string(symbol).lower().lstrip("_")
            self._events.append(Input(self._clock.now(), "key", name))
        return True

    def on_text(self, text: str) -> bool:
        return True

    def on_close(self) -> bool:
        self._events.append(Input(self._clock.now(), "key", "escape"))
        return True

    def on_mouse_motion(self, x: float, y: float, *_: Any) -> bool:
        return self._mouse("move", "", x, y)

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> bool:
        return self._mouse("click", _BUTTONS.get(button, "other"), x, y)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> bool:
        return self._mouse("release", _BUTTONS.get(button, "other"), x, y)

    def _mouse(self, kind: str, button: str, x: float, y: float) -> bool:
        centre = complex(self._projection.columns, self._projection.rows) / 2
        point = self._projection.to_degrees(complex(x, y) - centre)
        self._events.append(Input(self._clock.now(), kind, button, point.real, point.imag))
        return True


def _psychtoolbox_keyboard() -> Any:
    from psychopy.hardware.keyboard import Keyboard

    keyboard = Keyboard(backend="ptb")
    # PsychoPy falls back to window events with only a log line, and response times would be a refresh off.
    if keyboard.getBackend() != "ptb":
        raise HardwareError(
            "The Psychtoolbox keyboard is not available, so key presses cannot be timed. On Linux, install "
            "libusb-1.0-0 and libportaudio2; on macOS, allow input monitoring for the terminal."
        )
    return keyboard
