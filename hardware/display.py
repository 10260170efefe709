"""A display without a window, paced by an emulated refresh. A real window builds on it."""

from collections.abc import Iterable
from math import ceil, nan
from typing import Any, NamedTuple

from .clock import Clock
from .geometry import Projection
from .rig import Screen
from .scene import Scene


class Input(NamedTuple):
    """A key press or a mouse event: `kind` is key, click, release or move. Positions are degrees."""

    time: float
    kind: str
    key: str = ""
    """The key's name, or the mouse button: left, middle, right."""
    x: float = nan
    y: float = nan


class Display:
    """All times that go in or come out are those at which light changes, so they include the rig's lag."""

    def __init__(self, screen: Screen, clock: Clock) -> None:
        self.screen, self.clock, self.projection = screen, clock, Projection(screen)
        self.period = 1000 / screen.refresh
        self._last_blank = clock.now()

    def describe(self) -> dict[str, Any]:
        """What a session records about its display."""
        return {"sync": "emulated", "refresh": 1000 / self.period, "resolution": self.screen.resolution}

    def next_refresh(self, work: float = 0.0) -> float:
        """The first refresh that can still be made, if `work` ms are needed before it."""
        return self._blank_after(self.clock.now() + work) + self.screen.display_lag

    def prepare(self, scenes: Iterable[Scene]) -> None:
        """Build and warm up whatever these scenes need. It is slow, so it belongs between trials."""

    def draw(self, scene: Scene) -> None:
        """Fill the back buffer, and return when the GPU has finished."""

    def redraw(self, scene: Scene) -> None:
        """The same, when the back buffer still holds what `draw` put there."""
        self.draw(scene)

    def swap(self) -> float:
        """Show the back buffer, wait for the refresh, and return its time."""
        self._last_blank = self._blank_after(self.clock.now())
        self._wait_for_blank()
        return self._last_blank + self.screen.display_lag

    def inputs(self) -> list[Input]:
        """The key and mouse events since the last call."""
        return []

    def show_pointer(self, visible: bool) -> None:
        """Show or hide the mouse pointer."""

    def close(self) -> None:
        """Give the screen back."""

    def _blank_after(self, moment: float) -> float:
        return self._last_blank + self.period * max(1, ceil((moment - self._last_blank) / self.period - 1e-9))

    def _wait_for_blank(self) -> None:
        self.clock.wait_until(self._last_blank)
