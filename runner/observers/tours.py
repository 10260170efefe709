"""Sequences of fixations: free looks, a search, and reading. Each yields its stops as it comes to them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import copysign
from typing import NamedTuple

import numpy as np

from ...hardware.scene.outline import InnerArea
from ...hardware.scene.shapes import Item
from .aiming import place_on

REFIXATED, REGRESSING = 0.25, 0.08  # The shares of long words that are fixated twice, and of all that lead back.
WAIT = 40.0  # ms until it looks again whether anything has a weight
LONG_WORD = 7  # letters


class Stop(NamedTuple):
    place: complex | None
    """None if the eye stays where it is."""
    lasts: float
    """In ms, from the start of the saccade to it until the start of the next."""
    on: str = ""
    """The item to keep up with, should it move."""


Tour = Iterator[Stop]


def looks(rng: np.random.Generator, weighted: Callable[[], Sequence[tuple[Item, float]]]) -> Tour:
    """Each goes to an item with a chance in proportion to the weight that it then has."""
    while True:
        if not (choices := [(item, weight) for item, weight in weighted() if weight > 0]):
            yield Stop(None, WAIT)
            continue
        weights = np.array([weight for _, weight in choices], float)
        item = choices[rng.choice(len(choices), p=weights / weights.sum())][0]
        room = min(item.shape.outline.width, item.shape.outline.height)
        scatter = complex(*np.clip(0.1 * rng.standard_normal(2), -0.25, 0.25))
        yield Stop(place_on(item) + room * scatter, 60 + rng.gamma(5, 45), item.name)


def search(rng: np.random.Generator, start: complex, items: Sequence[Item], per_item: float) -> Tour:
    """Always to the nearest item that it has not seen, until that is the `goal`."""
    unseen = list(items)
    while unseen:
        item = unseen.pop(int(np.argmin([abs(each.at - start) for each in unseen])))
        yield Stop(start := place_on(item), per_item * rng.gamma(16, 1 / 16), item.name)
        if item.role == "goal":
            return


def reading(rng: np.random.Generator, text: Item, lingers: Mapping[str, float]) -> Tour:
    """Word by word, with skips, refixations and regressions. The first fixation in a region lingers there."""
    words = [area for area in text.inner_areas if area.kind == "word"]
    regions = [area for area in text.inner_areas if area.kind == "region"]
    unmet = dict(lingers)

    def stop(word: InnerArea, aside: float) -> Stop:
        place = word.box.middle + word.box.width * aside
        extra = sum(unmet.pop(region.name, 0) for region in regions if region.box.contains(place))
        return Stop(text.at + text.turn * place, 100 + rng.gamma(14, 10) + extra)

    for number, word in enumerate(words):
        letters = len(word.label)
        if 0 < number < len(words) - 1 and rng.random() < _skipping(letters):
            continue
        yield stop(word, aside := float(np.clip(0.15 * rng.standard_normal(), -0.35, 0.35)))
        if letters >= LONG_WORD and rng.random() < REFIXATED:
            yield stop(word, aside - copysign(0.35, aside))
        if number and rng.random() < REGRESSING:
            yield stop(words[number - 1], 0)


def _skipping(letters: int) -> float:
    return 0.6 if letters <= 3 else 0.15 if letters < LONG_WORD else 0.05
