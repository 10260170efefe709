"""An attempt's interest areas, from the scenes that its refreshes showed."""

from collections import defaultdict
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
from .arrangement import around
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
        self._copied = {name for name, stimulus in stimuli.items() if stimulus.copies}
        # What sits wherever the eye is would take every fixation.
        self._at_gaze = {name for name, each in stimuli.items() if "gaze" in inputs([*each.at.names], formulas)}
        self._scene: Scene | None = None
        self._shown: dict[str, _Stay] = {}
        self._stays: list[_Stay] = []

    def refreshed(self, trial: Trial, time: float, new_state: bool = False) -> None:
        if (scene := trial.scene()) is self._scene:
            return
        self._scene, before, self._shown = scene, self._shown, {}
        for name, items in self._by_area(scene).items():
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
                if place is not None and rows[place].end == area.start and rows[place][:8] == area[:8]:
                    rows[place] = rows[place]._replace(end=area.end)
                else:
                    latest[key] = len(rows)
                    rows.append(area)
        return rows

    def _by_area(self, scene: Scene) -> dict[str, list[Item]]:
        groups: dict[str, list[Item]] = defaultdict(list)
        for item in scene.items:
            stimulus, _, rest = item.name.partition(".")
            if stimulus not in self._at_gaze:
                groups[f"{stimulus}.{rest.partition('.')[0]}" if stimulus in self._copied else stimulus].append(item)
        return groups


def _looks(items: list[Item]) -> list[object]:
    return [(item.at, item.rotation, item.shape.outline, item.shape.inner_areas) for item in items]


def _areas_of(stay: _Stay, named: Callable[[Picture], str]) -> Iterator[Area]:
    whole = around(stay.name, stay.items)
    area = _area(stay.name, stay.name, "stimulus", whole, whole.shape.outline)
    picture = named(whole.shape) if isinstance(whole.shape, Picture) and not whole.rotation else ""
    fill = getattr(whole.shape, "fill", None) if whole.opacity else None
    source = stay.name.partition(".")[0]
    yield area._replace(start=stay.start, end=stay.end, source=source, picture=picture, colour=fill.hex if fill else "")
    for item in stay.items:
        for part in item.inner_areas:
            area = _area(part.name, part.label, part.kind, item, part.box)
            yield area._replace(start=stay.start, end=stay.end, line=part.line, source=item.name)


def _area(name: str, label: str, kind: Kind, item: Item, outline: Outline) -> Area:
    if isinstance(outline, Disc) or (isinstance(outline, Box) and not item.rotation):
        middle, across, up = item.at + outline.middle, outline.width / 2, outline.height / 2
        edges = middle.real - across, middle.real + across, middle.imag + up, middle.imag - up
        return Area(name, label, kind, "ellipse" if isinstance(outline, Disc) else "rectangle", *edges)
    corners = item.at + outline.turned(item.turn)
    x, y = corners.real.tolist(), corners.imag.tolist()
    points = tuple(corners.view(float).tolist())
    return Area(name, label, kind, "polygon", min(x), max(x), max(y), min(y), points=points)
