"""A study's own exclusions: rules in exclusions.csv, and a person's rejections in rejections.csv.

Both files lie in the study's folder and are only ever read, so a rerun cannot lose them.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import DataError
from ..sessions.description import CHANGE_LAG, FALSE_CHANGE
from ..sessions.reader import Session, Study
from ..tables import Column, read_table
from ..words import closest
from .files import REJECTIONS, RULES, find_file
from .register import entries
from .survey import survey

BY_HAND = "rejected by hand"
LATEST_CHANGE = 5.0  # ms into a fixation

_RULE_COLUMNS = {
    "rule": Column("text"),
    "measure": Column("text"),
    "below": Column("number", required=False, empty=True),
    "above": Column("number", required=False, empty=True),
    "scope": Column("text", allowed=["trial", "session"], required=False, empty=True),
    "phase": Column("text", required=False, empty=True),
}
_REJECTION_COLUMNS = {
    "participant": Column("text"),
    # Required, since with a misspelt header every row would reject a whole participant.
    "session": Column("number", empty=True, low=1, whole=True),
    "attempt": Column("number", empty=True, low=1, whole=True),
    "reason": Column("text", verbatim=True),
}


class Rule(NamedTuple):
    name: str
    measure: str
    below: float = -math.inf
    above: float = math.inf
    scope: str = "trial"
    phase: str | None = None

    def values(self, trials: pd.DataFrame) -> pd.Series:
        """What it judges each valid trial by, NaN where that is no number.

        A session is judged by its mean over valid trials, or over all for `valid`.
        """
        if self.phase:
            trials = trials[trials.reindex(columns=["phase"])["phase"] == self.phase]
        values = pd.to_numeric(trials.reindex(columns=[self.measure])[self.measure], errors="coerce").astype(float)
        if self.scope == "session":
            values[:] = values.mean() if self.measure == "valid" else values[trials["valid"]].mean()
        return values[trials["valid"]]

    def is_broken_by(self, values: pd.Series) -> pd.Series:
        return (values < self.below) | (values > self.above)


class Rejection(NamedTuple):
    """Without an attempt it is of the whole session, and without a session of the whole participant."""

    participant: str
    session: int | None
    attempt: int | None
    reason: str


@dataclass(frozen=True)
class Exclusions:
    rules: tuple[Rule, ...] = ()
    rejections: tuple[Rejection, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rules or self.rejections)

    def of(self, session: Session) -> "Exclusions":
        """Those that bear on one session. Their `repr` belongs in the key of anything cached from it."""
        name, number = session.meta["participant"], session.meta["session"]
        own = (each for each in self.rejections if each.participant == name and each.session in (None, number))
        return replace(self, rejections=tuple(own))

    def apply(self, session: Session) -> tuple[Session, pd.DataFrame]:
        """The session with excluded trials marked as failed, and a row for each trial and each rule it breaks.

        `decisive` marks the first rule that a trial breaks. Nothing on disk changes.
        """
        trials = session.trials
        real = trials[~trials["practice"]]
        valid = real["attempt"][real["valid"]]
        measures = _with_quality(session, real, self.rules)
        hits = [(attempt, rule.name, reason) for rule in self.rules for attempt, reason in _breaches(rule, measures)]
        for each in self.of(session).rejections:
            hits += [(attempt, BY_HAND, each.reason) for attempt in valid if each.attempt in (None, attempt)]
        table = pd.DataFrame(hits, columns=["attempt", "rule", "reason"]).astype(
            {"attempt": int, "rule": str, "reason": str}
        )
        table["decisive"] = ~table["attempt"].duplicated()
        table.insert(0, "session", session.meta["session"])
        table.insert(0, "participant", pd.Series(session.meta["participant"], table.index, str))
        failures = {attempt: f"excluded: {rule}" for attempt, rule, _ in reversed(hits)}
        return session.with_failures(failures), table

    def counts(self, excluded: pd.DataFrame) -> pd.DataFrame:
        """From the joined tables of `apply`: the trials that each rule `matches`, and those it `removes` first."""
        names = [*dict.fromkeys(rule.name for rule in self.rules), *[BY_HAND] * bool(self.rejections)]
        by_rule = excluded.drop_duplicates(["participant", "session", "attempt", "rule"]).groupby("rule")
        table = by_rule.agg(
            matches=("attempt", "size"), removes=("decisive", "sum"), participants=("participant", "nunique")
        )
        return table.reindex(names, fill_value=0).rename_axis("rule").reset_index()


def read_exclusions(study: Study) -> Exclusions:
    """Read the two files where they exist, and refuse a rule or rejection that cannot apply to this study."""
    folder = study.path.resolve().parent if study.path in [each.path for each in study.sessions] else study.path
    rules, rejections = find_file(folder, RULES), find_file(folder, REJECTIONS)
    own = _rules(rules, study) if rules else []
    usual = [rule for rule in _boundary_rules(study) if all(rule.measure != each.measure for each in own)]
    return Exclusions((*usual, *own), tuple(_rejections(rejections) if rejections else ()))


def _boundary_rules(study: Study) -> list[Rule]:
    """A display change that could be seen spoils its trial. A study's own rule on the same column replaces these."""
    states: dict[str, None] = {}
    for session in (session for session in study.sessions if "recording" not in session.meta):
        with suppress(DataError):  # The analysis names a damaged session.
            states |= dict.fromkeys(session.description.boundaries)
    return [
        *(Rule("false display change", f"{state}_{FALSE_CHANGE}", above=0) for state in states),
        *(Rule("late display change", f"{state}_{CHANGE_LAG}", above=LATEST_CHANGE) for state in states),
    ]


