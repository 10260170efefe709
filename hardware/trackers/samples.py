"""The channels of a tracker's samples. A session stores whichever are declared here, under these names."""

from collections.abc import Iterable, Iterator, Sequence
from math import nan
from operator import add, itemgetter
from typing import Literal, NamedTuple

# What is measured of one eye: its gaze in deg, and its pupil's size. All are NaN while it is lost.
MEASURES = ("x", "y", "pupil")
# Every sample begins with these: ms on the session's clock, the deciding gaze's measures, and the tracker's own time.
CHANNELS = ("time", *MEASURES, "tracker_time")
SIDES = ("left", "right")

# Plain tuples, because there are a thousand a second.
Sample = tuple[float, ...]
"""A value for each of `Eyes.channels`."""
Reading = tuple[float, ...]
"""A value for each of MEASURES."""
GazePoint = tuple[float, float, float]
"""Time, x and y: all that the engine is given of a sample."""

Tracked = Literal["left", "right", "both"]
Deciding = Literal["left", "right", "mean"]

TIME, TRACKER_TIME = CHANNELS.index("time"), CHANNELS.index("tracker_time")  # In a sample.
PUPIL = MEASURES.index("pupil")  # In a reading.
LOST: Reading = (nan,) * len(MEASURES)

_gaze_point = itemgetter(*(CHANNELS.index(name) for name in ("time", "x", "y")))
_DECIDING = slice(TIME + 1, TRACKER_TIME)
_OWN = {"left": slice(len(CHANNELS), -len(MEASURES)), "right": slice(-len(MEASURES), None)}


class Eyes(NamedTuple):
    """Which eyes are tracked, and whose gaze decides."""

    tracked: Tracked = "right"
    deciding: Deciding = "right"

    @classmethod
    def of(cls, tracked: Tracked, deciding: Deciding | None = None) -> "Eyes":
        """One eye alone always decides. Of two, the mean does, unless `deciding` names one."""
        return cls(tracked, (deciding or "mean") if tracked == "both" else tracked)

    @property
    def are_two(self) -> bool:
        return self.tracked == "both"

    @property
    def sides(self) -> tuple[str, ...]:
        return SIDES if self.are_two else (self.tracked,)

    @property
    def channels(self) -> tuple[str, ...]:
        own = [f"{side}_{measure}" for side in SIDES for measure in MEASURES] if self.are_two else []
        return (*CHANNELS, *own)

    @property
    def words(self) -> str:
        return "both eyes" if self.are_two else f"the {self.tracked} eye"

    def sample(self, time: float, stamp: float, readings: Sequence[Reading]) -> Sample:
        """`readings` has one for each of `sides`.

        The mean is lost whenever either eye is. Going on with the other eye would make gaze jump by half the distance
        between the two, and would let the lid's sweep over the lost one pass for a saccade, since no blink follows.
        """
        if not self.are_two:
            return (time, *readings[0], stamp)
        left, right = readings
        if self.deciding == "mean":
            return (time, *midway(left, right), stamp, *left, *right)
        return (time, *(left if self.deciding == "left" else right), stamp, *left, *right)

    def gaze(self, places: Sequence[complex | None]) -> complex | None:
        """The deciding gaze, from where each of `sides` looked."""
        used = [place for side, place in zip(self.sides, places) if self.deciding in (side, "mean")]
        seen = [place for place in used if place is not None]
        return sum(seen) / len(seen) if len(seen) == len(used) else None


def reading(sample: Sample, side: str) -> Reading:
    """One eye's part of a sample. A sample of one eye stands for either."""
    return sample[_DECIDING if len(sample) == len(CHANNELS) else _OWN[side]]


def gaze_points(samples: Iterable[Sample]) -> Iterator[GazePoint]:
    return map(_gaze_point, samples)


def midway(first: tuple[float, ...], second: tuple[float, ...]) -> tuple[float, ...]:
    return tuple([0.5 * total for total in map(add, first, second)])
