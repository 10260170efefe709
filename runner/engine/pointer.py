"""The mouse within a trial, and the sliders that it moves."""

from ...hardware.display.emulated import Input
from ...hardware.scene.shapes import Item, Scene
from ..language.scope import Scope
from ..language.stimuli import Slider


class Pointer:
    def __init__(self, scope: Scope) -> None:
        self.position: complex = scope.get("(mouse)", 0j)
        self.sliders: dict[str, float | None] = {}
        """The reading of each slider that has been answered; None for "?"."""
        self._scope = scope
        self._held: Item | None = None

    def handle(self, event: Input, scene: Scene | None) -> None:
        self.position = complex(event.x, event.y)
        items = scene.items if scene else ()
        if self._held and (event.kind == "release" or all(item.name != self._held.name for item in items)):
            self._held = None
        for item in items if (event.kind, event.key) == ("click", "left") else ():
            if item.role == "slider" and item.contains(self.position):
                self._held = item
            elif item.role == "unsure" and item.contains(self.position):
                self.sliders[item.name.removesuffix(".unsure")] = None
        slider = self._held and self._scope.paradigm.spec.stimuli.get(self._held.name)
        if self._held and isinstance(slider, Slider):
            along = ((self.position - self._held.at) / self._held.turn).real / slider.width(self._scope) + 0.5
            low, high = slider.low(self._scope), slider.high(self._scope)
            self.sliders[self._held.name] = low + (high - low) * min(max(along, 0), 1)

    def is_on(self, name: str, scene: Scene) -> bool:
        return any(item.name.partition(".")[0] == name and item.contains(self.position) for item in scene.items)
