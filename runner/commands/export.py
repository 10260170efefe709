"""`oculab export`."""

from typing import Annotated

from typer import Exit, Option, Typer, echo

from ...analysis.words import count
from .options import FolderOut, Jobs, Study
from .progress import progress_bar

app = Typer(help="Write a study in a format for sharing.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def bids(
    study: Study,
    out: FolderOut,
    author: Annotated[list[str] | None, Option(metavar="NAME", help="An author; once for each.")] = None,
    licence: Annotated[str | None, Option("--licence", "--license", help="Such as CC0 or CC-BY-4.0.")] = None,
    dates: Annotated[bool, Option("--dates", help="Include when each run began.")] = False,
    notes: Annotated[bool, Option("--notes", help="Include the operator's notes.")] = False,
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
            overwrite=overwrite,
            jobs=jobs,
            progress=progress,
        )
    for notice in done.notices:
        echo(notice)
    echo(f"Wrote {count(done.sessions, 'session')} to {out}")
    if done.damaged:
        raise Exit(1)
