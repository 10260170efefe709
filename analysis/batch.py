"""Analyses a whole study: each session on its own, in parallel and cached, and then the group."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from . import session_format as layout
from .cache import SessionCache
from .errors import DataError
from .exclusions import Exclusions, read_exclusions
from .ledger import REAL_SOURCES, excluded_participants, is_finished
from .methods import add_methods, methods_tables
from .models import TABLE_MODELS, Tables, load_model
from .report import Report
from .session import Session, Study, load_session
from .session_format import Record
from .workers import Progress, run_jobs

CACHE = ".cache"


class Analysed(NamedTuple):
    report: Path
    damaged: dict[Path, str]
    """The sessions that were skipped, and why."""


@dataclass
class Selection:
    """One study's sessions that belong in its results, and their tables."""

    metas: dict[Path, Record] = field(default_factory=dict)
    tables: Tables = field(default_factory=dict)
    exclusions: Exclusions = field(default_factory=Exclusions)
    notices: list[str] = field(default_factory=list)
    damaged: dict[Path, str] = field(default_factory=dict)

    @property
    def paradigm(self) -> Record:
        return next(iter(self.metas.values())).get("paradigm") or {}


def analyse_study(
    study: str | Path,
    out: str | Path,
    *,
    other: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Analysed:
    """Write `out`/report.html and its tables. `other` is a second study, for analyses that compare two."""
    out = Path(out).resolve()
    if any((folder / layout.META).exists() for folder in (out, *out.parents)):
        raise DataError(f"{out} is inside a session, which an analysis never changes. Choose another folder.")
    studies = [_measure(Path(path), out / CACHE, jobs, scheduler, progress) for path in (study, other) if path]
    main, name = studies[0], studies[0].paradigm.get("name", Path(study).name)
    model, options = _analysis(main.paradigm)
    if len(studies) > 1 and _analysis(studies[1].paradigm)[0] != model:
        raise DataError(f"{other} is analysed with another model than {study}, so the two cannot be compared.")
    report = Report(main.paradigm.get("title") or name)
    for notice in main.notices + [f"In {other}: {notice}" for each in studies[1:] for notice in each.notices]:
        report.notice(notice)
    _overview(report, main, name)
    if len(main.tables["attempts"]):
        load_model(model).summarise(main.tables, options, report, studies[1].tables if other else None)
    add_methods(report, list(main.metas.values()), main.tables, main.exclusions, main.notices)
    return Analysed(report.save(out), {path: why for each in studies for path, why in each.damaged.items()})


def fit_table(model: str, table: str | Path, out: str | Path) -> Path:
    """Fit a model to a CSV file, and return the report's path."""
    if model not in TABLE_MODELS:
        raise DataError(f"There is no model {model!r} for tables. The models are: {', '.join(TABLE_MODELS)}.")
    report = Report(f"The {model} model on {Path(table).name}")
    load_model(model).fit_table(Path(table), report)
    if any((Path(out) / f"{name}.csv").resolve() == Path(table).resolve() for name in report.tables):
        raise DataError(f"A result would overwrite {table}. Choose another folder for --out.")
    return report.save(out)


def _measure(study: Path, cache: Path, jobs: int | None, scheduler: str | None, progress: Progress | None) -> Selection:
    found = select_sessions(study)
    sessions = [Session(path, meta) for path, meta in found.metas.items()]
    found.exclusions = read_exclusions(Study(study, sessions))
    own = {session.path: found.exclusions.of(session) for session in sessions}
    caches = {path: SessionCache(cache, path.resolve(), repr(own[path])) for path in found.metas}
    due = [path for path, entry in caches.items() if not entry.is_filled]
    failures = run_jobs(_measure_session, [(caches[path], own[path]) for path in due], jobs, scheduler, progress)
    found.damaged |= {path: why for path, why in zip(due, failures) if why}
    found.metas = {path: meta for path, meta in found.metas.items() if path not in found.damaged}
    found.notices += [f"{path.name} is damaged, and was skipped: {why}" for path, why in found.damaged.items()]
    if not found.metas:
        raise DataError("\n".join([f"{study} has no session that can be analysed.", *found.notices]))
    parts = [caches[path].read() for path in found.metas]
    for name in dict.fromkeys(name for tables in parts for name in tables):
        pieces = [tables[name] for tables in parts if name in tables]
        found.tables[name] = pd.concat([piece for piece in pieces if len(piece)] or pieces[:1], ignore_index=True)
    return found


def select_sessions(study: Path) -> Selection:
    found = Selection()
    if not (folders := layout.session_folders(study)):
        raise DataError(f"{study} holds no sessions." if study.exists() else f"{study} does not exist.")
    for folder in folders:
        try:
            found.metas[folder] = layout.read_meta(folder)
        except DataError as error:
            found.damaged[folder] = str(error)

    def leave_out(paths: list[Path], why: str) -> None:
        if paths:
            found.notices.append(f"Left out {why}: {', '.join(path.name for path in paths)}.")
        found.metas = {path: meta for path, meta in found.metas.items() if path not in paths}

    sources = {meta["source"] for meta in found.metas.values()}
    if sources & set(REAL_SOURCES):
        leave_out([p for p, meta in found.metas.items() if meta["source"] not in REAL_SOURCES], "as mouse or simulated")
    elif sources:
        kinds = " and ".join(sorted(sources))
        found.notices.append(f"These are {kinds} sessions, not data from real participants. They replicate nothing.")
    for name, reason in excluded_participants(study).items():
        leave_out(
            [path for path, meta in found.metas.items() if meta["participant"] == name], f"as excluded ({reason})"
        )
    _refuse_mixtures(study, found)
    if short := [path.name for path, meta in found.metas.items() if _is_unfinished(path, meta)]:
        found.notices.append(f"These sessions are unfinished, and count with the trials they have: {', '.join(short)}.")
    return found


def _is_unfinished(path: Path, meta: Record) -> bool:
    with suppress(DataError):  # Measuring it will tell of the damage.
        return meta["source"] in REAL_SOURCES and meta["source"] != "imported" and not is_finished(path)
    return False


def _refuse_mixtures(study: Path, found: Selection) -> None:
    seen: dict[tuple[Any, ...], Path] = {}
    for path, meta in found.metas.items():
        if (twin := seen.setdefault((meta["participant"], meta["session"]), path)) != path:
            raise DataError(f"{twin} and {path} are the same participant's same session. Move one out of the study.")
    paradigms = {path: meta.get("paradigm") or {} for path, meta in found.metas.items()}
    if len(names := {paradigm.get("name", "") for paradigm in paradigms.values()} - {""}) > 1:
        raise DataError(f"{study} mixes the paradigms {', '.join(sorted(names))}. Give each a folder of its own.")
    ran = {path: repr(paradigm) for path, paradigm in paradigms.items() if found.metas[path]["source"] != "imported"}
    if len(versions := Counter(ran.values())) > 1:
        odd = [path.name for path, version in ran.items() if version != versions.most_common(1)[0][0]]
        found.notices.append(f"The paradigm or its parameters differ from the other sessions' in: {', '.join(odd)}.")


def _measure_session(cache: SessionCache, exclusions: Exclusions) -> str | None:
    """Fill the cache, or say why the session cannot be used."""
    try:
        session, excluded = exclusions.apply(load_session(cache.session))
        model, options = _analysis(session.meta.get("paradigm") or {})
        tables = load_model(model).measure(session, options) if len(session.trials) else {}
        cache.write(tables | methods_tables(session) | {"attempts": session.trials, "excluded_by_rule": excluded})
    except DataError as error:
        return str(error)
    return None


def _analysis(paradigm: Record) -> tuple[str, Record]:
    options = dict(paradigm.get("analysis") or {})
    return options.pop("model", "general"), options


def _overview(report: Report, study: Selection, name: str) -> None:
    attempts = study.tables["attempts"]
    counted = attempts[~attempts.practice]
    reference = f" It follows {study.paradigm['reference']}." if study.paradigm.get("reference") else ""
    report.text(
        f"Paradigm {name}: {attempts.participant.nunique()} participants, {len(study.metas)} sessions, and "
        f"{counted.valid.sum():,} valid trials of {len(counted):,} attempts, without practice.{reference}"
    )
    report.data("trials", attempts)
    outcomes = pd.crosstab([counted.participant, counted.session], counted.failure.fillna("valid"))
    outcomes = outcomes[sorted(outcomes.columns, key=lambda outcome: outcome != "valid")]
    report.section("Sessions")
    report.table("sessions", outcomes.reset_index(), "Attempts, by their outcome")
    if study.exclusions:
        excluded = study.tables["excluded_by_rule"]
        counts = study.exclusions.counts(excluded)
        report.table("rule_counts", counts, "The trials that each of the study's rules matches, and removes first")
        report.data("excluded_by_rule", excluded)
