"""Analyses a whole study: each session on its own, in parallel and cached, and then the group."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..errors import DataError
from ..measures.displays import display_tables
from ..methods import add_methods, methods_tables, paradigm_account
from ..models import make_model
from ..models.contract import VERDICTS, Model, Tables
from ..models.needs import described_for, unmet_needs
from ..models.own import load_own_model
from ..paper import add_paper
from ..report import PAGE, Report
from ..sessions import format as layout
from ..sessions import store
from ..sessions.damage import ADVICE, Damage
from ..sessions.description import Description
from ..sessions.reader import Session, Study
from ..sessions.types import Record
from ..study.exclusions import Exclusions, read_exclusions
from ..study.ledger import REAL_SOURCES
from ..study.register import registered_runs
from ..study.selection import select_sessions, usable
from ..user_code import UserCodeError, naming_mistakes
from ..words import count, listed
from .accounting import ATTEMPT, fates, losses
from .answers import add_answers
from .battery import WHOLE, begun, changes_for, compares_phases, link_parts, measure_own_phases
from .cache import ResultStamp, SessionCache
from .measuring import measure_session
from .preparing import for_figures, for_sessions
from .splitting import report_parts
from .workers import Progress, Task, results_of, run_jobs, shared_work

CACHE = ".cache"


class Analysed(NamedTuple):
    report: Path
    damaged: dict[Path, str]
    """The sessions of which some or all is damaged or missing, and what."""
    notices: list[str]
    """What the report says first: which sessions it leaves out, and what is odd about the rest."""
    losses: list[str]
    """Each condition, and each session, of which the analysis could use little or nothing."""


@naming_mistakes()
def analyse_study(
    study: str | Path,
    out: str | Path,
    *,
    model: str | None = None,
    other: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Analysed:
    """Analyse a study with its paradigm's model, and write the report and its tables.

    Parameters
    ----------
    study
        The study's folder, or one session's.
    out
        The folder for report.html and the CSV files.
    model
        Replaces the paradigm's: one of Oculab's, or your own as `FILE.py:NAME`, which is then run.
    other
        A second study, for the analyses that compare two.
    options
        They replace the keys under the paradigm's `analysis`. None removes one.
    jobs
        How many processes to use. By default, one for each core.
    scheduler
        The address of a Dask scheduler, to run on a cluster.
    progress
        Called with the number of sessions done, and their total.

    Returns
    -------
    The `.report`'s path, the `.notices` at its top, the `.damaged` sessions, and the `.losses` of conditions or
    sessions.

    Examples
    --------
    >>> analyse_study("study", "results", options={"factors": ["task"]}).report.name
    'report.html'
    """
    out = Path(out).resolve()
    layout.refuse_inside_session(out)
    changes = {**(options or {}), "model": model} if model else options or {}
    paths = [Path(path) for path in (study, other) if path]
    with shared_work(jobs, for_sessions):
        return _analyse_with_parts(
            paths,
            out,
            changes,
            load_own_model(model) if model else None,
            partial(_analyse, jobs=jobs, scheduler=scheduler, progress=progress),
        )


def _analyse_with_parts(
    paths: list[Path], out: Path, changes: Mapping[str, Any], own: type[Model] | None, run: Callable[..., Analysed]
) -> Analysed:
    """The whole study, and then each paradigm that it includes."""
    studies = [_MeasuredStudy(path, changes, own, out / CACHE) for path in paths]
    analysed = run(studies, out)
    if not (whole := studies[0]).found.description.included:
        return analysed
    for label, attempts in begun(whole.found.description, whole.tables["attempts"]).items():
        part = _MeasuredStudy(paths[0], changes, own, out / label / CACHE, label)
        part.keep(set(zip(attempts["participant"], attempts["session"])))
        others = [
            _MeasuredStudy(each.path, changes, own, out / label / CACHE, label)
            for each in studies[1:]
            if label in each.found.description.included
        ]
        analysed.losses.extend(f"{label}: {loss}" for loss in run([part, *others], out / label).losses)
    return analysed


def _analyse(
    studies: list["_MeasuredStudy"], out: Path, jobs: int | None, scheduler: str | None, progress: Progress | None
) -> Analysed:
    if len({type(each.model) for each in studies}) > 1:
        raise DataError(
            f"{studies[1].path} is analysed with another model than {studies[0].path}, so the two cannot be compared."
        )
    for each in studies:
        each.measure(jobs, scheduler, progress)
    stamp = ResultStamp(out / CACHE, repr([each.key for each in studies]))
    if not stamp.is_current:
        report = _report(*studies)
        files = [report.save(out), *(out / name for name in report.files)]
        stamp.write(files, [loss for each in studies for loss in each.losses])
    damaged = {path: why for each in studies for path, why in each.found.damaged.items()}
    return Analysed(out / PAGE, damaged, _notices(*studies), list(stamp.losses))


def counted_trials(study: str | Path) -> pd.DataFrame:
    """The trials that an analysis starts from: valid, not practice, and not excluded.

    Parameters
    ----------
    study
        The study's folder, or one session's.

    Returns
    -------
    A row for each trial. Times are in ms, and positions in deg.

    Examples
    --------
    >>> len(counted_trials("study"))
    8
    """
    trials = Study(Path(study), counted_sessions(study)).trials
    return trials[trials.valid & ~trials.practice].reset_index(drop=True)


def counted_sessions(study: str | Path | Study | Session) -> list[Session]:
    """The sessions that an analysis starts from, with damaged and excluded trials as failures."""
    found = select_sessions(Path(study))
    if found.damaged or not found.metas:
        raise DataError("\n".join(found.notices))
    sessions = [session.intact() for session in found.sessions]
    if damage := [str(each) for session in sessions for each in session.damage]:
        warnings.warn("\n".join([*damage, ADVICE]), stacklevel=3)
    exclusions = read_exclusions(Study(Path(study), sessions))
    return [exclusions.apply(session)[0] for session in sessions]


@naming_mistakes()
def fit_table(model: str, table: str | Path, out: str | Path, options: Mapping[str, Any] | None = None) -> Path:
    """Fit a model to a table of trials, and write the report and its tables.

    Parameters
    ----------
    model
        Its name, such as `general` or `mixture`.
    table
        A CSV file with a row for each trial. Each model's page names its columns and their units.
    out
        The folder for report.html and the CSV files.
    options
        The keys of a paradigm's `analysis`.

    Returns
    -------
    The report's path.

    Examples
    --------
    >>> counted_trials("study")[["participant", "task", "latency"]].to_csv("trials.csv", index=False)
    >>> fit_table("general", "trials.csv", "fitted", {"factors": ["task"]}).name
    'report.html'
    """
    if isinstance(table, pd.DataFrame):
        raise DataError(
            "fit_table reads a file. Save the table with `to_csv`, or call the model's own functions on it."
        )
    report = Report(f"The {model} model on {Path(table).name}")
    make_model({**(options or {}), "model": model}, load_own_model(model)).fit_table(Path(table), report)
    if any((Path(out) / f"{name}.csv").resolve() == Path(table).resolve() for name in report.tables):
        raise DataError(f"A result would overwrite {table}. Choose another folder for --out.")
    return report.save(out)


class _MeasuredStudy:
    """The sessions that belong in a study's results, all measured with the same model and options."""

    def __init__(
        self, path: Path, changes: Mapping[str, Any], own_model: type[Model] | None, cache: Path, label: str = WHOLE
    ) -> None:
        """With a `label`, only the trials of that included paradigm."""
        self.path, self.found, self.label = path, select_sessions(path), label
        self.stated = self.found.description.part(label) if label else self.found.description
        changes = changes_for(label, self.found.description, changes)
        self.analysis = _analysis(self.stated, changes)
        self.model = make_model(self.analysis, own_model if "model" in changes else None)
        if faults := [fault.text for fault in unmet_needs(self.model, self.stated)]:
            raise DataError("\n".join([*faults, "After the recording, `--set NAME=VALUE` sets a key of `analysis`."]))
        self.description = described_for(self.model, self.stated)
        """As the model sees it."""
        if changes:
            listed = ", ".join(f"{name} = {value}" for name, value in changes.items())
            self.found.notices.append(f"These options of the analysis were set after the recording: {listed}.")
        sessions = self.found.sessions
        self.exclusions = read_exclusions(Study(path, sessions))
        self.splits = self.model.split_factors(self.description)
        self._jobs, self._caches = {}, dict[Path, SessionCache]()
        code = type(self.model).__module__  # For a user's model, this name holds a digest of its file.
        for session in sessions:
            own, folder = self.exclusions.of(session), session.path.resolve()
            settings = code, self.analysis, self.splits, own, session.constants, registered_runs(folder, session.meta)
            entry = SessionCache(cache, folder, repr(settings))
            self._caches[session.path] = entry
            self._jobs[session.path] = entry, replace(session, path=folder), own, self.model, self.splits, label

    def keep(self, sessions: set[tuple[str, int]]) -> None:
        """Only these, by participant and number, since the rest have not come so far."""
        metas = self.found.metas.items()
        short = [path for path, meta in metas if (meta["participant"], meta["session"]) not in sessions]
        self.found.leave_out(short, f"as they have no trial of {self.label}")

    def measure(self, jobs: int | None, scheduler: str | None, progress: Progress | None) -> None:
        due = [path for path, cache in self._caches.items() if not cache.is_filled]
        work = [self._jobs[path] for path in due]
        load = self._load_report if due else lambda: None
        for path, damage in zip(due, run_jobs(_measure_session, work, jobs, scheduler, progress, load)):
            if damage:
                self.found.skip(path, damage)
        for path in self.found.metas:
            self.found.note_damage(path, [str(each) for each in self.damage_of(path)])
        if not self.found.metas:
            raise DataError("\n".join([f"{self.path} has no session that can be analysed.", *self.found.notices]))

    def _load_report(self) -> None:
        """While a helper is still starting. It does the same once no session is left."""
        Task(for_figures)
        for_figures()
        self.model.load_summary()

    def damage_of(self, session: Path) -> list[Damage]:
        return self._caches[session].damage(session)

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
        return self.model.conclude(joined)

    @cached_property
    def fates(self) -> pd.DataFrame:
        return fates(self.tables["attempts"], self.tables[VERDICTS])

    @cached_property
    def losses(self) -> list[str]:
        own = self.stated
        factors = dict.fromkeys([*own.between, *(name for phase in own.phases.values() for name in phase.factors)])
        return losses(self.fates, list(factors), self.model.intended_exclusions) + self.model.losses(self.tables)


