"""What follows a live run: the backup and the quality report. Neither can harm the session."""

from collections.abc import Iterator
from pathlib import Path

from ..analysis.errors import DataError
from ..analysis.session_format import read_attempts
from ..hardware.rig import Rig
from .backup import back_up
from .errors import UserError
from .fetching import files_left_behind


def aftercare(path: Path, rig: Rig, *, report: bool) -> Iterator[tuple[bool, str]]:
    """Lines for the operator, each with whether all is well."""
    if files_left_behind(path):
        yield True, f"A tracker file is still on the Host PC. Get it with: oculab fetch {path}"
    if rig.backup:
        try:
            yield True, f"Backup, verified: {back_up(path, Path(rig.backup))}"
        except (OSError, UserError) as error:
            yield (False, f"The session is saved, but its BACKUP FAILED: {error} Try: oculab backup {path} --to DIR")
    if report and read_attempts(path):
        from ..analysis.quality import save_quality_report
        from ..analysis.session import load_session

        try:
            yield True, f"Quality report: {save_quality_report(load_session(path))}"
        except (OSError, DataError) as error:
            yield True, f"The session is saved, but it has no quality report: {error}"
