"""One frame of a video, as a shape. It holds no pixels, so a simulation decodes none."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from ..media.video import still
from ..rig import Screen
from .outline import Box, InnerArea, Outline
from .raster import Raster
from .shapes import Picture, Shape

MOST_COARSE_FRAMES = 600


@dataclass(frozen=True)
class VideoFrame(Shape):
    width: float
    height: float
    file: Path = field(hash=False)
    number: int
    """Counted from 0."""
    stamp: float
    """Its time stamp in the file."""
    duration: float
    """That of the whole video."""
    areas: tuple[InnerArea, ...] = field(hash=False)

    @cached_property
    def outline(self) -> Outline:
        return Box(self.width, self.height)

    @cached_property
    def inner_areas(self) -> tuple[InnerArea, ...]:
        return self.areas

    def picture(self, screen: Screen, density: float) -> Raster:
        pixels = still(self.file, self.stamp, round(max(self.width, self.height) * density))
        return Picture(self.width, self.height, pixels).picture(screen, density)

    def coarse(self) -> Self:
        step = self.duration / MOST_COARSE_FRAMES
        return replace(self, number=0, stamp=self.stamp // step * step, areas=())
