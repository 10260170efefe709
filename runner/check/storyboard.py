"""One trial's states side by side, with their durations and ways out, like a paper's first figure."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from textwrap import fill, shorten
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from PIL.Image import Image

from ...analysis.words import level_name, listed, suggestion
from ...hardware.geometry import Projection
from ...hardware.media.audio import Track
from ...hardware.rig import Screen
from ...hardware.scene.shapes import Scene
from ...hardware.scene.snapshot import snapshot
from ...hardware.sound.speaker import Cue
from ..describing.wording import exit_in_words
from ..design.schedule import Schedule
from ..engine.exits import LiveExit
from ..engine.marks import marks
from ..engine.trial import Trial
from ..errors import UserError
from ..hooks.base import Watcher
from ..language.kinds import for_people, literal
from ..language.paradigm import Paradigm
from ..language.structure import destination
from ..rigs import load_rig
from ..run.start import run_session
from .bounds import overhang

COLUMNS, MOST_PANELS = 3, 12
PANEL = 4.2  # inches
KEY = "Thin lines are not shown to the participant: green leads on, red fails, blue is an area, and purple a word."


class _Panel(NamedTuple):
    title: str
    span: str
    picture: Image
    caption: str


class _Scout(Watcher):
    """Keeps a valid trial of each phase, with each state's last scene and its marks, and skips the rest."""

    def __init__(self, wanted: Mapping[str, str]) -> None:
        self.found: dict[str, tuple[Trial, list[Scene], Mapping[str, Any]]] = {}
        self._wanted = wanted
        self.met = {name: set[str]() for name in wanted}
        self.columns = set[str]()

    def before_trial(self, trial: Trial, schedule: Schedule) -> None:
        self._trial, self._scenes = trial, []

    def refreshed(self, trial: Trial, time: float, new_state: bool) -> None:
        scene = trial.scene()
        marked = scene._replace(items=(*scene.items, *marks(scene, trial)))
        self._scenes[len(self._scenes) - (not new_state) :] = [marked]

    def after_trial(self, row: Mapping[str, Any], schedule: Schedule) -> None:
        if not row["valid"] or row["practice"]:
            return
        self.columns.update(row)
        own = {name: level_name(row[name]) for name in self._wanted if name in row}
        for name, level in own.items():
            self.met[name].add(level)
        if own.items() <= self._wanted.items():  # A phase need not have the names.
            self.found[row["phase"]] = self._trial, self._scenes, row
            schedule.pass_over(row["phase"])

    def require_a_match(self) -> None:
        for name, level in self._wanted.items() if self.columns else ():
            if not self.met[name]:
                raise UserError(f"--where: no trial has a value called {name!r}.{suggestion(name, self.columns)}")
            if not any(name in row and level_name(row[name]) == level for _, _, row in self.found.values()):
                asked = listed([f"{key} = {value}" for key, value in self._wanted.items()])
                raise UserError(
                    f"--where: the first participant's first session has no valid trial with {asked}."
                    + (suggestion(level, self.met[name]) if level not in self.met[name] else "")
                )


def draw_storyboard(
    paradigm: Paradigm, screen: Screen, seed: int, out: Path, where: Mapping[str, Any] | None = None
) -> None:
    """The trial is performed by the simulated observer, so that feedback shows real numbers."""
    wanted = {name: level_name(for_people(*literal(raw))) for name, raw in (where or {}).items()}
    scout, figure = _Scout(wanted), Figure()
    if out.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise UserError(f"{out}: give the picture a name that ends in .png, .pdf or .svg.")
    rig = load_rig("headless").model_copy(update={"screen": screen})
    with tempfile.TemporaryDirectory() as scratch:
        run_session(paradigm, rig, "preview", scratch, seed=seed, watchers=[scout], virtual=True)
    scout.require_a_match()
    if not any(len(scenes) > 1 for _, scenes, _ in scout.found.values()):
        raise UserError("The simulated observer completed no trial to draw. Try `oculab pilot`.")
    rows, levels = list[list[_Panel]](), {}
    for phase, (trial, scenes, values) in scout.found.items():
        panels = _panels(f"{phase}: " * (len(paradigm.phases) > 1), trial, scenes[:-1][:MOST_PANELS], screen)
        design = trial.scope.phase.spec.design
        columns = design.conditions[0] if isinstance(design.conditions, list) else ()
        varied = *wanted, *design.per_block, *design.factors, *design.balance, *columns
        levels |= {name: values[name] for name in varied if name in values}
        rows += [panels[start : start + COLUMNS] for start in range(0, len(panels), COLUMNS)]
    which = ", ".join(
        f"{name} = {f'{value:g}' if isinstance(value, float) else level_name(value)}" for name, value in levels.items()
    )
    title = f"{paradigm.spec.title or paradigm.spec.name}\n{shorten(which, 130, placeholder=' ...')}"
    _lay_out(figure, rows, screen.height / screen.width)
    figure.suptitle(title, y=1 - 0.12 / figure.get_figheight(), family=_families(paradigm), parse_math=False)
    out.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(out, dpi=150)