def _analysis(description: Description, changes: Mapping[str, Any]) -> Record:
    """The model and its options. Another model than the paradigm's starts from its own defaults."""
    stated = {"model": "general"} | description.analysis
    is_same = Path(str(changes.get("model", stated["model"]))).name == Path(stated["model"]).name  # In any folder.
    kept = stated if is_same else {}
    options = {name: value for name, value in {**kept, **changes}.items() if value is not None}
    return {"model": "general"} | description.with_table_names(options)


@naming_mistakes()
def _measure_session(
    cache: SessionCache, stored: Session, exclusions: Exclusions, model: Model, splits: list[str], label: str
) -> str | None:
    """Fill the cache, or say why the session cannot be used."""
    try:
        session, excluded = exclusions.apply(usable(replace(stored)))  # A copy, so that its tables are not kept.
        session.runs.keep_samples()
        if label:
            session = session.part(label)
            excluded = excluded[excluded["attempt"].isin(session.wanted or ())]
        is_battery = session.description.included and not compares_phases(model)
        tables = (measure_own_phases if is_battery else measure_session)(model, session, splits)
        ours = methods_tables(session) | {"attempts": session.trials, "excluded_by_rule": excluded}
        ours["dropped_trials"] = _dropped(session)
        ours |= display_tables(session.part(WHOLE) if is_battery else session, model.displays)
        if taken := tables.keys() & ours.keys():
            raise UserCodeError(f"The model's table {min(taken)!r} has the name of one of Oculab's. Choose another.")
        cache.write(tables | ours, session.damage, store.names_in(session.runs.rows))
    except UserCodeError:
        raise
    except DataError as error:
        return str(error)
    return None


