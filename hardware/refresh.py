"""Measures a display whose swap should wait for the refresh."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .colour import Colour
from .display import Display
from .scene import Scene

GREY = Scene(Colour(0.2, 0.2, 0.2))
TOLERANCE = 0.01
WARM_UP = 20  # swaps; a driver takes the first few without waiting
LATE = 5 * (1.25, 1.75)  # intervals; without sync, no cost of a swap can put both on a beat


class Refresh(NamedTuple):
    """The ms between swaps: of those made at once, and of those held back for over an interval."""

    intervals: np.ndarray
    after_late: np.ndarray

    @property
    def period(self) -> float:
        typical = np.percentile(self.intervals, 50, method="nearest")
        return float(self.intervals[abs(self.intervals - typical) <= typical / 4].mean())

    @property
    def missed(self) -> int:
        return int((self.intervals > 1.5 * self.period).sum())

    @property
    def jitter(self) -> float:
        return float(self.intervals[self.intervals <= 1.5 * self.period].std())

    def sync_fault(self) -> str | None:
        """A steady rate proves nothing: so has a slow driver. Only a real refresh keeps its beat after a late swap."""
        low, high = np.percentile(self.intervals, [25, 75])
        beats = self.after_late / (period := max(self.period, 1e-6))
        if period < 0.5 or high - low > max(period / 10, 1):
            seen = f"they come every {low:.1f} to {high:.1f} ms"
        elif np.percentile(abs(beats - beats.round()), 70) > 0.15:
            seen = "a late one does not wait for the next refresh"
        else:
            return None
        return (
            f"Swaps are not synchronised to the refresh: {seen}. In the graphics driver, turn vertical sync on, "
            "and turn off adaptive sync, G-Sync, FreeSync and triple buffering. A virtual or remote screen has no "
            "refresh: rehearse there with `--rig eyelink-double`."
        )

    def rate_fault(self, wanted: float) -> str | None:
        if abs(self.period * wanted / 1000 - 1) <= TOLERANCE:
            return None
        return (
            f"The screen refreshes at {1000 / self.period:.1f} Hz, but the rig says {wanted:g} Hz. "
            "Change the display's setting, or the rig file."
        )


def measure_refresh(display: Display, count: int) -> Refresh:
    intervals = _swaps(display, np.zeros(WARM_UP + count))[WARM_UP:]
    return Refresh(intervals, _swaps(display, np.multiply(LATE, np.median(intervals))))


def misses_by_margin(display: Display, margins: Iterable[float], count: int) -> dict[float, int]:
    """How many of `count` swaps miss their refresh when they are made this many ms before it."""
    period = display.period
    return {margin: int((_swaps(display, count * [period - margin]) > 1.5 * period).sum()) for margin in margins}


def draw_time(display: Display, scenes: list[Scene]) -> np.ndarray:
    """The ms until the GPU has finished each scene, once its stimuli have been built."""
    display.prepare(scenes[:1])
    times = []
    for scene in scenes:
        began = display.clock.now()
        display.draw(scene)
        times.append(display.clock.now() - began)
        display.swap()
    return np.array(times)


def _swaps(display: Display, delays: Iterable[float]) -> np.ndarray:
    """The intervals of swaps that are made these many ms after the refresh before."""
    display.draw(GREY)
    times = [display.swap()]
    for delay in delays:
        display.draw(GREY)
        display.clock.wait_until(times[-1] - display.screen.display_lag + delay)
        times.append(display.swap())
    return np.diff(times)
