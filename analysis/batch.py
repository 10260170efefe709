"""Analyses a whole study: each session on its own, in parallel and cached, and then the group."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from . import session_format as layout
from .cache import ResultStamp, SessionCache
from .errors import DataError
from .exclusions import Exclusions, read_exclusions
from .methods import add_methods, methods_tables
from .models import TABLE_MODELS, Tables, check_model, load_model
from .models.options import FACTORS
from .report import PAGE, Report
from .selection import select_sessions
from .session import Session, Study
from .session_format import Record
from .words import count
from .workers import Progress, run_jobs

CACHE = ".cache"


class Analysed(NamedTuple):
    report: Path
    damaged: dict[Path, str]
    """The sessions that were skipped, and why."""
    notices: list[str]
    """What the report says first: which sessions it leaves out, and what is odd about the rest."""


def analyse_study(
    study: str | Path,
    out: str | Path,
    *,
    other: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Analysed:
    """Write `out`/report.html and its tables.

    `other` is a second study, for analyses that compare two. `options` override the keys under the paradigm's
    `analysis`, and None removes one.
    """
    out = Path(out).resolve()
    if any((folder / layout.META).exists() for folder in (out, *out.parents)):
        raise DataError(f"{out} is inside a session, which an analysis never changes. Choose another folder.")
    studies = [_MeasuredStudy(Path(path), options or {}, out / CACHE) for path in (study, other) if path]
    if len({each.model for each in studies}) > 1:
        raise DataError(f"{other} is analysed with another model than {study}, so the two cannot be compared.")
    for each in studies:
        each.measure(jobs, scheduler, progress)
    stamp = ResultStamp(out / CACHE, repr([each.key for each in studies]))
    if not stamp.is_current:
        report = _report(*studies)
        stamp.write([report.save(out), *(out / f"{name}.csv" for name in report.tables)])
    damaged = {path: why for each in studies for path, why in each.found.damaged.items()}
    return Analysed(out / PAGE, damaged, _notices(*studies))


def counted_trials(study: str | Path) -> pd.DataFrame:
    """The trials that an analysis starts from: valid, not practice, and excluded by no rule and with no participant."""
    found = select_sessions(Path(study))
    if found.damaged or not found.metas:
        raise DataError("\n".join(found.notices))
    sessions = found.sessions
    exclusions = read_exclusions(Study(Path(study), sessions))
    trials = Study(Path(study), [exclusions.apply(session)[0] for session in sessions]).trials
    return trials[trials.valid & ~trials.practice].reset_index(drop=True)


def fit_table(model: str, table: str | Path, out: str | Path) -> Path:
    """Fit a model to a CSV file, and return the report's path."""
    if model not in TABLE_MODELS:
        raise DataError(f"There is no model {model!r} for tables. The models are: {', '.join(TABLE_MODELS)}.")
    if isinstance(table, pd.DataFrame):
        raise DataError(
            "fit_table reads a file. Save the table with `to_csv`, or call the model's own functions on it."
        )
    report = Report(f"The {model} model on {Path(table).name}")
    load_model(model).fit_table(Path(table), report)
    if any((Path(out) / f"{name}.csv").resolve() == Path(table).resolve() for name in report.tables):
        raise DataError(f"A result would overwrite {table}. Choose another folder for --out.")
    return report.save(out)


