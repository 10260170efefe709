"""`oculab export`."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer, echo

from ..errors import UserError
from .options import FolderOut, Jobs, Study
from .progress import progress_bar

if TYPE_CHECKING:
    from ...analysis.session import Session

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
            units=variable_units,
            jobs=jobs,
            progress=progress,
        )
    for notice in done.notices:
        echo(notice)
    echo(f"Wrote {done.sessions} session{'s' * (done.sessions != 1)} to {out}")
    if done.damaged:
        raise Exit(1)


def variable_units(session: "Session") -> dict[str, str]:
    """The unit of each column that has one. Only the language can work them out, which analyses do not import."""
    from ...analysis.errors import DataError
    from ...hardware.units import unit_name
    from ..language.paradigm import stored_paradigm

    if "recording" in session.meta:
        return {}
    try:
        phases = stored_paradigm(session.meta["paradigm"], session.path).phases.values()
    except UserError as error:
        raise DataError(str(error)) from None
    return {
        column: unit_name(kind.unit).replace("deg", "degree").replace("cpd", "1/degree").replace("m2", "m^2")
        for phase in phases
        for name, kind in phase.names.kinds.items()
        if kind.unit and any(kind.unit)
        for column in ((f"{name}_x", f"{name}_y") if kind.name == "point" else (name,))
    }
