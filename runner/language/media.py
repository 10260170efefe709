"""The stimuli that play a file: a sound, and a video with its moving areas."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator

from ...hardware.media.audio import Track
from ...hardware.media.video import Footage
from ...hardware.scene.frame import VideoFrame
from ...hardware.scene.outline import Box, InnerArea
from ...hardware.scene.shapes import Item
from ..errors import suggestion
from .expression import RESULT, Expression
from .fields import Angle, Name, Number, Template, Time, Words, given
from .kinds import Mistake
from .nodes import Scope
from .stimulus import LARGEST, Brush, Stimulus
from .vocabulary import STIMULUS_RESULTS

if TYPE_CHECKING:
    from ..materials.media_files import MediaFiles

MEDIA_FILES = "(media files)"  # A hidden value: what finds the attempt's files.
KeyFrames = Mapping[str, np.ndarray]
"""For each area, rows of time, left, top, right and bottom, in ms and the video's pixels. NaN hides it."""


class MediaFile(NamedTuple):
    """What a trial needs to know of a file."""

    file: Path
    stored_as: str
    duration: float
    footage: Footage | None


@dataclass
class Programme:
    """What one stimulus plays in one attempt."""

    name: str
    """That of its file, as the paradigm gives it."""
    media_file: MediaFile
    track: Track | None
    moments: dict[str, float]
    key_frames: KeyFrames
    _last: VideoFrame | None = None

    def frame_at(self, time: float) -> int:
        """The first frame stands before the start, and the last after the end."""
        return min(max(bisect_right(self.times, time) - 1, 0), len(self.times) - 2)

    def frame(self, number: int, width: float, height: float) -> VideoFrame:
        if (last := self._last) and (last.number, last.width, last.height) == (number, width, height):
            return last
        file, _, duration, footage = self.media_file
        assert footage
        areas = tuple(self._areas(self.times[number], width / footage.size[0], height / footage.size[1], footage.size))
        self._last = VideoFrame(width, height, file, number, footage.origin + self.times[number], duration, areas)
        return self._last

    @cached_property
    def times(self) -> list[float]:
        """When each frame begins, and then when the last ends."""
        return self.media_file.footage.times.tolist() if self.media_file.footage else []

    @cached_property
    def _keys(self) -> dict[str, tuple[list[float], list[list[float]]]]:
        return {name: (rows[:, 0].tolist(), rows[:, 1:].tolist()) for name, rows in self.key_frames.items()}

    def _areas(self, time: float, across: float, up: float, size: tuple[int, int]) -> Iterator[InnerArea]:
        """Each moves evenly from one key frame to the next. A key frame's time may be rounded to the ms."""
        for name, (times, boxes) in self._keys.items():
            if (key := bisect_right(times, time + 1) - 1) < 0 or time > times[-1] + 1:
                continue
            box = boxes[key]
            if key + 1 < len(times) and (following := boxes[key + 1])[0] == following[0]:
                share = max(time - times[key], 0) / (times[key + 1] - times[key])
                box = [side + share * (later - side) for side, later in zip(box, following)]
            left, top, right, bottom = box
            if left == left:
                middle = complex((left + right - size[0]) * across, (size[1] - top - bottom) * up) / 2
                yield InnerArea("region", name, name, Box((right - left) * across, (bottom - top) * up, middle), -1)


def _free_names(moments: dict[str, Expression]) -> dict[str, Expression]:
    if taken := moments.keys() & {*STIMULUS_RESULTS["video"], *STIMULUS_RESULTS["sound"], "at", "stop", "slip"}:
        raise ValueError(f"a moment cannot be called {min(taken)!r}, which has a meaning already")
    return moments


