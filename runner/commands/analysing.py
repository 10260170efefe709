"""Commands that write reports."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from ...analysis.models import TABLE_MODELS
from .options import FolderOut, Jobs, Scheduler, Study
from .progress import progress_bar


def analyse(
    study: Study,
    out: FolderOut,
    other: Annotated[
        Path | None, Option("--with", metavar="STUDY", help="A second study, to compare with.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Analyse a study with its paradigm's model: DIR/report.html, and CSV tables."""
    from ...analysis.batch import analyse_study

    with progress_bar("Analysing sessions") as progress:
        result = analyse_study(study, out, other=other, jobs=jobs, scheduler=scheduler, progress=progress)
    echo(f"Report: {result.report}")
    for path, reason in result.damaged.items():
        echo(f"Skipped {path}: {reason}", err=True)
    if result.damaged:
        raise Exit(1)


def fit(
    model: Annotated[str, Argument(help=", ".join(TABLE_MODELS))],
    table: Annotated[Path, Argument(help="A CSV file with a row for each trial.")],
    out: FolderOut,
) -> None:
    """Fit a model to a table from anywhere."""
    from ...analysis.batch import fit_table

    echo(f"Report: {fit_table(model, table, out)}")