def _families(paradigm: Paradigm) -> list[str]:
    """The title quotes a trial's values, which may need the paradigm's fonts."""
    paths = [font.path for part in paradigm.parts for font in part.fonts_met.values()]
    for path in paths:
        fontManager.addfont(path)
    return ["DejaVu Sans", *(FontProperties(fname=path).get_name() for path in paths)]


def _panels(prefix: str, trial: Trial, scenes: list[Scene], screen: Screen) -> list[_Panel]:
    """All show the same middle part of the screen: as little as holds the stimuli, so that small ones can be seen."""
    whole = Projection(screen.head_on()).corner
    items = [item for scene in scenes for item in scene.items]
    share = next((s for s in (0.4, 0.55, 0.7, 0.85) if not any(overhang(item, 0.9 * s * whole) for item in items)), 1)
    part = screen.model_copy(update={"width": share * screen.width, "height": share * screen.height})
    span = f"{2 * Projection(part.head_on()).corner.real:.0f} deg across"
    return [
        _Panel(
            f"{prefix}{number + 1}. {visit.name} ({visit.duration:.0f} ms here)",
            span if number == 0 else "",
            snapshot(scene, part),
            _caption(trial, number, scene),
        )
        for number, (visit, scene) in enumerate(zip(trial.visits, scenes))
    ]


def _lay_out(figure: Figure, rows: list[list[_Panel]], proportion: float) -> None:
    """In inches, since captions differ in length."""
    picture = (PANEL - 0.3) * proportion
    heights = [picture + 0.8 + 0.16 * max(panel.caption.count("\n") for panel in row) for row in rows]
    width, height = PANEL * COLUMNS, sum(heights) + 0.75
    figure.set_size_inches(width, height)
    figure.text(0.15 / width, 0.08 / height, KEY, fontsize=7, color="grey")
    for place, row in enumerate(rows):
        bottom = height - 1.1 - sum(heights[:place]) - picture
        for column, panel in enumerate(row):
            box = (column * PANEL + 0.15) / width, bottom / height, (PANEL - 0.3) / width, picture / height
            axes = figure.add_axes(box, xticks=[], yticks=[])
            axes.imshow(panel.picture, aspect="auto")
            axes.set_title(panel.title, loc="left", fontsize=10)
            axes.set_title(panel.span, loc="right", fontsize=7, color="grey")
            style = {"va": "top", "fontsize": 8, "linespacing": 1.35, "parse_math": False}
            axes.text(0, -0.03, panel.caption, transform=axes.transAxes, **style)


def _caption(trial: Trial, number: int, scene: Scene) -> str:
    visit, states = trial.visits[number], trial.scope.phase.spec.trial
    lines = [f"\N{EIGHTH NOTE} {_sound_in_words(cue)}" for cue in scene.sounds]
    for exit in visit.exits:
        outcome = f"fails: {exit.spec.fail}" if exit.spec.fail else destination(states, visit.name, exit.spec)
        mark = "\N{BLACK RIGHT-POINTING SMALL TRIANGLE}" if exit is visit.taken else "\N{MIDDLE DOT}"
        lines.append(fill(f"{mark} {_in_words(exit)} \N{RIGHTWARDS ARROW} {outcome}", 64, subsequent_indent="   "))
    return "\n".join(lines)


def _sound_in_words(cue: Cue) -> str:
    return f"{cue.name}: {cue.sound.file.name}" if isinstance(cue.sound, Track) else "a beep"


def _in_words(exit: LiveExit) -> str:
    """A random duration is given by its distribution."""
    drawn = exit.scope.phase.spec.design.draw.get(str(exit.spec.after.raw)) if exit.spec.after else None
    return exit_in_words(exit, after=drawn.raw if drawn and drawn.random else "")