def _rules(path: Path, study: Study) -> list[Rule]:
    from ..quality.measures import MEASURES

    table = read_table(path, _RULE_COLUMNS, may_be_empty=True)
    if unknown := [name for name in table if name not in _RULE_COLUMNS and name.lower() not in ("note", "notes")]:
        raise DataError(
            f"{path}: there is no column {unknown[0]!r}. The columns are {', '.join(_RULE_COLUMNS)} and note"
        )
    known, phases = {name.lower(): name for name in MEASURES}, set()
    measures = {name.lower() for name in table["measure"]}
    for session in study.sessions:
        with suppress(DataError):  # The analysis names a damaged session, and goes on without it.
            trials = session.seen_with(known_damage=[]).trials
            known |= {name.lower(): name for name in trials if _has_numbers(trials[name])}
            phases.update(trials.get("phase", ()))
        # As a rule the first session has all that is named, and the others need not be read.
        if measures <= known.keys() and phases.issuperset(table.reindex(columns=["phase"])["phase"].dropna()):
            break
    rules = []
    for row, cells in table.iterrows():
        given = cells.dropna().to_dict()
        rule = Rule(
            given["rule"],
            known.get(given["measure"].lower(), ""),
            **{key: given[key] for key in Rule._fields[2:] if key in given},
        )
        if not rule.measure:
            close = closest(given["measure"], known.values())
            choices = ", ".join(known.values()) + (f". Did you mean {close!r}?" if close else "")
            raise DataError(f"{path}, row {row}, column measure: {given['measure']!r} is not one of {choices}")
        if not (rule.below <= rule.above and {"below", "above"} & set(given)):
            raise DataError(
                f"{path}, row {row}: a rule excludes what is under `below` or over `above`, so it needs one of "
                "them, and `below` cannot be the larger"
            )
        if rule.measure == "data_loss" and 1 <= rule.above < math.inf:
            raise DataError(f"{path}, row {row}, column above: data_loss is a share from 0 to 1, so 20% is 0.2")
        if rule.phase and rule.phase not in phases:
            raise DataError(f"{path}, row {row}, column phase: the study has no phase {rule.phase!r}")
        rules.append(rule)
    return rules


def _rejections(path: Path) -> list[Rejection]:
    """Rows are held against every session in the folder, also those that the analysis leaves out."""
    found = survey(path.parent)
    sessions = {(meta["participant"], meta["session"]): Session(folder, meta) for folder, meta in found.metas.items()}
    absent = [each.path.name for each in found.damage] + [name for name, it in entries(path.parent) if not it.runs]
    names, rejections = sorted({name for name, _ in sessions}), []
    for row, cells in read_table(path, _REJECTION_COLUMNS, may_be_empty=True).iterrows():
        name, place = cells["participant"], f"{path}, row {row}, column"
        number, attempt = (None if pd.isna(cells[key]) else int(cells[key]) for key in ("session", "attempt"))
        own = [session for (owner, its), session in sessions.items() if owner == name and number in (None, its)]
        if not own and any(folder.startswith(f"sub-{name}_") for folder in absent):
            continue
        if name not in names:
            raise DataError(f"{place} participant: {name!r} is not one of {', '.join(names)}")
        if not own:
            raise DataError(f"{place} session: {name} has no session {number}")
        if attempt and len(own) > 1:
            raise DataError(f"{place} session: {name} has several sessions, so say which has attempt {attempt}")
        if attempt and _lacks(own[0], attempt):
            raise DataError(f"{place} attempt: {own[0].path.name} has no attempt {attempt}")
        rejections.append(Rejection(name, number, attempt, cells["reason"]))
    return rejections


def _lacks(session: Session, attempt: int) -> bool:
    """Of a damaged session that cannot be known. The analysis names the damage."""
    return not session.runs.damage and all(row["attempt"] != attempt for row in session.runs.rows)


def _has_numbers(column: pd.Series) -> bool:
    return column.name != "participant" and (
        column.isna().all() or pd.to_numeric(column, errors="coerce").notna().any()
    )


def _with_quality(session: Session, trials: pd.DataFrame, rules: tuple[Rule, ...]) -> pd.DataFrame:
    """The samples are read only if a rule needs them."""
    if all(rule.measure in trials for rule in rules) or trials.empty:
        return trials
    from ..quality.measures import measure_quality

    measures = measure_quality(session).attempts
    return trials.merge(measures[["attempt", *measures.columns.difference(trials.columns)]], on="attempt")


def _breaches(rule: Rule, trials: pd.DataFrame) -> list[tuple[int, str]]:
    values, label = rule.values(trials), f"mean {rule.measure}" if rule.scope == "session" else rule.measure
    return [
        (trials["attempt"][row], f"{label} is {value:.4g}") for row, value in values[rule.is_broken_by(values)].items()
    ]
