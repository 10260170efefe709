"""Keys and mouse events from a PsychoPy window, on the session's clock and in degrees."""

import sys
from typing import Any

from pyglet.window import key as symbols

from ..clock import Clock
from ..geometry import Projection
from . import keys
from .emulated import Input
from .keyboard import Keyboard

_BUTTONS = {1: "left", 2: "middle", 4: "right"}
# X11 names the number pad's keys as if Num Lock were off.
_PAD = ("insert", "end", "down", "page_down", "left", "begin", "right", "home", "up", "page_up")
_RENAMED = {f"num_{name}": f"num_{digit}" for digit, name in enumerate(_PAD)} | {"enter": "return"}
_EDITING = {
    symbols.MOTION_BACKSPACE: keys.BACKSPACE,
    symbols.MOTION_LEFT: keys.LEFT,
    symbols.MOTION_RIGHT: keys.RIGHT,
    symbols.MOTION_UP: keys.UP,
    symbols.MOTION_DOWN: keys.DOWN,
}


class WindowInput:
    """With a `keyboard`, keys come from there, with the time of the press. Otherwise they are stamped when fetched."""

    def __init__(self, window: Any, projection: Projection, clock: Clock, keyboard: Keyboard | None) -> None:
        self._window, self._projection, self._clock, self._keys = window, projection, clock, keyboard
        self._events: list[Input] = []
        self.keyboard = "psychtoolbox" if keyboard else "window events"
        window.push_handlers(self)
        if sys.platform == "linux":
            _let_dead_keys_work(window)

    def fetch(self) -> None:
        self._window.dispatch_events()

    def take(self) -> list[Input]:
        self.fetch()
        events, self._events = self._events, []
        if self._keys:
            events += self._keys.take()
        return sorted(events, key=lambda event: event.time)

    # Pyglet calls the handlers below. True keeps an event from PsychoPy, whose own buffers would only grow.

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if not self._keys:
            name: str = symbols.symbol_string(symbol).lower().lstrip("_")
            self._events.append(Input(self._clock.now(), "key", _RENAMED.get(name, name)))
        return True

    def on_text(self, text: str) -> bool:
        """The system has applied the layout, dead keys and any input method. No operator's key types anything."""
        typed = (keys.ENTER if each in "\r\n" else each for each in text)
        self._events += [Input(self._clock.now(), "text", each) for each in typed if each != "\t"]
        return True

    def on_text_motion(self, motion: int) -> bool:
        if motion in _EDITING:
            self._events.append(Input(self._clock.now(), "text", _EDITING[motion]))
        return True

    on_text_motion_select = on_text_motion  # With Shift held.

    def on_close(self) -> bool:
        self._events.append(Input(self._clock.now(), "key", keys.QUIT))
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


def _let_dead_keys_work(window: Any) -> None:
    """Pyglet ties X11's input method to its outer window, but gives the keys to the inner one under the mouse."""
    from pyglet.libs.x11 import xlib

    without_keys = window._default_event_mask & ~(xlib.KeyPressMask | xlib.KeyReleaseMask)
    xlib.XSelectInput(window._x_display, window._view, without_keys)
