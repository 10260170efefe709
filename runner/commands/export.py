"""`oculab export`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer, echo

from ...analysis.words import count
from ..errors import UserError
from .options import FolderOut, Jobs, Study
from .progress import progress_bar

if TYPE_CHECKING:
    from ...analysis.bids import Exported
    from ...analysis.exporting import ExportedTables

app = Typer(help="Write a study as tables, or in a format for sharing.", no_args_is_help=True, rich_markup_mode=None)
Details = Annotated[bool, Option("--details", help="Include the participants' details, such as their age.")]


@app.command()
def bids(
    study: Study,
    out: FolderOut,
    author: Annotated[list[str] | None, Option(metavar="NAME", help="An author; once for each.")] = None,
    licence: Annotated[str | None, Option("--licence", "--license", help="Such as CC0 or CC-BY-4.0.")] = None,
    dates: Annotated[bool, Option("--dates", help="Include when each run began.")] = False,
    notes: Annotated[bool, Option("--notes", help="Include the operator's notes.")] = False,
    details: Details = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export's files.")] = False,
    jobs: Jobs = None,
) -> None:
    """Write eye-tracking BIDS 1.11."""
    from ...analysis.bids import export_bids

    with progress_bar("Sessions") as progress:
        done = export_bids(
            study,
            out,
            authors=author or (),
            licence=licence,
            dates=dates,
            notes=notes,
            details=details,
            overwrite=overwrite,
            jobs=jobs,
            progress=progress,
        )
    _tell(done, out)


@app.command()
def tables(
    study: Study,
    out: FolderOut,
    period: Annotated[
        str | None, Option(metavar="FROM[:TO]", help="Measure each trial between two states or messages.")
    ] = None,
    events: Annotated[str, Option(metavar="METHOD|microsaccades|tracker", help="How events are found.")] = "adaptive",
    samples: Annotated[bool, Option("--samples", help="Write samples.parquet too.")] = False,
    bin: Annotated[float | None, Option(metavar="MS", help="Average its rows over bins of this length.")] = None,
    areas: Annotated[str, Option(metavar="KIND", help="Of a text: word, character, region or stimulus.")] = "word",
    eye: Annotated[str | None, Option(metavar="left|right|both", help="By default, the gaze that decided.")] = None,
    lines: Annotated[bool, Option(help="Assign the fixations on a passage to its lines.")] = True,
    merge: Annotated[float | None, Option(metavar="MS", help="Merge shorter fixations into a neighbour.")] = None,
    merge_within: Annotated[float, Option(metavar="DEG", help="How near that neighbour must be.")] = 0.5,
    shortest: Annotated[float | None, Option(metavar="MS", help="Then drop shorter fixations.")] = None,
    longest: Annotated[float | None, Option(metavar="MS", help="And longer ones.")] = None,
    pursuit: Annotated[bool | None, Option(help="Tell pursuit from fixation. By default, while things move.")] = None,
    details: Details = False,
    jobs: Jobs = None,
) -> None:
    """Write tables of fixations, saccades, blinks, areas and messages."""
    from ...analysis.exporting import export_tables

    with progress_bar("Sessions") as progress:
        done = export_tables(
            study,
            out,
            period=period,
            events=events,
            samples=samples,
            bin=bin,
            areas=areas,
            eye=eye,
            lines=lines,
            merge=merge,
            merge_within=merge_within,
            shortest=shortest,
            longest=longest,
            pursuit=pursuit,
            details=details,
            jobs=jobs,
            progress=progress,
        )
    _tell(done, f"{out}: {', '.join(path.name for path in done.files.values())}")


@app.command()
def course(
    study: Study,
    signal: Annotated[str, Argument(metavar="SIGNAL", help="Such as pupil, looks or microsaccade_rate.")],
    out: Annotated[Path, Option("--out", metavar="FILE", help="The CSV file to write.")],
    window: Annotated[str, Option(metavar="FROM:TO", help="In ms, such as -200:2500.")],
    align: Annotated[
        str | None, Option(metavar="MOMENT", help="The state or message at time 0. By default, the trial's start.")
    ] = None,
    bin: Annotated[float, Option(metavar="MS", help="The length of a bin.")] = 20,
    baseline: Annotated[str | None, Option(metavar="FROM:TO", help="Subtract each trial's mean over this.")] = None,
    keys: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="eye, most_loss, areas, toward or camera.")
    ] = None,
) -> None:
    """Write a time course, with a row for each trial and bin."""
    from ...analysis.exporting.course import export_course
    from ..language.source import parse_overrides

    given = {"signal": signal, "align": align, "window": _span("window", window), "bin": bin}
    given |= {"baseline": baseline and _span("baseline", baseline)} | parse_overrides(keys or [])
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", UserWarning)
        rows = export_course(study, out, given)
    for each in said:
        echo(each.message)
    echo(f"Wrote {count(rows, 'row')} to {out}")


def _tell(done: "Exported | ExportedTables", where: Path | str) -> None:
    for notice in done.notices:
        echo(notice)
    echo(f"Wrote {count(done.sessions, 'session')} to {where}")
    if done.damaged:
        raise Exit(1)


def _span(option: str, text: str) -> list[float | str]:
    """A time with a unit is left for the time course to read."""

    def time(part: str) -> float | str:
        try:
            return float(part)
        except ValueError:
            return part

    if text.count(":") != 1:
        raise UserError(f"--{option} must be FROM:TO, such as -200:1500, and is {text!r}.")
    return [time(part) for part in text.split(":")]
