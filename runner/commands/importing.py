"""The command that turns other programs' recordings into sessions."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, echo

from ...analysis.errors import DataError
from ..errors import UserError
from .options import RigName, StudyOut

if TYPE_CHECKING:
    from ...analysis.importing import ImportMapping

_ENDINGS = (".asc", ".asc.gz", ".edf")


def import_(
    recordings: Annotated[list[Path], Argument(metavar="RECORDING...", help="ASC or EDF files, or folders of them.")],
    out: StudyOut,
    rig: RigName = None,
    mapping: Annotated[Path | None, Option(metavar="FILE", help="How the messages describe a study.")] = None,
    participant: Annotated[str | None, Option(metavar="ID", help="By default, the file's name.")] = None,
    session: Annotated[int | None, Option(min=1, help="The session's number.")] = None,
    eye: Annotated[str | None, Option(help="left or right. By default, the better one.")] = None,
    geometry: Annotated[str | None, Option(help="`rig` uses the rig's even where the file has its own.")] = None,
    trial_starts: Annotated[str | None, Option(metavar="PATTERN", help="Instead of TRIALID.")] = None,
    trial_ends: Annotated[str | None, Option(metavar="PATTERN", help="Instead of TRIAL_RESULT.")] = None,
) -> None:
    """Make a session of each EyeLink recording."""
    from ...analysis.importing import Importer

    given = {"eye": eye, "geometry": geometry, "trial_starts": trial_starts, "trial_ends": trial_ends}
    rules = _read_mapping(mapping, {key: value for key, value in given.items() if value})
    folder = mapping.parent if mapping else Path()
    screen, meta = _apparatus(rig)
    importer = Importer(out, rules, screen, participant, session, meta | _study(rules, folder), folder)
    failed = False
    for path in [path for each in recordings for path in _files(each)]:
        try:
            result = importer.add(path)
        except DataError as error:
            echo(f"Error: {error}", err=True)
            failed = True
            continue
        echo(f"{path} -> {result.path}: {result.valid} valid trials of {result.trials}")
        for note in result.notes:
            echo(f"  {note}")
    if failed:
        raise Exit(1)


def _files(path: Path) -> list[Path]:
    """A Windows shell leaves wildcards to us."""
    if path.is_dir():
        found = [each for each in path.glob("[!.]*") if each.name.lower().endswith(_ENDINGS)]
    elif not path.exists() and "*" in path.name:
        found = list(path.parent.glob(path.name))
    else:
        return [path]
    if not found:
        raise UserError(f"There is no ASC or EDF file in {path}.")
    # With --participant this is the order of the sessions, so day10 must follow day9.
    return sorted(found, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.name.lower()))


def _read_mapping(path: Path | None, options: dict[str, str]) -> "ImportMapping":
    from ...analysis.importing import ImportMapping
    from ..errors import Place
    from ..language.source import Source, read_source
    from ..language.validation import validate

    source = read_source(path) if path else Source("the command", {})
    source.data |= options
    source.places |= {(key,): Place(f"--{key.replace('_', '-')}") for key in options}
    mapping, _ = validate(source, ImportMapping)
    source.raise_problems()
    return mapping


def _apparatus(name: str | None) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    from ..rigs import load_rig

    if name is None:
        return None, {}
    rig = load_rig(name)
    if rig.screen is None:
        raise UserError(f"The rig {rig.name} has no `screen`. Give the one on which the recording was made.")
    return dict(rig.screen), {"rig": rig.model_dump(mode="json")}


def _study(mapping: "ImportMapping", folder: Path) -> dict[str, Any]:
    """What tells `oculab analyse` which model to use, and with which parameters."""
    from ..catalogue import find_paradigm
    from ..language.paradigm import load_paradigm

    if mapping.paradigm is None:
        if mapping.parameters:
            raise UserError("The mapping has `parameters`, but names no `paradigm` that they belong to.")
        return {}
    paradigm = load_paradigm(find_paradigm(mapping.paradigm, folder), mapping.parameters)
    return {"paradigm": paradigm.source.data, "parameters": paradigm.plain_parameters}
