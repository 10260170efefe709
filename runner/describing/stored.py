"""Resolves what a session of format 1 stored only as written, for `analysis.upgrade`."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...analysis.errors import DataError
from ...analysis.sessions.areas import Area
from ...analysis.sessions.arrangement import Arrangement
from ...analysis.sessions.assets import as_asset
from ...analysis.sessions.format import FORMAT_VERSION
from ...analysis.sessions.reader import Session
from ..engine.exits import Timing
from ..engine.stage import Stage
from ..errors import UserError
from ..language.kinds import Mistake
from ..language.paradigm import Paradigm, stored_paradigm
from ..language.scope import Scope, unpacked
from ..language.stored_defaults import defaults_of_format_1
from ..replay import Stored, paradigm_of, replay, stored_attempts
from ..run.attempt import measures_so_far
from .areas import AreaLog
from .arrangement import arrange, arrange_row
from .description import describe


def description_of(written: dict[str, Any]) -> dict[str, Any]:
    return _resolved(json.dumps(written))[1]


def arrangements_of(session: Session) -> dict[int, Arrangement]:
    paradigm, found = _resolved(json.dumps(session.meta.get("paradigm", {})))[0], {}
    asset = lru_cache(maxsize=8)(session.asset)
    for row in session.stored_attempts:
        engine = row["engine"]
        if "recording" in session.meta:
            found[row["attempt"]] = arrange_row(paradigm, row)
        elif "values" in engine:  # Else it could not even be built.
            scope = Scope(paradigm, paradigm.phases[row["phase"]], unpacked(engine["values"], asset))
            timing = Timing(**engine["timing"])
            stage = Stage(scope, timing.white, lambda name, pictures=engine["pictures"]: asset(pictures[name]))
            found[row["attempt"]] = arrange(scope, stage, timing)
    return found


def areas_of(session: Session) -> dict[int, list[Area]]:
    paradigm = paradigm_of(session)
    return {stored.record["attempt"]: _replayed_areas(session, paradigm, stored) for stored in stored_attempts(session)}


def _replayed_areas(session: Session, paradigm: Paradigm, stored: Stored) -> list[Area]:
    log = AreaLog(paradigm.owner(stored.record["phase"]), paradigm.phases[stored.record["phase"]])
    with suppress(Mistake):  # The attempt itself ended there.
        replay(session, paradigm, stored, log.refreshed)
    return log.areas(lambda pixels: as_asset(pixels)[0])


def results_of(session: Session, attempts: list[int]) -> dict[int, dict[str, Any]]:
    paradigm = _resolved(json.dumps(session.meta.get("paradigm", {})))[0]
    as_stored = Session(session.path, {**session.meta, "format_version": FORMAT_VERSION}).only(attempts)
    return {
        stored.record["attempt"]: measures_so_far(replay(as_stored, paradigm, stored))
        for stored in stored_attempts(as_stored)
    }


@lru_cache(maxsize=8)
def _resolved(written: str) -> tuple[Paradigm, dict[str, Any]]:
    """A study's sessions share their paradigm, so it is checked once."""
    try:
        paradigm = stored_paradigm(json.loads(written), Path("session.json"), defaults_of_format_1())
    except UserError as error:
        raise DataError(f"The session's paradigm is damaged: {error}") from None
    return paradigm, describe(paradigm).model_dump(mode="json")
