"""`oculab replay`."""

from typing import Annotated

from typer import Option, echo

from ..errors import UserError
from .options import SessionPath


def replay(
    session: SessionPath,
    verify: Annotated[
        bool, Option("--verify", help="Confirm every decision from the recorded inputs.")
    ] = False,
) -> None:
    """Replay a session from what it recorded."""
    from ...analysis.session import load_session
    from ..replay import disagreements

    found = dict(disagreements(load_session(session)))
    if wrong := [f"Attempt {attempt}: {line}" for attempt, lines in found.items() for line in lines]:
        count = sum(map(bool, found.values()))
        raise UserError(
            "\n".join([f"{count} of {len(found)} attempts differ from their replay.", *wrong[:50]])
        )
    echo(f"All {len(found)} attempts of {session} agree with their replay.")
