"""The PsychoPy window. Importing this module imports PsychoPy, which takes seconds."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyglet
from psychopy import logging, visual

from .clock import Clock
from .colour import Colour, to_levels
from .display import Display, Input
from .errors import HardwareError
from .rig import Screen
from .scene import Scene
from .sprites import Sprite, make_sprite
from .window_input import WindowInput

REFRESH_TOLERANCE = 0.01


class Window(Display):
    """A desktop window, whose refresh is emulated."""

    FULLSCREEN = False

    def __init__(self, screen: Screen, clock: Clock) -> None:
        logging.console.setLevel(logging.ERROR)
        super().__init__(screen if self.FULLSCREEN else _fitted(screen), clock)
        self.psychopy = visual.Window(
            self.screen.resolution,
            screen=screen.number,
            fullscr=self.FULLSCREEN,
            waitBlanking=self.FULLSCREEN,
            units="pix",
            title="Oculab",
            allowGUI=not self.FULLSCREEN,
            checkTiming=False,
            autoLog=False,
        )
        self.psychopy.winHandle.set_vsync(self.FULLSCREEN)
        self._input = WindowInput(self.psychopy.winHandle, self.projection, clock, precise=self.FULLSCREEN)
        self._sprites: dict[tuple[str, type], Sprite] = {}
        self._background: Colour | None = None
        self._drawn: list[Sprite] = []
        self._showing: list[Sprite] = []

    def describe(self) -> dict[str, Any]:
        graphics = pyglet.gl.gl_info.get_renderer()
        return super().describe() | {"keyboard": self._input.keyboard, "graphics": graphics}

    def prepare(self, scenes: Iterable[Scene]) -> None:
        for scene in scenes:
            self.draw(scene)
        self._showing = []

    def draw(self, scene: Scene) -> None:
        if scene.background != self._background:
            self._background = scene.background
            self.psychopy.setColor(to_levels(scene.background, self.screen).tolist(), "rgb255", log=False)
        self.psychopy.clearBuffer()
        self._drawn = []
        for item in scene.items:
            if not item.opacity:
                continue
            # One sprite a name, used again in every trial: memory stays flat however long the session.
            key = item.name, type(item.shape)
            if key not in self._sprites:
                self._sprites[key] = make_sprite(item.shape, self.psychopy, self.screen, self.projection)
            self._sprites[key].draw(item)
            self._drawn.append(self._sprites[key])
        pyglet.gl.glFinish()

    def swap(self) -> float:
        self.psychopy.flip(clearBuffer=False)
        pyglet.gl.glFinish()
        time = self._await_refresh()
        for sprite in self._drawn:
            if sprite not in self._showing:
                sprite.appeared()
        self._showing = self._drawn
        return time

    def inputs(self) -> list[Input]:
        return self._input.take()

    def show_pointer(self, visible: bool) -> None:
        self.psychopy.mouseVisible = visible

    def close(self) -> None:
        self.psychopy.close()

    def _await_refresh(self) -> float:
        return super().swap()

    def _wait_for_blank(self) -> None:
        # A window's events are stamped when they are fetched, so keep fetching.
        while self.clock.step_toward(self._last_blank):
            self._input.fetch()


class FullScreen(Window):
    """A lab's screen. It refuses to open unless size, sync and refresh rate are what the rig says."""

    FULLSCREEN = True

    def __init__(self, screen: Screen, clock: Clock) -> None:
        screens = _screens()
        if screen.number >= len(screens):
            raise HardwareError(
                f"The rig names screen {screen.number}, but there are only {len(screens)} (from 0)."
            )
        super().__init__(screen, clock)
        self.intervals = np.diff([self.swap() for _ in range(90)][20:])
        try:
            self._verify()
        except HardwareError:
            self.close()
            raise
        typical = np.median(self.intervals)
        self.period = float(self.intervals[abs(self.intervals - typical) < typical / 4].mean())

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"sync": "real", "jitter": float(self.intervals.std())}

    def _await_refresh(self) -> float:
        self._last_blank = self.clock.now()
        return self._last_blank + self.screen.display_lag

    def _verify(self) -> None:
        wanted = self.screen.resolution
        for found in (self.psychopy.frameBufferSize, self.psychopy.clientSize):
            if tuple(found) != wanted:
                raise HardwareError(
                    f"The screen is {found[0]} x {found[1]} pixels, but the rig says {wanted[0]} x {wanted[1]}. "
                    "Set that resolution, with the operating system's scaling at 100%."
                )
        low, typical, high = np.percentile(self.intervals, [25, 50, 75])
        if typical < self.period / 3 or high - low > typical / 10:
            raise HardwareError(
                f"Swaps are not synchronised to the refresh: they come every {low:.1f} to {high:.1f} ms. "
                "Turn on vertical sync in the graphics driver, and turn off the desktop's compositor."
            )
        if abs(typical / self.period - 1) > REFRESH_TOLERANCE:
            raise HardwareError(
                f"The screen refreshes at {1000 / typical:.1f} Hz, but the rig says {self.screen.refresh:g} Hz. "
                "Change the display's setting, or the rig file."
            )


def _screens() -> list[Any]:
    return pyglet.canvas.get_display().get_screens()


def _fitted(screen: Screen) -> Screen:
    """The same degrees in fewer pixels, where the desktop is too small for the real number."""
    desktop, (columns, rows) = _screens()[0], screen.resolution
    if columns <= desktop.width and rows <= desktop.height:
        return screen
    pixels_per_cm = 0.9 * min(desktop.width / screen.width, desktop.height / screen.height)
    resolution = round(screen.width * pixels_per_cm), round(screen.height * pixels_per_cm)
    return screen.model_copy(update={"resolution": resolution})
