"""What the engine is watching, as items. The pilot, the storyboard, the operator's page and replay all show these."""

from collections.abc import Iterator
from functools import lru_cache

from ...hardware.scene.colour import from_srgb
from ...hardware.scene.outline import Disc, Outline
from ...hardware.scene.shapes import Item, Scene, Shape, Trace
from .trial import Trial

AREA, LEADS_ON, FAILS = from_srgb(124, 201, 247), from_srgb(46, 230, 168), from_srgb(255, 106, 61)
WORD = from_srgb(150, 130, 190)


def marks(scene: Scene, trial: Trial) -> list[Item]:
    """The scene's interest areas and the state's gaze windows, each a `Trace` of the outline that judges gaze."""
    return [*area_marks(scene), *windows(trial)]


def area_marks(scene: Scene) -> list[Item]:
    words = [mark for item in scene.items if item.shape.inner_areas for mark in _words(*item[:4])]
    areas = [
        Item(f"(area {area.name} {number})", Trace(area.shape.outline, AREA), area.at, area.rotation, role="area")
        for number, area in enumerate(scene.areas())
    ]
    return words + areas


@lru_cache
def _words(name: str, shape: Shape, at: complex, rotation: float) -> list[Item]:
    text = Item(name, shape, at, rotation)
    areas = [text.area(f"(word {name} {number})", word.box) for number, word in enumerate(text.words)]
    return [area._replace(shape=Trace(area.shape.outline, WORD), opacity=1.0, role="word") for area in areas]


def windows(trial: Trial) -> Iterator[Item]:
    """Their role is `window`, or `saccade` for the distance that a saccade must pass."""
    for exit in trial.visit.exits:
        found: list[tuple[str, Outline, complex, float]] = []
        if exit.spec.window and exit.radius is None:
            found += [("window", item.shape.outline, item.at, item.rotation) for item in exit.outlined]
        elif exit.centre is not None and exit.radius is not None:
            found.append(("window", Disc(2 * exit.radius), exit.centre, 0))
        if exit.origin is not None and exit.distance is not None:
            found.append(("saccade", Disc(2 * exit.distance), exit.origin, 0))
        for number, (role, outline, at, rotation) in enumerate(found):
            trace = Trace(outline, FAILS if exit.spec.fail else LEADS_ON)
            yield Item(f"(window {trial.visit.name} {exit.number} {number})", trace, at, rotation, role=role)