def _dropped(session: Session) -> pd.DataFrame:
    names = [*ATTEMPT, "phase", "failure"]
    rows = [[*map(row.get, names), why] for row in session.stored_attempts if (why := layout.why_dropped(row))]
    return pd.DataFrame(rows, columns=[*names, "dropped_because"])


def _notices(main: _MeasuredStudy, other: _MeasuredStudy | None = None) -> list[str]:
    ours, theirs = main.found.notices, other.found.notices if other else []
    notices = [f"In both studies: {each}" if each in theirs else each for each in ours]
    return notices + [f"In {other.path}: {each}" for each in theirs if other and each not in ours]


def _report(main: _MeasuredStudy, other: _MeasuredStudy | None = None) -> Report:
    found = main.found
    sessions = [replace(each, known_damage=main.damage_of(each.path)) for each in found.sessions]
    sessions = [each.part(main.label) for each in sessions] if main.label else sessions
    account = Task(paradigm_account, sessions)  # A helper has no figure to draw yet.

    from .gaze_maps import add_gaze_maps  # A worker does not wait for Matplotlib.

    name = main.stated.name or main.path.name
    report = Report(f"{main.label}: " * bool(main.label) + (main.stated.title or name))
    sources = {meta["source"] for each in (main, other) if each for meta in each.found.metas.values()}
    report.is_simulated = not sources <= set(REAL_SOURCES)
    for notice in [*main.losses, *(other.losses if other else ()), *_notices(main, other)]:
        report.notice(notice)
    _overview(report, main, name)
    attempts = main.tables["attempts"]
    if main.stated.included:
        link_parts(report, main.stated, attempts)
        if not compares_phases(main.model):
            attempts = attempts[attempts["phase"].isin(main.stated.part(WHOLE).phases)]
    if attempts["valid"].any():
        main.model.summarise(main.tables, report, other.tables if other else None)
        for factor in main.splits:
            report_parts(main.model, main.tables, report, factor, main.description.columns.get(factor))
    elif not main.stated.included:
        report.finding("There is no result, as no attempt was valid.")
    add_answers(report, attempts, main.stated)
    left_out = [*found.left_out.values(), *["as unusable"] * len(found.skipped)]
    add_gaze_maps(report, main.tables, sessions, main.model.displays)
    [told] = results_of([account])
    departures = add_methods(report, sessions, told, main.tables, main.model, main.fates, main.exclusions, left_out)
    add_paper(report, main.model.paper, departures)
    return report


