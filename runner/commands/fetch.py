"""`oculab fetch`."""

from typing import Annotated

from typer import Option, echo

from ..errors import UserError
from .options import SessionPath


def fetch(
    session: SessionPath,
    address: Annotated[
        str | None, Option(help="The Host PC; by default where the session's rig says.")
    ] = None,
) -> None:
    """Get the EDFs that a session lacks from the EyeLink's Host PC."""
    from ..fetching import fetch_files

    outcomes = fetch_files(session, address)
    if not outcomes:
        echo(f"{session} has all its tracker files.")
    for outcome in outcomes:
        if "error" not in outcome:
            echo(f"Fetched {outcome['host_name']} as {outcome['path']} ({outcome['size']:,} bytes).")
    if failures := [f"{each['host_name']}: {each['error']}" for each in outcomes if "error" in each]:
        raise UserError("\n".join(failures))
