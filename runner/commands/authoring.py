"""Commands for writing a paradigm."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from ..catalogue import built_in_paradigms, built_in_rigs, find_paradigm
from ..errors import UserError
from .options import Overrides, ParadigmName, RigName, paradigm_from

if TYPE_CHECKING:
    from ..language.paradigm import Paradigm

SCHEMA_FILE = "paradigm.schema.json"


def list_built_ins() -> None:
    """List the built-in paradigms and rigs."""
    for heading, files, key in (
        ("Paradigms", built_in_paradigms(), "title: "),
        ("Rigs", built_in_rigs(), "description: "),
    ):
        echo(f"{heading}:")
        for name, path in files.items():
            lines = path.read_text(encoding="utf-8").splitlines()
            echo(f"  {name:23}{next((line.removeprefix(key) for line in lines if line.startswith(key)), '')}")


def new(
    name: Annotated[Path, Argument(help="The new folder.")],
    base: Annotated[str, Option("--from", metavar="PARADIGM", help="The paradigm to start from.")],
) -> None:
    """Start a study of your own, as NAME/paradigm.yaml."""
    from ..check.walk import walk_through
    from ..language.source import read_source
    from ..rigs import load_rig, screen_for

    paradigm, original, target = paradigm_from(base, None), find_paradigm(base), name / "paradigm.yaml"
    if target.exists():
        raise UserError(f"{target} exists already. Choose another name.")
    paradigm.source.data.pop("name")
    # A copy keeps the comments and tables. A variant, or one that names itself or a table elsewhere, is written whole.
    is_whole = not {"extends", "name"} & read_source(original).data.keys()
    is_near = all(file.is_relative_to(original.resolve().parent) for file in _sources(paradigm))
    is_copied = (is_whole and is_near) or paradigm.included
    text = original.read_text(encoding="utf-8") if is_copied else paradigm.as_yaml()
    met = walk_through(paradigm, screen_for(paradigm, load_rig("headless"))).files
    files = {} if paradigm.included else {file: paradigm.file(file) for file in _named_files(paradigm, met)}
    files |= _files_beside(paradigm, met, original) if is_copied else {}
    name.mkdir(parents=True, exist_ok=True)
    for file, source in files.items():
        copy = name / file  # A full path stays as it is, and so is not copied.
        if not copy.exists() and copy.resolve().is_relative_to(name.resolve()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    (name / SCHEMA_FILE).write_text(_schema(), encoding="utf-8")
    text = "".join(line for line in text.splitlines(keepends=True) if "yaml-language-server" not in line)
    target.write_text(f"# yaml-language-server: $schema={SCHEMA_FILE}\n{text}", encoding="utf-8")
    echo(f"Wrote {target}. Edit it, and then run: oculab check {target}")


def _named_files(part: "Paradigm", met: Iterable[tuple[str, str]]) -> list[str]:
    model = part.spec.analysis.model.rpartition(":")[0]
    shown = [file for label, file in met if label == part.label and part.file(file).is_file()]
    fonts = [name for name in part.fonts_met if part.file(name).is_file()]
    return list(filter(None, [*part.code_files(), model, *shown, *fonts]))


def _sources(paradigm: "Paradigm") -> set[Path]:
    """Its YAML files and tables. A workbook's name may end in that of a sheet."""
    found = {Path(place.file) for place in paradigm.source.places.values()}
    found |= {table.path for part in paradigm.parts for table in part.source.trial_lists.values()}
    return {path.with_name(path.name.partition(":")[0]).resolve() for path in found}


def _files_beside(paradigm: "Paradigm", met: Iterable[tuple[str, str]], original: Path) -> dict[str, Path]:
    """All that it is made of, by their places in its folder. Built-in paradigms are found by name."""
    used = [*_sources(paradigm), *(part.file(file) for part in paradigm.parts for file in _named_files(part, met))]
    folder, ours = original.resolve().parent, {original.resolve(), *built_in_paradigms().values()}
    own = {file.resolve() for file in used} - ours
    return {str(file.relative_to(folder)): file for file in own if file.is_relative_to(folder)}


def check(paradigm: ParadigmName, rig: RigName = None, overrides: Overrides = None) -> None:
    """Find every mistake in a paradigm, and count its trials."""
    from ..check.summary import summary
    from ..check.walk import walk_through
    from ..language.paradigm import draft_paradigm
    from ..language.source import parse_overrides
    from ..rigs import load_rig, screen_for
    from ..storage.stocking import require_whole_videos

    draft = draft_paradigm(paradigm, parse_overrides(overrides or []))
    checked_rig = load_rig(rig or "headless")
    screen = screen_for(draft, checked_rig)
    walked = walk_through(draft, screen, in_lab=checked_rig.is_lab)
    require_whole_videos(walked.playlist.media_files)
    echo("\n".join(summary(draft, screen, walked)))


def preview(
    paradigm: ParadigmName,
    out: Annotated[Path, Option(metavar="FILE.png", help="The picture to write.")],
    rig: RigName = None,
    seed: Annotated[int, Option(min=0, help="Another seed shows another trial.")] = 1,
    where: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Draw a trial that has this value, such as item=3.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Draw one trial's states as a storyboard."""
    from ..check.storyboard import draw_storyboard
    from ..language.source import parse_overrides
    from ..rigs import load_rig, screen_for

    loaded = paradigm_from(paradigm, overrides)
    screen = screen_for(loaded, load_rig(rig or "headless"))
    draw_storyboard(loaded, screen, seed, out, parse_overrides(where or [], "--where"))
    echo(f"Wrote {out}")


def schema(rig: Annotated[bool, Option("--rig", help="Of rig files instead.")] = False) -> None:
    """Print the JSON Schema of paradigm files, for an editor."""
    echo(_schema(rig=rig))


def _schema(*, rig: bool = False) -> str:
    from ...hardware.rig import Rig
    from ..language.schema import ParadigmFile

    return json.dumps((Rig if rig else ParadigmFile).model_json_schema(), indent=1)
