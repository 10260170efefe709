"""Turns a trial's states into scenes, doing as little as possible once the trial has begun."""

from collections.abc import Callable, Hashable
from functools import cache

import numpy as np

from ...hardware.scene.colour import Colour
from ...hardware.scene.shapes import Item, Scene
from ...hardware.sound.speaker import Cue
from ..language.expression import LIVE, RESULT
from ..language.kinds import Mistake
from ..language.scope import Scope
from ..language.states import State
from ..language.stimulus import Brush, items_of, sounds_of
from ..language.text import region_owners, region_window
from ..language.uses import inputs
from ..language.vocabulary import PUPIL, PUPIL_RESULTS

_RUNNING_RESULTS = (".dwell", ".entered", ".first_latency", ".first_landing", ".time", ".frame", *PUPIL_RESULTS)


class Stage:
    def __init__(self, scope: Scope, white: float | None, picture: Callable[[str], np.ndarray]) -> None:
        spec = scope.paradigm.spec
        self._scope, self._stimuli, self._picture = scope, spec.stimuli, picture
        self._regions = region_owners(spec.stimuli)
        painted = cache(lambda value: scope.paint(value, white))
        self._paint = lambda value: painted(value if isinstance(value, Hashable) else str(value))
        self.background = self._paint(spec.background(scope))
        self.foreground = self._paint(spec.foreground(scope))
        live = {name: stimulus for name, stimulus in self._stimuli.items() if stimulus.rank == LIVE}
        self._uses = {name: inputs(stimulus.used_names, scope.formulas) for name, stimulus in live.items()}
        """The names on which each live stimulus depends, through any definitions."""
        self._audible = {name for name, stimulus in self._stimuli.items() if stimulus.is_audible}
        self._fixed: dict[tuple[str, Colour, bool], tuple[Item, ...]] = {}

    def is_live(self, name: str) -> bool:
        """Whether a stimulus can change from one refresh to the next."""
        return self._stimuli[self._regions.get(name, name)].rank == LIVE

    def is_fixed(self, state: State) -> bool:
        """Whether all of a state's scene is known before the trial."""
        ranks = [self._stimuli[name].rank for name in state.show]
        return max([*ranks, state.background.rank if state.background else 0]) < RESULT

    def follows_gaze(self, name: str) -> bool:
        return "gaze" in self._uses[name]

    def moves_by_itself(self, name: str) -> bool:
        """Whether a live stimulus can change without the hand, which alone moves a slider or the mouse.

        A video's frames do not count, since `Playback` says when they change.
        """
        if self._stimuli[name].is_animated:
            return True
        running = {"now", "t", "gaze", PUPIL, *(f"{region}.at" for region in self._regions if self.is_live(region))}
        return any(used in running or used.endswith(_RUNNING_RESULTS) for used in self._uses[name])

    def items(self, name: str, background: Colour | None = None, previewing: bool = False) -> tuple[Item, ...]:
        """Those of a stimulus, or of a region's gaze window."""
        if name in self._regions:
            return region_window(name, self.items(self._regions[name]))
        key = name, background or self.background, previewing
        if key in self._fixed:
            return self._fixed[key]
        stimulus = self._stimuli[name]
        items = self.items_in(self._scope, *key)
        if stimulus.rank < RESULT:
            self._fixed[key] = items
        elif stimulus.is_animated:
            age = self._scope["t"] or 0.0
            items = tuple(item._replace(age=age) for item in items)
        return items

    def items_in(
        self, scope: Scope, name: str, background: Colour | None = None, previewing: bool = False
    ) -> tuple[Item, ...]:
        """A stimulus as it would be with the values in `scope`."""
        brush = Brush(
            scope,
            name,
            self.foreground,
            background or self.background,
            self._paint,
            self._picture,
            previewing=previewing,
        )
        try:
            return tuple(items_of(self._stimuli[name], brush))
        except Mistake as mistake:
            mistake.trail = mistake.trail or ("stimuli", name)
            raise

    def sounds(self, name: str) -> tuple[Cue, ...]:
        brush = Brush(self._scope, name, self.foreground, self.background, self._paint, self._picture)
        return tuple(sounds_of(self._stimuli[name], brush))

    def scene(self, state: State) -> Scene:
        background = self._paint(state.background(self._scope)) if state.background else self.background
        items = tuple(item for name in state.show for item in self.items(name, background, state.preview))
        sounds = [cue for name in state.show if name in self._audible for cue in self.sounds(name)]
        return Scene(background, items, tuple(sounds))
