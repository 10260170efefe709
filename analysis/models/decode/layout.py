"""What a picture holds, as boxes: rows of region, left, bottom, right and top, in degrees from its centre."""

import numpy as np

REGIONS = ("face", "body", "object")  # Where boxes overlap, the earlier region wins.
FACE, BODY, OBJECT, BACKGROUND = range(4)
PICTURE_SIZE = 24.0


def random_layout(rng: np.random.Generator) -> np.ndarray:
    """Two to five people side by side and two to seven objects, in a square from -0.5 to 0.5.

    Each person is a body and then a face. Objects come first, as they lie behind the people.
    """
    boxes: list[tuple[float, ...]] = []
    for _ in range(rng.integers(2, 8)):
        for _ in range(20):
            width, height = rng.uniform(0.08, 0.18) * rng.uniform(0.8, 1.2, 2)
            left, bottom = rng.uniform(-0.48, 0.48 - width), rng.uniform(-0.48, 0.48 - height)
            right, top = left + width, bottom + height
            if not any(left < r and right > le and bottom < t and top > b for _, le, b, r, t in boxes):
                boxes.append((OBJECT, left, bottom, right, top))
                break
    people = rng.integers(2, 6)
    room = 0.94 / people
    for place in range(people):
        height = rng.uniform(0.7, 1) * min(0.62, 2.3 * room)
        half = 0.19 * height
        x = -0.47 + place * room + rng.uniform(half, room - half)
        feet = rng.uniform(-0.48, -0.3)
        neck = feet + height
        boxes.append((BODY, x - half, feet, x + half, neck))
        boxes.append((FACE, x - 0.45 * half, neck, x + 0.45 * half, neck + 1.15 * half))
    return np.array(boxes)


def scaled(boxes: np.ndarray, size: float) -> np.ndarray:
    return boxes * [1, size, size, size, size]
