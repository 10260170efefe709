"""The session's clock, in ms: real, or virtual for simulation."""

import sys
import time

# ms before a moment from which a sleep might wake too late. On Windows the shortest can take a whole ms.
SPIN = 2.0 if sys.platform == "win32" else 1.0


class Clock:
    def __init__(self, start: float = 0.0) -> None:
        self._origin = time.perf_counter() * 1000 - start

    def now(self) -> float:
        return time.perf_counter() * 1000 - self._origin

    def step_toward(self, moment: float) -> bool:
        """Let a little time pass, and say whether `moment` is still ahead. Loops poll their devices between steps."""
        left = moment - self.now()
        if left > SPIN:
            time.sleep(0.0002)
        return left > 0

    def wait_until(self, moment: float) -> None:
        while self.step_toward(moment):
            pass


class VirtualClock(Clock):
    """Time passes only when something waits."""

    def __init__(self, start: float = 0.0) -> None:
        self._now = start

    def now(self) -> float:
        return self._now

    def step_toward(self, moment: float) -> bool:
        ahead = moment > self._now
        if ahead:
            self._now = moment
        return ahead
