"""The boxes of a text's words, characters and regions, and those of a moving window.

They tile each line, as is usual in reading research: a space belongs to the word after it, and lines meet halfway.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from math import floor
from typing import NamedTuple

from ..outline import AreaKind, Box, InnerArea
from .layout import Edges, Layout, Line
from .segments import words

FAR = 1e4  # ems; beyond any picture
_AROUND = 60.0  # deg; beyond any screen


class _Tile(NamedTuple):
    span: int
    line: int
    edges: Edges


@lru_cache
def of_layout(layout: Layout, kinds: tuple[str, ...], size: float, margin: float) -> tuple[InnerArea, ...]:
    """Its regions, and its `words` and `characters` if those are among `kinds`. An em has `size` degrees."""

    def of(kind: AreaKind, spans: Sequence[tuple[int, int]], name: str = "") -> Iterator[InnerArea]:
        for span, line, edges in _tiles(layout, spans, margin / size):
            yield InnerArea(
                kind, name or str(span + 1), layout.text[slice(*spans[span])], in_degrees(edges, size), line
            )

    found = list(of("word", words(layout.text))) if "words" in kinds else []
    if "characters" in kinds:
        found += of("character", sorted(cell[:2] for line in layout.lines for cell in line.cells))
    for name, start, end, _ in sorted(layout.regions, key=lambda region: region.start):
        found += of("region", [(start, end)], name)
    return tuple(found)


def in_degrees(edges: Edges, size: float) -> Box:
    left, bottom, right, top = edges
    return Box(size * (right - left), size * (top - bottom), size * complex(left + right, bottom + top) / 2)


def _tiles(layout: Layout, spans: Sequence[tuple[int, int]], margin: float) -> list[_Tile]:
    """For spans that do not overlap, in their order. One that wraps or changes direction has several.

    The first line's reach `margin` further up, and the last one's further down.
    """
    owner_at = {place: number for number, span in enumerate(spans) for place in range(*span)}
    found = []
    for number, line in enumerate(layout.lines):
        owned, following = [], None
        for cell in line.cells if line.from_the_right else reversed(line.cells):  # against the reading direction
            owner = owner_at.get(cell.start)
            following = following if owner is None and layout.text[cell.start].isspace() else owner
            owned.append((following, cell))
        bottom, top = _band(layout, number, margin)
        for owner, group in groupby(reversed(owned), lambda pair: pair[0]):
            if owner is not None:
                sides = [side for _, cell in group for side in (cell.left, cell.right)]
                found.append(_Tile(owner, number, Edges(min(sides), bottom, max(sides), top)))
    return sorted(found, key=lambda tile: tile.span)


def onward(layout: Layout, first: InnerArea) -> list[Box]:
    """All that a reader reaches from this area on. Above the first line and below the last, gaze counts as in them."""
    box, last = first.box, len(layout.lines) - 1
    bottom = -_AROUND if first.line == last else box.middle.imag - box.height / 2
    top = _AROUND if first.line == 0 else box.middle.imag + box.height / 2
    if layout.lines[first.line].from_the_right:
        rest = Edges(-_AROUND, bottom, box.middle.real + box.width / 2, top)
    else:
        rest = Edges(box.middle.real - box.width / 2, bottom, _AROUND, top)
    return [
        in_degrees(each, 1) for each in (rest, Edges(-_AROUND, -_AROUND, _AROUND, bottom)) if each.top > each.bottom
    ]


def window(layout: Layout, gaze: complex, left: int | None, right: int | None) -> Edges:
    """The letter under gaze on the nearest line, and so many to each side of it. None is the rest of the line."""
    if not (numbers := [number for number, line in enumerate(layout.lines) if line.cells]):
        return Edges()
    number = min(numbers, key=lambda each: abs(layout.lines[each].middle - gaze.imag))
    line, (bottom, top) = layout.lines[number], _band(layout, number, FAR)
    place = _letter_at(line, gaze.real)
    low, high = (
        -FAR if left is None else _edge(line, place - left),
        FAR if right is None else _edge(line, place + right + 1),
    )
    return Edges(low, bottom, high, top)


def beside(window: Edges) -> tuple[Edges, Edges]:
    return window._replace(left=-FAR, right=window.left), window._replace(left=window.right, right=FAR)


def above_and_below(window: Edges) -> tuple[Edges, Edges]:
    return Edges(-FAR, window.top, FAR, FAR), Edges(-FAR, -FAR, FAR, window.bottom)


def _band(layout: Layout, number: int, margin: float) -> tuple[float, float]:
    middle, half = layout.lines[number].middle, layout.style.line_spacing / 2
    return middle - half - margin * (number == len(layout.lines) - 1), middle + half + margin * (number == 0)


def _letter_at(line: Line, x: float) -> int:
    """From the left. Beyond its ends, the line goes on in letters of its mean width."""
    left, right, count = line.cells[0].left, line.cells[-1].right, len(line.cells)
    if left <= x < right:
        return bisect_right(line.cells, x, key=lambda cell: cell.left) - 1
    return floor((x - left) / (right - left or 1) * count)


def _edge(line: Line, place: int) -> float:
    return -FAR if place <= 0 else FAR if place >= len(line.cells) else line.cells[place].left
