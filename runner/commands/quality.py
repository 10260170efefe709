"""The command that reports on data quality."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from ...analysis.errors import DataError
from ..errors import UserError


def quality(
    path: Annotated[Path, Argument(metavar="SESSION", help="A session's folder, or a study's for all of them.")],
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="By default STUDY/quality. Each session gets a folder in it.")
    ] = None,
) -> None:
    """Report accuracy, precision, data loss, drift and failed trials, on one page."""
    from ...analysis.quality import save_quality_report
    from ...analysis.session import load_session
    from ...analysis.session_format import META, session_folders

    if out and any((folder / META).exists() for folder in (out.resolve(), *out.resolve().parents)):
        raise UserError(f"{out} is inside a session, which an analysis never changes. Choose another folder.")
    failed = False
    for folder in session_folders(path) or [path]:
        try:
            echo(f"Report: {save_quality_report(load_session(folder), out)}")
        except DataError as error:
            echo(f"Error: {error}", err=True)
            failed = True
    if failed:
        raise Exit(1)
