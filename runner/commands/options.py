"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from ..language.paradigm import Paradigm

ParadigmName = Annotated[str, Argument(metavar="PARADIGM", help="A built-in paradigm, or a file.")]
RigName = Annotated[str | None, Option("--rig", help="A built-in rig, or a file.")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a parameter.")]
Study = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")]
SessionPath = Annotated[Path, Argument(metavar="SESSION", help="A session's folder.")]
StudyOut = Annotated[Path, Option("--out", metavar="STUDY", help="The study's folder.")]
FolderOut = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
Seed = Annotated[int | None, Option(min=0, help="Makes every random draw repeatable.")]
MaxTrials = Annotated[int | None, Option(min=1, help="Stop when a session has this many valid trials.")]
Jobs = Annotated[int | None, Option(min=1, help="How many processes; by default one a core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")]


def paradigm_from(name: str, overrides: list[str] | None) -> "Paradigm":
    from ..language.paradigm import load_paradigm
    from ..language.source import parse_overrides

    return load_paradigm(name, parse_overrides(overrides or []))
