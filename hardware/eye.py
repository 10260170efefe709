"""A simulated eye as a video tracker sees it at 1 kHz: saccades, pursuit, drift, microsaccades, blinks, noise."""

import heapq
from cmath import rect
from collections.abc import Callable, Iterator
from itertools import count
from math import ceil, inf, nan, sqrt, tau

import numpy as np
from numpy.typing import ArrayLike

from .tracker import Sample

NOISE = 0.012  # deg, the SD on each axis
DRIFT_STEP = 0.002  # deg per ms, of a random walk that is pulled back with DRIFT_MEMORY
DRIFT_MEMORY = 0.999
MICROSACCADE_INTERVAL = 900.0  # ms, on average
PUPIL = 1200.0
_LID_CLOSING = [-8j * (step / 30) ** 2 for step in range(1, 31)]  # The lid drags the pupil's image down.
_LONGEST_BACKLOG = 10_000  # ms; like a tracker's queue, it forgets what nobody read


def saccade_duration(amplitude: float) -> float:
    """The main sequence: 15 ms and 40 deg/s at 0.4 deg, 39 ms and 310 deg/s at 8 deg."""
    return 8 + 11 * sqrt(amplitude)


class Eye:
    """Its owner plans movements for times ahead, and reading samples carries them out."""

    def __init__(self, rng: np.random.Generator, time: float) -> None:
        self.time = float(ceil(time))
        """The time of the next sample."""
        self.position = 0j
        """Where the eye points, without drift and noise."""
        self._anchor = self._drift = 0j
        self._order = count()
        self._agenda: list[tuple[float, int, Callable[[], object]]] = []
        self._saccade: list[complex] = []  # These three hold one entry a ms, the next one last.
        self._pursuit: list[complex] = []
        self._lid: list[complex | None] = []
        self.reseed(rng)

    def reseed(self, rng: np.random.Generator) -> None:
        self._rng, self._jitter = rng, _jitter(rng)
        self._next_microsaccade = self.time + rng.exponential(MICROSACCADE_INTERVAL)

    @property
    def busy(self) -> bool:
        """Whether it is in a saccade or a blink."""
        return bool(self._saccade or self._lid)

    def at(self, time: float, action: Callable[[], object]) -> None:
        """Call `action` when the eye reaches this time, for what depends on where it is by then."""
        heapq.heappush(self._agenda, (time, next(self._order), action))

    def saccade(self, time: float, to: complex | Callable[[], complex]) -> None:
        """Plan a saccade. A function gives its goal at the moment when it starts."""

        def start() -> None:
            if self._saccade:
                self.at(self.time + len(self._saccade), start)
            else:
                self._anchor = to() if callable(to) else to
                self._jump(self._anchor - self.position)

        self.at(time, start)

    def pursue(self, time: float, velocity: ArrayLike) -> None:
        """From `time`, move smoothly at these velocities: deg/s as x + iy, one a ms. Saccades add to it."""
        steps = (np.asarray(velocity, dtype=complex)[::-1] / 1000).tolist()
        self.at(time, lambda: setattr(self, "_pursuit", steps))

    def blink(self, time: float, duration: float = 120.0) -> None:
        """Plan a blink. The lid takes 30 ms to close, and the pupil is then lost for `duration`."""
        lid = [*_LID_CLOSING, *[None] * round(duration), *reversed(_LID_CLOSING)]
        self.at(time, lambda: setattr(self, "_lid", self._lid or lid))

    def cancel(self) -> None:
        """Drop whatever has not begun."""
        self._agenda.clear()

    def samples(self, until: float) -> list[Sample]:
        samples: list[Sample] = []
        self.time = max(self.time, float(ceil(until - _LONGEST_BACKLOG)))
        agenda, drift = self._agenda, self._drift
        while (time := self.time) <= until:
            while agenda and agenda[0][0] <= time:
                heapq.heappop(agenda)[2]()
            if time >= self._next_microsaccade:
                self._microsaccade()
            step, noise = next(self._jitter)
            drift = drift * DRIFT_MEMORY + step
            lid = self._lid.pop() if self._lid else 0j
            if lid is None:
                samples.append((time, nan, nan, nan, time))
            else:
                gaze = self.position + drift + noise + lid
                samples.append((time, gaze.real, gaze.imag, PUPIL, time))
            if self._saccade:
                self.position += self._saccade.pop()
            if self._pursuit:
                self.position += (step := self._pursuit.pop())
                self._anchor += step
            self.time = time + 1
        self._drift = drift
        return samples

    def _jump(self, vector: complex) -> None:
        steps = round(saccade_duration(abs(vector)))
        covered = [(step / steps) ** 2 * (3 - 2 * step / steps) for step in range(steps + 1)]
        self._saccade = [vector * (after - before) for before, after in zip(covered, covered[1:])]  # noqa: RUF007
        self._next_microsaccade = max(self._next_microsaccade, self.time + steps + 150)

    def _microsaccade(self) -> None:
        self._next_microsaccade = self.time + self._rng.exponential(MICROSACCADE_INTERVAL)
        free_until = self._agenda[0][0] if self._agenda else inf
        if not (self.busy or self._pursuit) and free_until > self.time + 100:
            # Out and back in turn, so that they do not add up to a walk away from the fixated point.
            away = rect(self._rng.uniform(0.15, 0.45), self._rng.uniform(0, tau))
            self._jump(self._anchor - self.position if abs(self._anchor - self.position) > 0.1 else away)


def _jitter(rng: np.random.Generator) -> Iterator[tuple[complex, complex]]:
    """Endless drift steps and noise. A tracker's filter makes neighbouring samples' noise alike."""
    while True:
        steps, white = rng.standard_normal((2, 257, 2)).view(complex)[..., 0]
        yield from zip((DRIFT_STEP * steps).tolist(), (NOISE / sqrt(2) * (white[1:] + white[:-1])).tolist())
