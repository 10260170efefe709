"""Turns a trial's states into scenes, doing as little as possible once the trial has begun."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ...hardware.colour import Colour
from ...hardware.scene import Dots, Item, Scene
from ..language.expression import LIVE, RESULT
from ..language.fields import expressions
from ..language.kinds import Mistake
from ..language.scope import Scope
from ..language.states import State
from ..language.stimuli import Brush, items_of


class Stage:
    def __init__(self, scope: Scope, white: float | None, picture: Callable[[str], np.ndarray]) -> None:
        spec = scope.paradigm.spec
        self._scope, self._stimuli, self._picture = scope, spec.stimuli, picture
        self._paint = cache(lambda value: scope.paint(value, white))
        self.background = self._paint(spec.background(scope))
        self.foreground = self._paint(spec.foreground(scope))
        self._fixed: dict[tuple[str, Colour], tuple[Item, ...]] = {}

    def is_live(self, name: str) -> bool:
        """Whether a stimulus can change from one refresh to the next."""
        return self._stimuli[name].rank == LIVE

    def is_fixed(self, state: State) -> bool:
        """Whether all of a state's scene is known before the trial."""
        ranks = [self._stimuli[name].rank for name in state.show]
        return max([*ranks, state.background.rank if state.background else 0]) < RESULT

    def follows_gaze(self, name: str) -> bool:
        pending = [used for _, expression in expressions(self._stimuli[name]) for used in expression.names]
        while pending and "gaze" not in pending:
            pending = [
                inner for used in pending if used in self._scope.formulas for inner in self._scope.formulas[used].names
            ]
        return bool(pending)

    def items(self, name: str, background: Colour | None = None) -> tuple[Item, ...]:
        key = name, background or self.background
        if key in self._fixed:
            return self._fixed[key]
        stimulus = self._stimuli[name]
        brush = Brush(self._scope, name, self.foreground, key[1], self._paint, self._picture)
        try:
            items = tuple(items_of(stimulus, brush))
        except Mistake as mistake:
            mistake.trail = mistake.trail or ("stimuli", name)
            raise
        if stimulus.rank < RESULT:
            self._fixed[key] = items
        elif stimulus.animated:
            age = self._scope["t"] or 0.0
            items = tuple(item._replace(age=age) if isinstance(item.shape, Dots) else item for item in items)
        return items

    def scene(self, state: State) -> Scene:
        background = self._paint(state.background(self._scope)) if state.background else self.background
        return Scene(background, tuple(item for name in state.show for item in self.items(name, background)))