def _overview(report: Report, study: _MeasuredStudy, name: str) -> None:
    attempts = study.tables["attempts"]
    counted = attempts[~attempts.practice]
    reference = f" It follows {paper}." if (paper := study.stated.reference) else ""
    report.text(
        f"{name}: {count(attempts.participant.nunique(), 'participant')}, "
        f"{count(len(study.found.metas), 'session')}, and {count(counted.valid.sum(), 'valid trial')} "
        f"of {count(len(counted), 'attempt')}, without practice.{reference}"
    )
    if pooled := [name for name in study.model.pooled_factors(study.description) if name not in study.splits]:
        report.notice(
            f"This model pools the levels of {listed(pooled)}. `--set by=[{pooled[0]}]` fits each on its own."
        )
    if names := [f"your {theirs} is called {ours}" for ours, theirs in study.model.names.items()]:
        report.text(f"The results use the model's own words: {listed(names)}.")
    report.data("trials", attempts)
    outcomes = pd.crosstab([counted.participant, counted.session], counted.failure.fillna("valid"))
    outcomes = outcomes[sorted(outcomes.columns, key=lambda outcome: outcome != "valid")]
    report.section("Sessions")
    report.table("sessions", outcomes.reset_index(), "Attempts, by their outcome")
    if len(dropped := study.tables["dropped_trials"]):
        report.table("dropped", dropped, f"{count(len(dropped), 'failed trial')} did not come again")
    left_out = study.fates[study.fates["valid"] & (study.fates["left_out"] != "")]
    report.data("left_out", left_out[[*ATTEMPT, "left_out"]].rename(columns={"left_out": "reason"}))
    if len(left_out):
        reasons = pd.crosstab([left_out.participant, left_out.session], left_out.left_out)
        report.table("left_out_counts", reasons.reset_index(), "Valid trials that the model leaves out, by its reason")
    if study.exclusions:
        excluded = study.tables["excluded_by_rule"]
        counts = study.exclusions.counts(excluded)
        report.table("rule_counts", counts, "The trials that each of the study's rules matches, and removes first")
        report.data("excluded_by_rule", excluded)
