"""Commands that describe, check and measure a lab's rig."""

import re
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option, Typer, echo, prompt

from ..errors import UserError
from .running import TrackedEye

if TYPE_CHECKING:
    from ...hardware.rig import Rig, Screen

app = Typer(help="Describe, check and measure a lab's rig.", no_args_is_help=True, rich_markup_mode=None)
gamma = Typer(help="Measure the screen with a photometer.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(gamma, name="gamma")

RigName = Annotated[str, Argument(metavar="RIG", help="A rig's file, or a built-in rig.")]
Readings = Annotated[Path, Argument(metavar="READINGS", help="A CSV file, with luminances in cd/m2.")]


class TrackerKind(StrEnum):
    eyelink = "eyelink"
    double = "eyelink-double"
    none = "none"


def _resolution(text: str) -> str:
    if not re.fullmatch(r"\s*\d+\s*[xX,\N{MULTIPLICATION SIGN} ]\s*\d+\s*", text):
        raise BadParameter("give the width and height in pixels, such as 1280x1024")
    return text


def _quantity(unit: str, low: float, high: float) -> Callable[[str], str]:
    """Reads an answer or an option. A bare number has this unit."""

    def checked(text: str) -> str:
        from ...hardware.units import in_usual_unit, quantity, unit_name

        parsed = quantity(text := text.replace(",", ".")) or quantity(f"{text} {unit}")
        if not parsed or unit_name(parsed[1]) != unit or not low <= (value := in_usual_unit(*parsed)) <= high:
            raise BadParameter(f"give a number from {low:g} to {high:g} {unit}")
        return f"{value:g} {unit}"

    return checked


def _measure(unit: str, low: float, high: float, question: str) -> Any:
    """An option that is asked for if it is left out."""
    parser = _quantity(unit, low, high)
    return Option(prompt=f"{question}, in {unit}", help=f"{question}.", parser=parser, metavar=unit.upper())


_EYE_HEIGHT = "How far the eye is above the picture's centre (negative if below)"
_eye_height = _quantity("cm", -500, 500)


def _unused(path: Path) -> Path:
    path = path if path.suffix.lower() in (".yaml", ".yml") else path.with_name(f"{path.name}.yaml")
    if path.exists():
        raise UserError(f"{path} exists already. Edit it, or choose another name.")
    return path


@app.command()
def new(
    file: Annotated[Path, Argument(metavar="FILE", help="Such as lab.yaml.", callback=_unused, is_eager=True)],
    resolution: Annotated[
        str, Option(prompt="Resolution, such as 1280x1024", help="In pixels.", parser=_resolution, metavar="WxH")
    ],
    width: Annotated[str, _measure("cm", 5, 1000, "Width of the picture, not of the glass")],
    height: Annotated[str, _measure("cm", 5, 1000, "Height of the picture")],
    distance: Annotated[str, _measure("cm", 10, 1000, "From the eye to the screen's centre")],
    refresh: Annotated[str, _measure("Hz", 20, 2000, "Refresh rate")],
    eye_above_centre: Annotated[str | None, Option(help=f"{_EYE_HEIGHT}.", parser=_eye_height, metavar="CM")] = None,
    screen: Annotated[int | None, Option(min=0, help="The participant's screen, counted from 0.")] = None,
    tracker: Annotated[TrackerKind, Option(help="`none` is for studies without gaze.")] = TrackerKind.eyelink,
    address: Annotated[str | None, Option(help="The EyeLink Host PC's.")] = None,
    eye: Annotated[TrackedEye, Option(case_sensitive=False, help="The eye to track, or both.")] = TrackedEye.right,
    lighting: Annotated[str | None, Option(help="For the methods section.")] = None,
    head_restraint: Annotated[str | None, Option(help="For the methods section.")] = None,
    backup: Annotated[Path | None, Option(metavar="DIR", help="It gets a copy of each session.")] = None,
) -> None:
    """Write a rig file. It asks for the measurements that the options leave out, and connects to nothing."""
    from ..rigging.rig_file import create

    if sys.stdin.isatty():
        eye_above_centre = eye_above_centre or prompt(f"{_EYE_HEIGHT}, in cm", value_proc=_eye_height)
        if tracker == TrackerKind.eyelink and not address:
            address = prompt("The Host PC's address (as it is delivered, 100.1.1.1)", "", show_default=False)
        screen = prompt("The participant's screen, counted from 0", 0) if screen is None else screen
        lighting = lighting or prompt("The room's lighting", "", show_default=False)
        head_restraint = head_restraint or prompt("Head restraint", "", show_default=False)

    def given(**values: Any) -> dict[str, Any]:
        return {key: value for key, value in values.items() if value not in (None, "")}

    pixels = [int(number) for number in re.findall(r"\d+", resolution)]
    sizes = given(width=width, height=height, distance=distance, eye_above_centre=eye_above_centre, refresh=refresh)
    description = given(
        name=file.stem,
        display="fullscreen",
        screen={"number": screen or 0, "resolution": pixels, **sizes},
        tracker=given(kind=tracker.value, address=address, eye=eye.value),
        lighting=lighting,
        head_restraint=head_restraint,
        backup=backup and str(backup.absolute()),
    )
    create(file, description)
    if backup and backup.absolute().parent.is_dir():
        backup.mkdir(exist_ok=True)
    if tracker == TrackerKind.eyelink and not address:
        echo("The Host PC's `address` has yet to be added, under `tracker`.")
    if not eye_above_centre:
        echo("The eye is taken to be level with the screen's centre. If it is not, add `eye_above_centre`.")
    echo(f"Wrote {file}. Next: oculab rig check {file}")


@app.command()
def check(
    rig: RigName,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, NAME-protocols beside the file.")] = None,
    refreshes: Annotated[int, Option(min=50, max=100_000, help="How many to time.")] = 1000,
    trials: Annotated[int, Option(min=2, max=1000, help="How many to run, of 2 s each.")] = 20,
    tracker: Annotated[bool, Option(help="Whether to connect to the tracker.")] = True,
    light: Annotated[bool, Option("--light", help="Time the light, with a photodiode on the sound input.")] = False,
    sound: Annotated[bool, Option("--sound", help="Time a sound, with a microphone.")] = False,
    keys: Annotated[bool, Option("--keys", help="Try each response key and button.")] = False,
    device: Annotated[str | None, Option("--input", help="The sound input's number, or part of its name.")] = None,
    study: Annotated[Path, Option(metavar="DIR", help="Where sessions will go, to check that disk.")] = Path(),
) -> None:
    """Measure the screen's timing, try each device, and save the protocol. It fails if the rig is not ready."""
    from ..rigging.inspection import Inspection, Options
    from ..rigging.protocol import ProtocolFile
    from ..rigs import load_rig

    loaded, options = load_rig(rig), Options(refreshes, trials, tracker, light, sound, keys, device, study)
    inspection = Inspection(loaded, _screen_of(loaded), options)
    protocol = ProtocolFile(inspection, out or _protocols(rig))
    try:
        with closing(inspection.run()) as findings:
            for finding in findings:
                echo(f"{finding.verdict.upper():9} {finding.check:13} {finding.finding}")
                protocol.save(figures=False)
    finally:
        protocol.save(figures=True)
        echo(f"Protocol: {protocol.page}\nIf you ask for help, send that one file.")
    if inspection.results.checks("failed"):
        raise Exit(1)
    if inspection.results.checks("unchecked"):
        raise Exit(3)


@gamma.command()
def patches(
    rig: RigName,
    out: Annotated[Path, Option(metavar="FILE", help="A new CSV file, to write the readings in.")],
    verify: Annotated[bool, Option("--verify", help="Show luminances by the rig's table, not levels.")] = False,
) -> None:
    """Show greys for a photometer, one at a time."""
    from ...hardware.clock import Clock
    from ..rigging import photometry
    from ..rigs import load_rig
    from ..run.devices import open_display, require_display

    screen = _screen_of(loaded := load_rig(rig))
    if loaded.display == "none":
        raise UserError(f"The rig {loaded.name} has no display.")
    require_display(loaded)
    if out.exists():
        raise UserError(f"{out} exists already, and may hold readings. Choose another name.")
    values = photometry.targets(screen) if verify else photometry.LEVELS
    shown = [
        (photometry.level_for(value, screen), f"{value:g} cd/m2") if verify else (int(value), f"level {value}")
        for value in values
    ]
    raw = screen.model_copy(update={"gamma": "linear", "luminance": None})
    with closing(open_display(loaded, raw, Clock(), strict=False)) as display:
        rows = [f"{'asked' if verify else 'level'},luminance\n", *(f"{value:g},\n" for value in values)]
        out.write_text("".join(rows), encoding="utf-8")
        echo(f"Write each reading into {out}. Then: oculab rig gamma {'verify' if verify else 'apply'} {rig} {out}")
        photometry.show_patches(display, shown)


@gamma.command()
def apply(rig: RigName, readings: Readings) -> None:
    """Write readings, with the columns level and luminance, into the rig's file."""
    from ..rigging.photometry import fit_gamma, read_luminance
    from ..rigging.rig_file import store_luminance

    if not Path(rig).is_file():
        raise UserError(f"{rig} is not a file. A luminance table belongs to your own rig: `oculab rig new`.")
    table = read_luminance(readings)
    store_luminance(Path(rig), table)
    echo(f"{rig} now has {len(table)} readings, from {table[0]:g} to {table[255]:g} cd/m2.")
    echo(f"Its gamma is about {fit_gamma(table):.2f}. Next: oculab rig gamma patches {rig} --verify --out FILE")


@gamma.command()
def verify(rig: RigName, readings: Readings) -> None:
    """Hold fresh readings, with the columns asked and luminance, against the rig's table."""
    from ...analysis.report import write_csv
    from ..rigging import photometry
    from ..rigs import load_rig

    table = photometry.verify(readings, _screen_of(load_rig(rig)))
    for asked, _, read, error, ok in table.itertuples(index=False):
        echo(f"{'OK' if ok else 'FAILED':8} asked for {asked:g} cd/m2, read {read:g} ({error:+.2f})")
    _protocols(rig).mkdir(exist_ok=True)
    write_csv(table, saved := _protocols(rig) / f"luminance-{datetime.now():%Y-%m-%d-%H%M%S}.csv")
    echo(f"Protocol: {saved}")
    if not table["ok"].all():
        raise UserError("The screen does not match its table. Let it warm up, and measure it again.")


def _screen_of(rig: "Rig") -> "Screen":
    """A rig for piloting has no screen of its own, and is checked on a usual one."""
    from ...hardware.rig import Screen
    from ..language.schema import Apparatus

    return rig.screen or Screen.model_validate(Apparatus().screen.model_dump())


def _protocols(rig: str) -> Path:
    return Path(rig).with_name(f"{Path(rig).stem}-protocols")
