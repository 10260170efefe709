"""Commands that write reports."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, echo

from ...analysis.models import TABLE_MODELS
from ..errors import UserError
from .options import FolderOut, Jobs, ParadigmName, Scheduler, Study, paradigm_from
from .progress import progress_bar


def analyse(
    study: Study,
    out: FolderOut,
    other: Annotated[Path | None, Option("--with", metavar="STUDY", help="A second study, to compare with.")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a key of the paradigm's `analysis`.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Analyse a study with its paradigm's model: DIR/report.html, and CSV tables."""
    from ...analysis.batch import analyse_study
    from ..language.source import parse_overrides

    options = parse_overrides(changes or [])
    with progress_bar("Analysing sessions") as progress:
        result = analyse_study(
            study, out, other=other, options=options, jobs=jobs, scheduler=scheduler, progress=progress
        )
    for notice in result.notices:
        echo(notice, err=True)
    echo(f"Report: {result.report}")
    if result.damaged:
        raise Exit(1)


def fit(
    model: Annotated[str, Argument(help=", ".join(TABLE_MODELS))],
    table: Annotated[Path, Argument(help="A CSV file with a row for each trial.")],
    out: FolderOut,
) -> None:
    """Fit a model to a table from anywhere."""
    from ...analysis.batch import fit_table

    echo(f"Report: {fit_table(model, table, out.resolve())}")


def power(
    paradigm: ParadigmName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")] = Path("oculab-power"),
    participants: Annotated[list[str] | None, Option(metavar="N,N", help="By default, the paper's.")] = None,
    trials: Annotated[list[str] | None, Option(metavar="N,N", help="Each one's; by default the paper's.")] = None,
    effect: Annotated[list[str] | None, Option(metavar="NAME=SIZE", help="The report lists the names.")] = None,
    scale: Annotated[list[str] | None, Option(metavar="X,X", help="Multiplies every effect; 0 is none.")] = None,
    studies: Annotated[int, Option(min=1, max=100_000, help="How many to simulate of each design.")] = 200,
    seed: Annotated[int, Option(min=0, help="Makes the result repeatable.")] = 1,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate and fit many studies: power, parameter recovery and interval coverage."""
    from ...analysis.power import DESIGN_NOTICE, Designs, power_report

    spec = paradigm_from(paradigm, None).spec
    pairs = [entry.partition("=") for entry in effect or ()]
    effects = {name.strip(): _numbers("--effect", [size], float)[0] for name, _, size in pairs}
    sizes = _numbers("--participants", participants, int), _numbers("--trials", trials, int)
    designs = Designs(*sizes, _numbers("--scale", scale, float), effects)
    with progress_bar("Simulating studies") as progress:
        report = power_report(spec.analysis.model, designs, studies, seed, jobs, scheduler, progress)
    echo(DESIGN_NOTICE, err=True)
    echo(f"Report: {report.save(out.resolve())}")


def _numbers(option: str, entries: list[str] | None, kind: Callable[[str], Any]) -> list[Any]:
    try:
        return [kind(word) for entry in entries or () for word in entry.split(",")]
    except ValueError:
        raise UserError(f"{option} needs {'whole ' * (kind is int)}numbers, got {' '.join(entries or ())!r}.") from None
