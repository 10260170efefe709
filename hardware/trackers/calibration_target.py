"""A picture, an animation or a sound of the paradigm's own as the calibration target."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from ..media.audio import RATE, Track, read_wave
from ..media.container import Unplayable
from ..scene.shapes import Picture

SOUND_CUE = "calibration sound"
MOST_FRAMES = 300
LARGEST_SIDE = 512  # pixels; a target needs no more, and each frame becomes a texture within a refresh
USUAL_FRAME = 100.0  # ms, for a frame that states no duration
LONGEST_SOUND = 30.0  # s


class Animation(NamedTuple):
    """Frames in a loop. A still picture has one."""

    frames: list[Picture]
    ends: list[float]
    """When each frame ends, in ms."""

    def frame(self, age: float) -> Picture:
        return self.frames[bisect_right(self.ends, age % self.ends[-1])]


class TargetLook(NamedTuple):
    size: float = 0.6
    """Its width, in deg."""
    animation: Animation | None = None
    """Without one, the target is a ring."""
    sound: Track | None = None


def read_animation(path: Path, width: float) -> Animation:
    """`width` is in deg. Raises ValueError with the reason."""
    frames, durations = [], []
    try:
        with Image.open(path) as file:
            if (count := getattr(file, "n_frames", 1)) > MOST_FRAMES:
                raise ValueError(f"{path.name} has {count} frames, and a target may have {MOST_FRAMES}")
            # A camera's JPEG can hold a preview as a second frame.
            for frame in [file] if file.format == "MPO" else ImageSequence.Iterator(file):
                image = ImageOps.exif_transpose(frame).convert("RGBA")
                height = width * image.height / image.width
                image.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
                frames.append(Picture(width, height, np.asarray(image)))
                durations.append(frame.info.get("duration") or USUAL_FRAME)
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path.name} cannot be read as a picture: {error}") from None
    return Animation(frames, list(accumulate(durations)))


def read_sound(path: Path) -> Track:
    """Raises ValueError with the reason."""
    try:
        seconds = len(read_wave(path)) / RATE
    except Unplayable as error:
        raise ValueError(str(error)) from None
    if seconds > LONGEST_SOUND:
        raise ValueError(f"{path.name} lasts {seconds:.0f} s, and a target's sound up to {LONGEST_SOUND:g} s")
    return Track(path, checksum="", volume=1.0)
