"""Commands that write reports."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, echo

from ...analysis.pipeline.preparing import for_sessions
from ...analysis.pipeline.workers import shared_work
from ...analysis.sessions.damage import ADVICE
from ..errors import UserError
from .options import FolderOut, Jobs, Overrides, ParadigmName, Scheduler, Study, paradigm_from
from .progress import progress_bar

ModelOptions = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Set an option of the model, as under `analysis`.")
]


def analyse(
    study: Study,
    out: FolderOut,
    model: Annotated[str | None, Option(metavar="FILE.py:NAME", help="Your own model, or another of ours.")] = None,
    other: Annotated[Path | None, Option("--with", metavar="STUDY", help="A second study, to compare with.")] = None,
    changes: ModelOptions = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Analyse a study with its paradigm's model: DIR/report.html, and CSV tables."""
    with shared_work(jobs, for_sessions):  # Before the imports, which a helper has to make too.
        from ...analysis.pipeline.batch import analyse_study
        from ..language.source import parse_overrides

        options = parse_overrides(changes or [])
        with progress_bar("Analysing sessions") as progress:
            result = analyse_study(
                study, out, model=model, other=other, options=options, jobs=jobs, scheduler=scheduler, progress=progress
            )
    for notice in result.notices:
        echo(notice, err=True)
    echo(f"Report: {result.report}")
    for loss in result.losses:
        echo(loss, err=True)
    if result.damaged:
        echo(ADVICE, err=True)
    if result.damaged or result.losses:
        raise Exit(1)


def fit(
    model: Annotated[str, Argument(help="general, mixture, qlearning, decode, or FILE.py:NAME")],
    table: Annotated[Path, Argument(help="A CSV or XLSX file with a row for each trial.")],
    out: FolderOut,
    changes: ModelOptions = None,
) -> None:
    """Fit a model to a table from anywhere."""
    from ...analysis.pipeline.batch import fit_table
    from ..language.source import parse_overrides

    echo(f"Report: {fit_table(model, table, out.resolve(), parse_overrides(changes or []))}")


def power(
    paradigm: ParadigmName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")] = Path("oculab-power"),
    participants: Annotated[list[str] | None, Option(metavar="N,N", help="By default, the paper's.")] = None,
    trials: Annotated[list[str] | None, Option(metavar="N,N", help="Each one's; by default as planned.")] = None,
    effect: Annotated[list[str] | None, Option(metavar="NAME=SIZE", help="The report lists the names.")] = None,
    scale: Annotated[list[str] | None, Option(metavar="X,X", help="Multiplies every effect; 0 is none.")] = None,
    studies: Annotated[int, Option(min=1, max=100_000, help="How many to simulate of each design.")] = 200,
    seed: Annotated[int, Option(min=0, help="Makes the result repeatable.")] = 1,
    overrides: Overrides = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate and fit many studies: power, parameter recovery and interval coverage."""
    from ...analysis.pipeline.battery_power import save_power_of_parts
    from ...analysis.pipeline.power import Designs, power_report
    from ..check.walk import walk_through
    from ..describing.design import own_model, whole_design
    from ..rigs import load_rig, screen_for

    checked = paradigm_from(paradigm, overrides)
    walk_through(checked, screen_for(checked, load_rig("headless")))
    pairs = [entry.partition("=") for entry in effect or ()]
    effects = {name.strip(): _numbers("--effect", [size], float)[0] for name, _, size in pairs}
    sizes = _numbers("--participants", participants, int), _numbers("--trials", trials, int)
    designs = Designs(*sizes, _numbers("--scale", scale, float), effects)
    with progress_bar("Simulating studies") as progress:
        design, out = whole_design(checked, seed), out.resolve()
        simulate = partial(power_report, studies=studies, seed=seed, jobs=jobs, scheduler=scheduler, progress=progress)
        if checked.included:
            page = save_power_of_parts(
                design, designs, {each.label: own_model(each) for each in checked.parts}, simulate, out
            )
        else:
            page = simulate(design, designs, own_model=own_model(checked)).save(out)
    echo(f"Report: {page}")


def _numbers(option: str, entries: list[str] | None, kind: Callable[[str], Any]) -> list[Any]:
    try:
        return [kind(word) for entry in entries or () for word in entry.split(",")]
    except ValueError:
        raise UserError(f"{option} needs {'whole ' * (kind is int)}numbers, got {' '.join(entries or ())!r}.") from None
