"""What the participant's screen shows during set-up, validation and drift checks."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..colour import BLACK, WHITE, Colour
from ..display import Display
from ..scene import Circle, Item, Picture, Scene, Text

TARGET_SIZE, TARGET_CENTRE = 0.6, 0.15  # deg
OVERLAY = (192, 160)  # The library places its cross hairs in a picture of this size, whatever the real one's.
_OVERLAY_COLOURS = {1: "white", 2: "white", 3: "lime", 4: "red", 5: "red", 6: "lime", 7: "red"}


class Pictures:
    """Everything stands on the trials' own background, so that the pupil keeps its size."""

    def __init__(self, display: Display, backdrop: Scene) -> None:
        self._display, self._backdrop = display, backdrop
        red, green, blue = backdrop.background
        self._ink: Colour = BLACK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.15 else WHITE
        self._corner = display.projection.corner
        self._camera_size = complex(1.2, 1) * 1.2 * min(self._corner.real, self._corner.imag)

    def show(self, *items: Item) -> float:
        self._display.draw(self._backdrop._replace(items=self._backdrop.items + items))
        return self._display.swap()

    def target(self, at: complex) -> tuple[Item, ...]:
        ring = Circle(TARGET_SIZE, TARGET_SIZE, self._ink)
        centre = Circle(TARGET_CENTRE, TARGET_CENTRE, self._backdrop.background)
        return Item("calibration ring", ring, at), Item("calibration centre", centre, at)

    def text(self, name: str, text: str, height: float) -> Item:
        """`height` runs from -1 at the bottom of the screen to 1 at the top."""
        size = min(self._corner.real / 28, self._corner.imag / 21)
        shape = Text(1.8 * self._corner.real, size, text, self._ink)
        return Item(f"calibration {name}", shape, 1j * height * self._corner.imag)

    def camera(self, image: Image.Image) -> Item:
        size = self._camera_size
        return Item("calibration camera", Picture(size.real, size.imag, np.asarray(image)))

    def in_camera(self, point: complex) -> tuple[float, float]:
        """A point of the screen in the library's picture."""
        across, down = 0.5 + point.real / self._camera_size.real, 0.5 - point.imag / self._camera_size.imag
        return min(max(across, 0), 1) * OVERLAY[0], min(max(down, 0), 1) * OVERLAY[1]


class CameraImage:
    """Gathers the lines of the camera's picture, and the cross hairs over it."""

    def __init__(self) -> None:
        self._palette = np.zeros((256, 3), dtype=np.uint8)
        self._indices = np.zeros((0, 0), dtype=np.uint8)
        self.image = Image.new("RGB", OVERLAY)

    def set_palette(self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]) -> None:
        colours = np.column_stack([list(red), list(green), list(blue)])[:256]
        self._palette[: len(colours)] = colours

    def add_line(self, width: int, line: int, lines: int, indices: Sequence[int]) -> bool:
        """Lines count from 1. Says whether `image` is now a new, whole picture."""
        if self._indices.shape != (lines, width):
            self._indices = np.zeros((lines, width), dtype=np.uint8)
        self._indices[line - 1] = np.fromiter(indices, np.int16, width)
        if line == lines:
            self.image = Image.fromarray(self._palette[self._indices])
        return line == lines

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: int) -> None:
        if min(x1, y1, x2, y2) >= 0:  # A feature that the tracker has lost lies outside.
            ImageDraw.Draw(self.image).line(self._scaled(x1, y1, x2, y2), _OVERLAY_COLOURS.get(colour, "grey"))

    def lozenge(self, x: float, y: float, width: float, height: float, colour: int) -> None:
        if min(width, height) > 0:
            left, top, right, bottom = box = self._scaled(x, y, x + width, y + height)
            radius = min(right - left, bottom - top) // 2
            ImageDraw.Draw(self.image).rounded_rectangle(box, radius, None, _OVERLAY_COLOURS.get(colour, "grey"))

    def _scaled(self, *coordinates: float) -> list[int]:
        scales = 2 * [self.image.width / OVERLAY[0], self.image.height / OVERLAY[1]]
        return [round(value * scale) for value, scale in zip(coordinates, scales)]
