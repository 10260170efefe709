"""The pictures and outlines of a replay page, named by their content so that attempts share them."""

import base64
import hashlib
import io
import json
import pickle
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...hardware.media.audio import Track, as_opus, read_wave
from ...hardware.rig import Screen
from ...hardware.scene.outline import Outline
from ...hardware.scene.shapes import Noise, Shape

LONGEST_SIDE = 1024  # pixels of a picture
MOST_FLAT_COLOURS = 16  # With more, a picture is compressed with loss.
_SHADES = [round(alpha / 17) * 17 for alpha in range(256)]
SRGB = Screen.model_construct()


class Exhibit(NamedTuple):
    """Something in the gallery, and the degrees to which the page stretches it."""

    name: str
    width: float
    height: float


class Gallery:
    def __init__(self, density: float) -> None:
        """Pictures are drawn with `density` pixels per degree."""
        self.contents: dict[str, str] = {}
        """WebP or Opus in base 64, or an outline's points in JSON."""
        self.size = 0
        self._density = density
        self._sounds: dict[tuple[str, float | None], str] = {}
        self._pictures: dict[bytes, Exhibit] = {}
        self._assets: dict[str, str] = {}

    def picture(self, shape: Shape, *, coarse: bool) -> Exhibit:
        """With `coarse`, a smaller one of a shape that is nearly the same, stretched to this one's size."""
        drawn = shape.coarse() if coarse else shape
        density = self._density / (2 if coarse and not isinstance(shape, Noise) else 1)  # Its grains would change.
        # A digest, since keeping the shapes would keep every photograph of a session in memory.
        values = pickle.dumps([density, type(drawn).__name__, *(getattr(drawn, name) for name in drawn.__match_args__)])
        if (key := hashlib.sha1(values, usedforsecurity=False).digest()) not in self._pictures:
            image, width, height = drawn.picture(SRGB, density)
            self._pictures[key] = Exhibit(self._add(_encoded(image)), width, height)
        name, width, height = self._pictures[key]
        if drawn.outline != shape.outline:
            width *= shape.outline.width / drawn.outline.width
            height *= shape.outline.height / drawn.outline.height
        return Exhibit(name, round(width, 4), round(height, 4))

    def asset(self, name: str, load: Callable[[str], np.ndarray]) -> str:
        """A picture that a session stores, as it is."""
        if name not in self._assets:
            self._assets[name] = self._add(_encoded(Image.fromarray(load(name)).convert("RGBA")))
        return self._assets[name]

    def sound(self, track: Track) -> str:
        """At the file's own volume."""
        if (key := (track.checksum, track.origin)) not in self._sounds:
            self._sounds[key] = self._add(base64.b64encode(as_opus(read_wave(track.file, track.origin))).decode())
        return self._sounds[key]

    def outline(self, outline: Outline) -> Exhibit:
        """Its points count in widths and heights, so all circles are one."""
        points, width, height = outline.turned(), outline.width or 1, outline.height or 1
        shares = np.column_stack([np.real(points) / width, np.imag(points) / height]).round(4) + 0.0
        return Exhibit(self._add(json.dumps(shares.tolist())), round(width, 4), round(height, 4))

    def _add(self, content: str) -> str:
        name = hashlib.sha1(content.encode(), usedforsecurity=False).hexdigest()[:12]
        if name not in self.contents:
            self.contents[name] = content
            self.size += len(content)
        return name


def _encoded(image: Image.Image) -> str:
    is_flat = image.convert("RGB").getcolors(MOST_FLAT_COLOURS) is not None
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if is_flat and image.getchannel("A").getextrema()[1] == 255:
        image.putalpha(image.getchannel("A").point(_SHADES))  # Edges need few shades, and compress far better for it.
    image.save(file := io.BytesIO(), "webp", lossless=is_flat, quality=50 if is_flat else 85, method=int(not is_flat))
    return base64.b64encode(file.getvalue()).decode()