class Playable(Stimulus):
    has_picture: ClassVar[bool] = False

    file: Template
    """Its file, such as `sounds/{item}.wav`."""
    volume: Number = given(1)
    """From 0 to 1, as a share of the file's own amplitude."""
    moments: Annotated[dict[Name, Time], AfterValidator(_free_names)] = given({})
    """Named times in the file, such as `{word: word_onset}`. `NAME.word` is when that is played."""

    @property
    def single_as(self) -> str:
        return "A sound or a video"

    @property
    def prepared(self) -> list[Expression]:
        """What must be known before the trial."""
        return [self.file, self.volume, *self.moments.values()]

    @property
    def moment_names(self) -> list[str]:
        return ["start", *self.moments, "end", "stop"]

    @cached_property
    def is_known_beforehand(self) -> bool:
        """Whether it is certain before the trial that the states which show it will play it, or that they will not."""
        return all(each.rank < RESULT for each in (self.when, self.at) if each)

    def is_wanted(self, scope: Scope) -> bool:
        return bool(not self.when or self.when(scope)) and self.at(scope) is not None

    def may_play(self, scope: Scope) -> bool:
        return not self.is_known_beforehand or self.is_wanted(scope)

    def programme(self, scope: Scope, name: str) -> Programme:
        media_files: MediaFiles = scope[MEDIA_FILES]
        if isinstance(media_files, str):
            raise Mistake(f"the file of {name} is not read here")
        if name not in media_files.programmes:
            try:
                media_files.programmes[name] = self._programme(Brush.dry(scope, name))
            except Mistake as mistake:
                raise Mistake(str(mistake), mistake.trail or self.file.trail) from None
        return media_files.programmes[name]

    def _programme(self, brush: Brush) -> Programme:
        name, volume = self.file(brush.scope), brush.value(self.volume, 0, 1)
        file, stored_as, duration, footage = media_file = brush.scope[MEDIA_FILES].media_file(name, self.has_picture)
        moments = {}
        for moment, field in self.moments.items():
            if field(brush.scope) is not None:
                moments[moment] = brush.value(field)
                if not 0 <= moments[moment] <= duration:
                    where = f"{moments[moment]:.10g} ms, and {name} lasts {duration:.0f} ms"
                    where += ". Are ms given as seconds?" * (100 * duration < moments[moment] <= 1000 * duration)
                    raise Mistake(f"the moment {moment} is at {where}", field.trail)
        is_heard = not footage or (footage.has_sound and volume > 0)
        track = Track(file, stored_as, volume, footage.origin if footage else None) if is_heard else None
        return Programme(name, media_file, track, moments, self._key_frames(brush, media_file))

    def _key_frames(self, brush: Brush, media_file: MediaFile) -> KeyFrames:
        return {}


class Sound(Playable):
    """A sound file. It plays once, for as long as the states show it. See [Sound and video](media.md)."""

    type: Literal["sound"]

    def shapes(self, brush: Brush) -> Iterator[Item]:
        yield from ()


class Video(Playable):
    """A video file with its sound. Given both sides, it fits within them. See [Sound and video](media.md)."""

    changes_by_itself = has_picture = True

    type: Literal["video"]
    width: Angle
    """Its width."""
    height: Angle | None = None
    """Its greatest height."""
    areas: Template | None = None
    """A table of key frames for interest areas that move with it."""
    regions: Words = given([])
    """Those of the areas that ways out and expressions name."""

    @property
    def region_names(self) -> list[str]:
        return self.regions

    @property
    def prepared(self) -> list[Expression]:
        return [*super().prepared, *filter(None, [self.areas])]

    def shape(self, brush: Brush) -> VideoFrame:
        programme = self.programme(brush.scope, brush.name)
        footage = programme.media_file.footage
        assert footage
        width = min(brush.size(self.width), brush.size(self.height) / footage.proportion if self.height else LARGEST)
        return programme.frame(brush.scope[f"{brush.name}.frame"] or 0, width, width * footage.proportion)

    def _key_frames(self, brush: Brush, media_file: MediaFile) -> KeyFrames:
        name = self.areas(brush.scope) if self.areas else "its `areas`"
        try:
            found = brush.scope[MEDIA_FILES].key_frames(name, media_file) if self.areas else {}
        except Mistake as mistake:
            raise Mistake(str(mistake), self.areas.trail if self.areas else ()) from None
        for region in (region for region in self.regions if region not in found):
            advice = suggestion(region, found) or " Where it never appears, give it one row with an empty box."
            raise Mistake(f"{name} has no area {region!r}.{advice}")
        return found


def playables(stimuli: Mapping[str, Stimulus]) -> dict[str, Playable]:
    return {name: stimulus for name, stimulus in stimuli.items() if isinstance(stimulus, Playable)}
