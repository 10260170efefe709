"""One stay in a state, and its results."""

from dataclasses import dataclass, field

from ...hardware.scene import Item, Scene
from ..language.states import State
from .gaze import Saccade
from .ways import Way


@dataclass
class Visit:
    name: str
    state: State | None
    """None for the empty screen that ends the trial."""
    ways: list[Way] = field(default_factory=list)
    watching: list[Way] = field(default_factory=list)
    """The ways that judge its samples."""
    closed: bool = False
    """Whether the trial has failed or been overruled since, so that nothing more counts in it."""
    first_scene: Scene | None = None
    areas: list[Item] = field(default_factory=list)
    start: float | None = None
    """None until a refresh has shown it."""
    duration: float | None = None
    taken: Way | None = None
    failure_before: str | None = None
    end: float | None = None
    detected_at: float | None = None
    key: str | None = None
    clicked: str | None = None
    gaze: complex | None = None
    mouse: complex | None = None
    mouse_moved: bool = False
    saccade: Saccade | None = None

    @property
    def _timed_out(self) -> bool:
        awaits_response = any(not (way.spec.by_time or way.spec.fail) for way in self.ways)
        return awaits_response and self.taken is not None and self.taken.spec.by_time

    def result(self, name: str) -> object:
        """The value of `STATE.name` in an expression."""
        if name in ("origin", "landing", "amplitude", "peak_speed", "first_latency", "first_landing"):
            return getattr(self.saccade, name, None)
        if name in ("latency", "detected"):
            moment = self.end if name == "latency" else self.detected_at
            return None if moment is None or self.start is None or self._timed_out else moment - self.start
        return name == "reached" or getattr(self, name)
