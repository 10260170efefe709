"""An attempt's interest areas, from the scenes that its refreshes showed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from math import inf

import numpy as np

from ...analysis.sessions.areas import Area, Kind
from ...hardware.scene.outline import Box, Disc, Outline
from ...hardware.scene.shapes import Item, Picture, Scene
from ..engine.trial import Trial
from ..hooks.base import Watcher
from ..language.paradigm import CheckedPhase, Paradigm
from .arrangement import around, by_copy
from .description import inputs


@dataclass(slots=True)
class _Stay:
    """A stimulus, or one of its copies, for as long as it kept its place and its words."""

    name: str
    items: list[Item]
    start: float
    end: float = inf


class AreaLog(Watcher):
    """It only compares items during the trial. The areas are worked out after it."""

    def __init__(self, paradigm: Paradigm, phase: CheckedPhase) -> None:
        stimuli, formulas = paradigm.spec.stimuli, phase.names.formulas
        self._paradigm = paradigm
        # What sits wherever the eye is would take every fixation.
        self._at_gaze = {name for name, each in stimuli.items() if "gaze" in inputs([*each.at.names], formulas)}
        self._scene: Scene | None = None
        self._shown: dict[str, _Stay] = {}
        self._stays: list[_Stay] = []

    def refreshed(self, trial: Trial, time: float, new_state: bool = False) -> None:
        if (scene := trial.scene()) is self._scene:
            return
        self._scene, before, self._shown = scene, self._shown, {}
        fixed = (item for item in scene.items if item.name.partition(".")[0] not in self._at_gaze)
        for name, items in by_copy(fixed, self._paradigm).items():
            if name in before and _looks(before[name].items) == _looks(items):
                self._shown[name] = before.pop(name)
            else:
                self._shown[name] = _Stay(name, items, time)
                self._stays.append(self._shown[name])
        for stay in before.values():
            stay.end = time

    def areas(self, asset_name: Callable[[np.ndarray], str]) -> list[Area]:
        """In the order of their onsets. A word that outlasts a change elsewhere in its text has one row."""
        named = cache(lambda picture: asset_name(picture.pixels))
        rows, latest = list[Area](), dict[tuple[str, str, str], int]()
        for stay in self._stays:
            for area in _areas_of(stay, named):
                place = latest.get(key := (area.source, area.kind, area.area))
                if place is not None and _goes_on(rows[place], area):
                    rows[place] = rows[place]._replace(end=area.end)
                else:
                    latest[key] = len(rows)
                    rows.append(area)
        return rows


def _goes_on(before: Area, after: Area) -> bool:
    """Whether it was shown without a break, with the same words in the same place."""
    return before.end == after.start and before._replace(start=after.start, end=after.end) == after


def _looks(items: list[Item]) -> list[object]:
    return [(item.at, item.rotation, item.shape.outline, item.shape.inner_areas) for item in items]


def _areas_of(stay: _Stay, named: Callable[[Picture], str]) -> Iterator[Area]:
    whole = around(stay.name, stay.items)
    area = _area(stay.name, stay.name, "stimulus", whole, whole.shape.outline)
    picture = named(whole.shape) if isinstance(whole.shape, Picture) and not whole.rotation else ""
    fill = whole.shape.plain_colour if whole.opacity else None
    source = stay.name.partition(".")[0]
    yield area._replace(start=stay.start, end=stay.end, source=source, picture=picture, colour=fill.hex if fill else "")
    for item in stay.items:
        for inner in item.inner_areas:
            area = _area(inner.name, inner.label, inner.kind, item, inner.box)
            yield area._replace(start=stay.start, end=stay.end, line=inner.line, source=item.name)


def _area(name: str, label: str, kind: Kind, item: Item, outline: Outline) -> Area:
    if isinstance(outline, Disc) or (isinstance(outline, Box) and not item.rotation):
        middle, across, up = item.at + outline.middle, outline.width / 2, outline.height / 2
        edges = middle.real - across, middle.real + across, middle.imag + up, middle.imag - up
        return Area(name, label, kind, "ellipse" if isinstance(outline, Disc) else "rectangle", *edges)
    corners = item.at + outline.turned(item.turn)
    x, y = corners.real.tolist(), corners.imag.tolist()
    points = tuple(corners.view(float).tolist())
    return Area(name, label, kind, "polygon", min(x), max(x), max(y), min(y), points=points)
