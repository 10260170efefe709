"""The messages that let Data Viewer, and any other reader of the EDF, make sense of a trial."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..colour import to_levels
from ..display import Display
from ..scene import Aperture, Beep, Circle, Item, Scene, Text, corners
from .link import Link

MOST_TARGETS = 2  # Data Viewer plots no more, and a burst of messages would make the library sleep.
MOST_AREAS = 200
PAUSE = 0.5  # ms after each message between trials, so that the Host PC keeps up
COMPLETED, REPEATED, BROKEN_OFF = 0, 1, -1


class TrialMessages:
    """One attempt's messages."""

    def __init__(self, link: Link, display: Display, attempt: int) -> None:
        self._link, self._display = link, display
        self._state: str | None = None
        self._places: dict[str, complex] = {}
        self._targets: list[str] = []
        link.message(f"TRIALID {attempt}")

    def shown(self, state: str, scene: Scene, time: float) -> None:
        places = {item.name: item.at for item in scene.items if _has_a_place(item)}
        if state != self._state:
            self._dated(time, f"STATE {_word(state)}")
        elif places.keys() != self._places.keys():
            self._dated(time, f"SCENE {' '.join(map(_word, places))}")
        for item in scene.items:
            moves = state == self._state and self._places.get(item.name, item.at) != item.at
            wanted = (moves or item.role == "target") and item.name in places
            if wanted and len(self._targets) < MOST_TARGETS and item.name not in self._targets:
                self._targets.append(item.name)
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
        items = (item for scene in scenes for item in scene.items if _has_a_place(item))
        areas = dict.fromkeys(self._area(item) for item in items if not isinstance(item.shape, Text))
        for number, (outline, box, label) in enumerate(list(areas)[:MOST_AREAS], 1):
            yield f"!V IAREA {outline} {number} {box} {label}"

    def _area(self, item: Item) -> tuple[str, str, str]:
        round_one = isinstance(item.shape, Circle)
        outline = corners(item.shape.width, item.shape.height, 1 if round_one else item.turn)
        xs, ys = zip(*(self._display.projection.to_tracker(item.at + corner) for corner in outline))
        box = " ".join(str(round(edge)) for edge in (min(xs), min(ys), max(xs), max(ys)))
        return "ELLIPSE" if round_one else "RECTANGLE", box, _word(item.name)


def _has_a_place(item: Item) -> bool:
    return not isinstance(item.shape, Beep | Aperture)


def _word(name: str) -> str:
    return "_".join(name.split())


def _value(value: Any) -> str:
    """Data Viewer's mark for a missing value is a full stop."""
    if value is None or (isinstance(value, float) and value != value):
        return "."
    return f"{value:.10g}" if isinstance(value, float) else str(value).strip() or "."
