"""How late the frame loop dares to wait for gaze."""

from collections import defaultdict, deque


class Latch:
    """The margin before a refresh: the time to draw, as measured, and an allowance for the swap."""

    BACK_OFF, RECOVERY = 0.4, 0.002  # ms added after a miss, and taken off again at each refresh

    def __init__(self, least: float, period: float) -> None:
        self._least, self._most = least, period / 2
        self._allowance = least
        self._draws: dict[str | None, deque[float]] = defaultdict(lambda: deque([0.0], maxlen=8))

    def margin(self, state: str) -> float:
        """What gaze made this state draw before is the best guide, and until then any drawing."""
        draws = self._draws[state if len(self._draws[state]) > 2 else None]
        # The second slowest: one hiccup should not cost the next eight refreshes.
        return sorted(draws)[-2:][0] + self._allowance

    def drew(self, duration: float, late_in: str | None = None) -> None:
        self._draws[late_in].append(duration)

    def swapped(self, *, missed: bool) -> None:
        changed = self._allowance + (self.BACK_OFF if missed else -self.RECOVERY)
        self._allowance = max(self._least, min(changed, self._most))