class _MeasuredStudy:
    """The sessions that belong in a study's results, all measured with the same model and options."""

    def __init__(self, path: Path, changes: Mapping[str, Any], cache: Path) -> None:
        self.path, self.found = path, select_sessions(path)
        self.model, self.options = _analysis(self.found.paradigm, changes)
        if changes:
            listed = ", ".join(f"{name} = {value}" for name, value in changes.items())
            self.found.notices.append(f"These options of the analysis were set after the recording: {listed}.")
        analysis = {"model": self.model, **self.options}
        for meta in self.found.metas.values():
            meta["paradigm"] = (meta.get("paradigm") or {}) | {"analysis": analysis}
        sessions = self.found.sessions
        self.exclusions = read_exclusions(Study(path, sessions))
        self._jobs, self._caches = {}, dict[Path, SessionCache]()
        for session in sessions:
            own, folder = self.exclusions.of(session), session.path.resolve()
            self._caches[session.path] = entry = SessionCache(cache, folder, repr((analysis, own, session.constants)))
            self._jobs[session.path] = entry, replace(session, path=folder), own

    def measure(self, jobs: int | None, scheduler: str | None, progress: Progress | None) -> None:
        due = [path for path, cache in self._caches.items() if not cache.is_filled]
        work = [self._jobs[path] for path in due]
        for path, damage in zip(due, run_jobs(_measure_session, work, jobs, scheduler, progress)):
            if damage:
                self.found.skip(path, damage)
        if not self.found.metas:
            raise DataError("\n".join([f"{self.path} has no session that can be analysed.", *self.found.notices]))

    @property
    def key(self) -> tuple[Any, ...]:
        """Everything of this study that reaches the report."""
        sessions = [(path.name, self._caches[path].key) for path in self.found.metas]
        return str(self.path), sessions, self.found.notices, self.exclusions

    @cached_property
    def tables(self) -> Tables:
        parts, joined = [self._caches[path].read() for path in self.found.metas], {}
        for name in dict.fromkeys(name for tables in parts for name in tables):
            pieces = [tables[name] for tables in parts if name in tables]
            joined[name] = pd.concat([piece for piece in pieces if len(piece)] or pieces[:1], ignore_index=True)
        return joined


def _analysis(paradigm: Record, changes: Mapping[str, Any]) -> tuple[str, Record]:
    """The model and its options. Another model than the paradigm's starts from its own defaults."""
    stated = {"model": "general"} | (paradigm.get("analysis") or {})
    kept = stated if changes.get("model", stated["model"]) == stated["model"] else {}
    options = {name: value for name, value in {**kept, **changes}.items() if value is not None}
    check_model(model := options.pop("model", "general"), options)
    return model, options


def _measure_session(cache: SessionCache, stored: Session, exclusions: Exclusions) -> str | None:
    """Fill the cache, or say why the session cannot be used."""
    options = dict(stored.meta["paradigm"]["analysis"])
    model = load_model(options.pop("model"))
    try:
        session, excluded = exclusions.apply(replace(stored))  # A copy, so that its tables are not kept.
        tables = model.measure(session, options) if len(session.trials) else {}
        cache.write(tables | methods_tables(session) | {"attempts": session.trials, "excluded_by_rule": excluded})
    except DataError as error:
        return str(error)
    return None


def _notices(main: _MeasuredStudy, other: _MeasuredStudy | None = None) -> list[str]:
    return main.found.notices + ([f"In {other.path}: {each}" for each in other.found.notices] if other else [])


def _report(main: _MeasuredStudy, other: _MeasuredStudy | None = None) -> Report:
    found = main.found
    name = found.paradigm.get("name", main.path.name)
    report = Report(found.paradigm.get("title") or name)
    for notice in _notices(main, other):
        report.notice(notice)
    _overview(report, main, name)
    if len(main.tables["attempts"]):
        load_model(main.model).summarise(main.tables, main.options, report, other.tables if other else None)
    left_out = [*found.left_out.values(), *["as unusable"] * len(found.damaged)]
    add_methods(report, list(found.metas.values()), main.tables, main.exclusions, left_out)
    return report


def _unmodelled_factors(study: _MeasuredStudy) -> list[str]:
    paradigm = study.found.paradigm
    designs = [phase.get("design") or {} for phase in (paradigm.get("phases") or {"": paradigm}).values()]
    factors = dict.fromkeys(name for design in designs for name in design.get("factors") or ())
    return [name for name in factors if name not in FACTORS[study.model]]


def _overview(report: Report, study: _MeasuredStudy, name: str) -> None:
    attempts = study.tables["attempts"]
    counted = attempts[~attempts.practice]
    reference = f" It follows {paper}." if (paper := study.found.paradigm.get("reference")) else ""
    report.text(
        f"{name}: {count(attempts.participant.nunique(), 'participant')}, "
        f"{count(len(study.found.metas), 'session')}, and {count(counted.valid.sum(), 'valid trial')} "
        f"of {count(len(counted), 'attempt')}, without practice.{reference}"
    )
    if study.model != "general" and (pooled := _unmodelled_factors(study)):
        report.notice(f"This model pools the levels of {', '.join(pooled)}. Use --set model=general to compare them.")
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
