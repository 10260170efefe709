"""The messages that let Data Viewer, and any other reader of the EDF, make sense of a trial."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..colour import to_levels
from ..display import Display
from ..scene import Aperture, Beep, Circle, Dots, Item, Noise, Scene, Text, corners
from .link import Link

MOST_TARGETS = 2  # Data Viewer plots no more, and a burst of messages would make the library sleep.
MOST_AREAS = 200
PAUSE = 0.5  # ms after each message between trials, so that the Host PC keeps up
COMPLETED, REPEATED, BROKEN_OFF = 0, 1, -1
ROUND = Circle | Noise | Dots

Box = tuple[int, int, int, int]


class TrialMessages:
    """One attempt's messages."""

    def __init__(self, link: Link, display: Display, attempt: int) -> None:
        self._link, self._display = link, display
        self._state: str | None = None
        self._places: dict[str, complex] = {}
        self._targets: list[str] = []
        link.message(f"TRIALID {attempt}")

    def shown(self, state: str, scene: Scene, time: float) -> None:
        stimuli = {name: parts[0] for name, parts in _stimuli(scene).items()}
        places = {name: item.at for name, item in stimuli.items()}
        if state != self._state:
            self._dated(time, f"STATE {_word(state)}")
        elif places.keys() != self._places.keys():
            self._dated(time, f"SCENE {' '.join(map(_word, places))}")
        for name, item in stimuli.items():
            moves = state == self._state and self._places.get(name, item.at) != item.at
            if (moves or item.role == "target") and name not in self._targets:
                self._targets = [*self._targets, name][:MOST_TARGETS]
        for name in self._targets:
            if places.get(name) != self._places.get(name):
                x, y = self._display.projection.to_tracker((self._places | places)[name])
                self._dated(time, f"!V TARGET_POS {_word(name)} {x:.0f}, {y:.0f} {int(name in places)} 0")
        self._state, self._places = state, places

    def finish(self, row: Mapping[str, Any], scenes: Sequence[Scene]) -> None:
        variables = (f"!V TRIAL_VAR {_word(name)} {_value(value)}" for name, value in row.items())
        result = f"TRIAL_RESULT {COMPLETED if row.get('valid', True) else REPEATED}"
        for text in (*self._layout(scenes), *variables, result):
            self._link.message(text)
            self._display.clock.wait_until(self._display.clock.now() + PAUSE)

    def break_off(self) -> None:
        self._link.message(f"TRIAL_RESULT {BROKEN_OFF}")

    def _dated(self, time: float, text: str) -> None:
        """A leading number says how many ms before the message its event happened."""
        self._link.message(f"{round(self._display.clock.now() - time)} {text}")

    def _layout(self, scenes: Sequence[Scene]) -> Iterator[str]:
        if scenes:
            yield "!V CLEAR {} {} {}".format(*to_levels(scenes[0].background, self._display.screen))
        stimuli = (stimulus for scene in scenes for stimulus in _stimuli(scene).items())
        areas = dict.fromkeys(area for name, parts in stimuli for area in self._areas(name, parts))
        for number, (outline, box, label) in enumerate(list(areas)[:MOST_AREAS], 1):
            yield f"!V IAREA {outline} {number} {' '.join(map(str, box))} {_word(label)}"

    def _areas(self, name: str, parts: list[Item]) -> Iterator[tuple[str, Box, str]]:
        """One area for a stimulus whose parts lie within each other, and else one for each outer part."""
        outer: dict[Box, Item] = {}
        shapes = [part for part in parts if not isinstance(part.shape, Text)][:MOST_AREAS]
        for part in sorted(shapes, key=lambda part: -part.shape.width * part.shape.height):
            left, top, right, bottom = box = self._box(part)
            if not any(o[0] <= left and o[1] <= top and o[2] >= right and o[3] >= bottom for o in outer):
                outer[box] = part
        for box, part in outer.items():
            outline = "ELLIPSE" if isinstance(part.shape, ROUND) else "RECTANGLE"
            yield outline, box, name if len(outer) == 1 else part.name

    def _box(self, item: Item) -> Box:
        outline = corners(item.shape.width, item.shape.height, 1 if isinstance(item.shape, ROUND) else item.turn)
        xs, ys = zip(*(self._display.projection.to_tracker(item.at + corner) for corner in outline))
        return round(min(xs)), round(min(ys)), round(max(xs)), round(max(ys))


def _stimuli(scene: Scene) -> dict[str, list[Item]]:
    """The parts of each stimulus that has a place. A part is named `stimulus.part`."""
    found: dict[str, list[Item]] = {}
    for item in scene.items:
        if not isinstance(item.shape, Beep | Aperture):
            found.setdefault(item.name.partition(".")[0], []).append(item)
    return found


def _word(name: str) -> str:
    return "_".join(name.split())


def _value(value: Any) -> str:
    """Data Viewer's mark for a missing value is a full stop."""
    if value is None or (isinstance(value, float) and value != value):
        return "."
    return f"{value:.10g}" if isinstance(value, float) else str(value).strip() or "."
