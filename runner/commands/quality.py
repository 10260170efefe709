"""The command that reports on data quality."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from .progress import progress_bar


def quality(
    path: Annotated[Path, Argument(metavar="SESSION", help="A session's folder, or a study's for all of them.")],
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="By default STUDY/quality. Each session gets a folder in it.")
    ] = None,
) -> None:
    """Say whether a session is usable, and report accuracy, precision, data loss, drift and failed trials."""
    from ...analysis.quality import save_quality, save_study_quality
    from ...analysis.sessions.format import META, read_meta, refuse_inside_session, session_folders
    from ...analysis.study.survey import survey

    if out:
        refuse_inside_session(out)
    if (path / META).exists() or not (session_folders(path) or survey(path).damage):
        read_meta(path)  # It says what is wrong with a folder that is no session.
        sessions = [save_quality(path, out)]
        page = sessions[0].page
    else:
        with progress_bar("Sessions") as progress:
            page, sessions = save_study_quality(path, out, progress)
    for each in sessions:
        echo(f"{each.session.name}. {each.verdict}", err=not each.page)
    if page:
        echo(f"Report: {page}")
    if any(each.is_damaged for each in sessions):
        raise Exit(1)
