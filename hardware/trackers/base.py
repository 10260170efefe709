"""What the runner asks of an eye tracker."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import pi, sqrt
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..clock import Clock
from ..display.emulated import Input
from ..scene.shapes import Scene
from .calibration_target import TargetLook
from .checks import DriftCheck
from .samples import CHANNELS, PUPIL, TIME, TRACKER_TIME, Eyes, Sample, midway, reading
from .settings import Calibration, TrackerSettings


class Log(Protocol):
    def __call__(self, kind: str, **details: Any) -> None:
        """Store an event with the session, durably. Not for use inside a trial."""


class GazeSource(Protocol):
    """An eye that is not real: a simulated observer's, or the mouse."""

    def samples(self, until: float) -> list[Sample]:
        """The samples not yet given, up to this time: of one eye, or of two. The tracker picks the deciding gaze."""
        ...


class Backdrop(NamedTuple):
    """How calibrations and checks look."""

    scene: Scene
    target: TargetLook = TargetLook()


class HaltChoice(NamedTuple):
    """What the operator chose after halting a recording."""

    skip: bool
    """Otherwise what was halted comes again at once."""
    calibrated: bool
    """Whether the tracker was calibrated meanwhile, which is yet to be validated."""


class Tracker:
    """The base of all trackers, and the one of a rig that has none.

    Only `samples`, `presses` and `shown` are called inside a trial, and may not block.
    """

    keeps_calibration = False
    """Whether a resumed run can go on without a new calibration."""

    def open(self, folder: Path, log: Log) -> dict[str, Any]:
        """Begin a run whose files belong in `folder`, and describe the tracker for the session's log."""
        return {}

    def calibrate(self, calibration: Calibration, backdrop: Backdrop) -> complex | None:
        """Calibrate and validate until the result is accepted, logging every try. May raise OperatorQuit.

        Returns the offset that the validation found in the deciding gaze, in deg, or None if it has none to correct.
        """

    def check_drift(self, calibration: Calibration, backdrop: Backdrop) -> DriftCheck:
        """Measure and log the offset at one target. May raise OperatorRequest."""
        return DriftCheck(accepted=True)

    def start_trial(self, attempt: int, status: str) -> None:
        """Start recording. Samples from before this call are never handed out."""

    def continue_with(self, attempt: int, status: str) -> None:
        """Begin a further attempt in the recording under way. No sample is lost."""

    def samples(self) -> list[Sample]:
        """Every sample that has arrived since the last call, oldest first. May raise LinkLost or Halted."""
        return []

    def presses(self) -> list[Input]:
        """The presses of the tracker's own response buttons since the last call."""
        return []

    def await_choice(self, backdrop: Backdrop) -> HaltChoice:
        """After Halted, wait for the operator's choice. May raise OperatorQuit."""
        raise NotImplementedError

    def shown(self, state: str, scene: Scene, time: float) -> None:
        """The refresh at `time` showed a new state or a changed scene."""

    def mark(self, time: float, text: str) -> None:
        """Something else happened in the attempt at `time`, such as a word's onset."""

    def confirm_trial(self) -> None:
        """Raise LinkLost if the tracker fell silent before the attempt ended, which then cannot count."""

    def end_trial(self, row: Mapping[str, Any], scenes: Sequence[Scene]) -> None:
        self.stop_recording()
        self.label_trial(row, scenes)

    def label_trial(self, row: Mapping[str, Any], scenes: Sequence[Scene]) -> None:
        """An attempt has ended. `row` is its row of `.trials`, and `scenes` the first one of each state."""

    def stop_recording(self) -> None:
        """It never raises: what is complete must not be lost to a fault that the next request will find anyway."""

    def close(self) -> None:
        """End the run and bring the tracker's own file into the run's folder. Also called after errors."""


@lru_cache(maxsize=4096)
def pupil_diameter(area: float) -> float:
    """In an EyeLink's units, from its units of area."""
    return round(256 * sqrt(area / pi), 0)


def _with_diameter(values: tuple[float, ...], place: int) -> tuple[float, ...]:
    changed = list(values)
    changed[place] = pupil_diameter(values[place])
    return tuple(changed)


class Relay(Tracker):
    """Hands on a source's 1000 Hz at the rig's rate and in its pupil measure, as late as an EyeLink's link would."""

    DELAY = 2.0

    def __init__(self, source: GazeSource, clock: Clock, settings: TrackerSettings, eyes: Eyes) -> None:
        self._source, self._clock, self._settings, self._eyes = source, clock, settings, eyes
        self._step = 1000 / settings.rate
        self._last: Sample | None = None

    def start_trial(self, attempt: int, status: str) -> None:
        self.samples()

    def samples(self) -> list[Sample]:
        samples = self._source.samples(self._clock.now() - self.DELAY)
        if not samples:
            return samples
        if self._step > 1:
            samples = [sample for sample in samples if sample[TIME] % self._step == 0]
        if self._eyes.are_two:
            samples = [self._of_two_eyes(sample) for sample in samples]
        elif self._settings.pupil == "diameter":
            place = CHANNELS.index("pupil")
            samples = [_with_diameter(sample, place) for sample in samples]
        return self._doubled(samples) if self._step < 1 else samples

    def _of_two_eyes(self, sample: Sample) -> Sample:
        readings = [reading(sample, side) for side in self._eyes.sides]
        if self._settings.pupil == "diameter":
            readings = [_with_diameter(each, PUPIL) for each in readings]
        return self._eyes.sample(sample[TIME], sample[TRACKER_TIME], readings)

    def _doubled(self, samples: list[Sample]) -> list[Sample]:
        """A source has next to nothing above 200 Hz, so the samples between its own lie on a line."""
        doubled: list[Sample] = []
        last = self._last
        for sample in samples:
            if last and last[TIME] == sample[TIME] - 1:
                doubled.append(midway(last, sample))
            doubled.append(sample)
            last = sample
        self._last = last
        return doubled
