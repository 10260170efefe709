"""The pictures to view: a lab's own, or else generated scenes."""

from typing import Any

import numpy as np

from ...analysis.errors import DataError
from ...analysis.models.decode.layout import PICTURE_SIZE, scaled
from .scenes import paint_scene, scene_layout


def picture(
    rng: np.random.Generator,
    number: int,
    count: int = 64,
    folder: str | None = None,
    boxes: str | None = None,
    size: float = PICTURE_SIZE,
    blocks: int = 1,
) -> dict[str, Any]:
    """Picture `number` of `count`, from 1, in grey, with its longer side `size` degrees."""
    if count % blocks:
        raise DataError(f"The pictures must fill the blocks evenly, and {count:g} is no multiple of {blocks:g}")
    if not 1 <= number <= count or number % 1:
        raise DataError(f"There is no picture {number:g} of {count:g}")
    if folder:
        from .photographs import photograph  # Its table needs pandas, which is slow to load.

        return photograph(int(number), count, folder, boxes, size)
    if boxes:
        raise DataError(f"The table of boxes {boxes} needs the folder of its pictures")
    shown = {"picture": paint_scene(int(number)), "boxes": scaled(scene_layout(int(number)), size)}
    return {"image": f"scene-{int(number):02}", **shown, "width": size, "height": size, "stand_in": True}
