"""The quality report of a session, and the page that lists a study's."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import DataError
from ..findings import rounded, with_unit
from ..pipeline.accounting import BY_RULE, bare_reasons
from ..pipeline.workers import Progress, run_jobs
from ..report import PAGE, Report, Tone
from ..sessions.description import MOST_LEVELS
from ..sessions.reader import Session, load_session
from ..study.ledger import REAL_SOURCES, study_damage
from ..study.survey import require_sessions
from ..words import count, listed
from .figures import draw_eyes, draw_overview
from .measures import Quality, measure_eyes, measure_quality
from .verdict import SOME, VERIFY, Finding, Grade, Verdict, gaze_limits, judge_session
from .yields import design_cells, session_yield

TONES: dict[Grade, Tone] = {"usable": "good", "doubtful": "warning", "not usable": "bad", "not checked": ""}
_COUNTS = ["Valid trials", "Lost on the link", "Missed refreshes"]
_IN_A_PAPER = {
    "Accuracy": ("accuracy", "deg"),
    "Precision, RMS-S2S": ("precision (RMS-S2S)", "deg"),
    "Data loss": ("data loss", "%"),
}


class Judged(NamedTuple):
    session: Path
    verdict: Verdict
    page: Path | None
    """None if the session could not be read."""
    is_damaged: bool = False
    measures: Mapping[str, float] = {}
    """The values of its `summary`."""


def save_quality_report(session: Session, folder: Path | None = None) -> Path:
    """Write the page and its tables under `folder`, by default the study's quality/. The session stays as it is."""
    return _save(quality_report(session), session, folder)


def save_quality(path: Path, folder: Path | None = None) -> Judged:
    """The same from a session's folder, with the verdict. One that cannot be read is not usable."""
    try:
        session = load_session(path)
        report, verdict = _report(session)
    except DataError as error:
        return _unread(path, str(error))
    table = report.tables.get("quality_summary")
    measures = {} if table is None else dict(zip(table["measure"], table["value"]))
    return Judged(path, verdict, _save(report, session, folder), bool(session.damage), measures)


def _unread(path: Path, why: str) -> Judged:
    return Judged(path, Verdict([Finding("Files", "not usable", why.rstrip("."), "", VERIFY)]), None, is_damaged=True)


def save_study_quality(
    study: Path, folder: Path | None = None, progress: Progress | None = None
) -> tuple[Path, list[Judged]]:
    """Write each session's report, and a page that lists their verdicts. Gives that page, and the verdicts."""
    folder = folder or study.resolve() / "quality"
    paths = list((found := require_sessions(study)).metas)
    sessions = run_jobs(save_quality, [(path, folder) for path in paths], None if len(paths) > 3 else 1, None, progress)
    sessions += [_unread(each.path, str(each)) for each in study_damage(study, found)]
    grades: list[Grade] = [each.verdict.grade for each in sessions]
    report = Report(f"Data quality: {study.resolve().name}")
    report.is_simulated = not any(meta["source"] in REAL_SOURCES for meta in found.metas.values())
    for sentence in _study_in_words(sessions):
        report.finding(sentence)
    rows = [
        (each.session.name, each.verdict.grade, " ".join([*map(str, each.verdict.reasons), each.verdict.unchecked]))
        for each in sessions
    ]
    table = pd.DataFrame(rows, columns=["session", "verdict", "reasons"])
    table["reasons"] = table["reasons"].str.strip()
    links = [f"{each.page.parent.name}/{PAGE}" if each.page else "" for each in sessions]
    report.table("quality_sessions", table, "Sessions", tones=[TONES[grade] for grade in grades], links=links)
    return report.save(folder), sessions


def _study_in_words(sessions: list[Judged]) -> Iterator[str]:
    grades = [each.verdict.grade for each in sessions]
    tally = ", ".join(f"{grades.count(grade)} {grade}" for grade in TONES if grade in grades)
    checks = Counter(check for each in sessions for check in dict.fromkeys(why.check for why in each.verdict.reasons))
    reasons = [f"{check.lower()} in {count(number, 'session')}" for check, number in checks.most_common()]
    yield f"{count(len(sessions), 'session')}: {tally}." + f" The reasons: {listed(reasons)}." * bool(reasons)
    table, said = pd.DataFrame([each.measures for each in sessions]), []
    for measure, (name, unit) in _IN_A_PAPER.items():
        if measure in table and len(values := table[measure].dropna()):
            spread = f" ({rounded(values.min())} to {rounded(values.max())})" * (len(values) > 1)
            said.append(f"{name} {with_unit(rounded(values.median()), unit)}{spread}")
    if said:
        yield f"The median over sessions, with the range: {listed(said)}."


def quality_report(session: Session) -> Report:
    return _report(session)[0]


def _save(report: Report, session: Session, folder: Path | None) -> Path:
    path = session.path.resolve()
    return report.save((folder or path.parent / "quality") / path.name)


def _report(session: Session) -> tuple[Report, Verdict]:
    session = session.intact()
    meta, trials = session.meta, session.trials
    report = Report(f"Data quality: participant {meta['participant']}, session {meta['session']}")
    if trials.empty:
        _verdict(report, session, verdict := judge_session(session))
        return report, verdict
    quality, eyes, yielded = measure_quality(session), measure_eyes(session), session_yield(session)
    _verdict(report, session, verdict := judge_session(session, quality, yielded, eyes))
    _notes(report, session)
    _trials(report, session, yielded.trials)
    _gaze(report, session, quality)
    if eyes:
        _each_eye(report, session, eyes)
    _contradictions(report, session, quality)
    return report, verdict


def _verdict(report: Report, session: Session, verdict: Verdict) -> None:
    report.notice(verdict.headline, TONES[verdict.grade])
    if (source := session.meta.get("source")) in ("mouse", "simulated"):
        report.notice(f"This is a {source} session: its gaze is not a person's.")
    table = verdict.table()
    caption = f"Up to {SOME:.0%} of the trials may be beyond a limit of noise, loss, offset or a rule"
    report.table("quality_checks", table, caption, tones=[TONES[grade] for grade in table["verdict"]])


def _notes(report: Report, session: Session) -> None:
    notes = [(event.get("attempt"), event["text"]) for event in session.log if event["kind"] == "note"]
    if notes:
        report.table("quality_notes", pd.DataFrame(notes, columns=["after_attempt", "note"]), "The operator's notes")


def _trials(report: Report, session: Session, trials: pd.DataFrame) -> None:
    report.section("Trials")
    left_out = trials.loc[trials["valid"] & (trials["left_out"] != ""), ["attempt", "block", "left_out"]]
    if len(left_out):
        by = left_out["left_out"].str.startswith(BY_RULE).map({True: "the study's rules", False: "the model"})
        reasons = bare_reasons(left_out["left_out"])
        tally = pd.DataFrame({"by": by, "reason": reasons}).value_counts().rename("trials").reset_index()
        report.table("quality_left_out_counts", tally, "Valid trials that the analysis will leave out")
    report.data("quality_left_out", left_out)
    if len(failures := trials["failure"][~trials["valid"]].value_counts()):
        report.table("quality_failures", failures.rename("attempts").reset_index(), "Failed attempts")
    if (cells := design_cells(session, trials)).empty:
        report.text(f"{count(trials['valid'].sum(), 'valid trial')}, with no factors to count them by.")
        return
    first_count = list(cells).index("planned" if "planned" in cells else "valid")
    untried = (cells["attempts"] == 0).sum()
    caption = f"Usable trials in the {count(len(cells), 'cell')}: {cells['usable'].min()} to {cells['usable'].max()}"
    caption += f". Not yet tried: {count(untried, 'cell')}" if untried else ""
    if len(cells) <= MOST_LEVELS:
        report.table("quality_cells", cells, caption)
        return
    report.data("quality_cells", cells)
    rows = [
        (name, "; ".join(f"{level}: {number}" for level, number in cells.groupby(name)["usable"].sum().items()))
        for name in cells.columns[:first_count]
        if cells[name].nunique() <= 2 * MOST_LEVELS
    ]
    report.table("quality_levels", pd.DataFrame(rows, columns=["factor", "usable trials"]), caption)


def _gaze(report: Report, session: Session, quality: Quality) -> None:
    report.section("Gaze")
    for remark in [*session.gaze_notes, *session.meta.get("recording", {}).get("notes", ())]:
        report.text(remark)
    table = summary(session, quality)
    is_count = table["measure"].isin(_COUNTS)
    shown = table.assign(value=table["value"].astype(object).mask(is_count, table["value"].map("{:,.0f}".format)))
    report.table("quality_summary", table, "Gaze measures are of all attempts", shown[table["value"].notna()])
    attempts = session.trials[["attempt", "valid", "failure"]].merge(quality.attempts.drop(columns="offline"))
    report.data("quality_attempts", attempts)
    report.data("quality_saccades", quality.saccades)
    caption = (
        "Drift: x and y are how far gaze was from the fixation mark, and a check is a drift check's offset. "
        "Dashed lines are limits."
    )
    with report.figure(caption, 9.6, 5.6) as figure:
        draw_overview(figure, quality, session.trials, {limit.measure: limit.most for limit in gaze_limits(session)})
    if len(validations := quality.validations.dropna(axis=1, how="all")):
        results = quality.validations["result"]
        tones: list[Tone] = ["bad" if result == "overruled" else "" for result in results]
        shown = validations.drop(columns="accepted", errors="ignore")
        report.table("quality_validations", validations, "Validations (deg)", shown, tones=tones)


def _each_eye(report: Report, session: Session, eyes: dict[str, Quality]) -> None:
    report.section("Each eye")
    deciding = session.meta["eye"]
    used = "the mean of both eyes, which is lost whenever either is" if deciding == "mean" else f"the {deciding} eye"
    report.text(f"The section above and the analyses use {used}.")
    summaries = {eye: summary(session, quality).set_index("measure") for eye, quality in eyes.items()}
    table = pd.DataFrame({eye: each["value"] for eye, each in summaries.items()})
    table = table.assign(unit=next(iter(summaries.values()))["unit"]).drop(index=_COUNTS, errors="ignore").reset_index()
    report.table("quality_eyes", table, "Of all attempts", table.dropna(subset=list(eyes), how="all"))
    report.data(
        "quality_attempts_by_eye", _stacked({eye: each.attempts.drop(columns="offline") for eye, each in eyes.items()})
    )
    validations = _stacked({eye: each.validations.drop(columns="accepted") for eye, each in eyes.items()})
    if len(validations):
        table = validations.sort_values("validation", kind="stable").dropna(axis=1, how="all")
        report.table("quality_validations_by_eye", table, "Validations (deg)")
    with report.figure("Gaze at each validation target, and each attempt's noise and loss.", 9.6, 3.0) as figure:
        draw_eyes(figure, eyes)


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["eye", None]).reset_index("eye").reset_index(drop=True)


def summary(session: Session, quality: Quality) -> pd.DataFrame:
    """One row a measure. Its `value` is NaN where the session cannot give it."""
    trials, attempts, offsets = session.trials, quality.attempts, quality.drift_checks["offset"]
    real = trials[~trials["practice"]]
    expected = attempts["samples"]
    unsent = [event["samples"] for event in session.log if event["kind"] == "link_losses"]
    held = (attempts["offset_x"] + 1j * attempts["offset_y"]).dropna().to_numpy()
    fifths = np.array_split(held, 5)[::4] if len(held) >= 25 else ()
    centres = [complex(np.median(np.real(part)), np.median(np.imag(part))) for part in fifths]
    missed = session.frames["missed"]
    planned = f"of {session.meta['trials_planned']:,} planned, " if "trials_planned" in session.meta else ""
    rows = [
        ("Valid trials", real["valid"].sum(), f"{planned}in {count(len(real), 'attempt')}, without practice"),
        ("Accuracy", attempts["validation_error"].mean(), "deg, mean error of the validation in force"),
        ("Precision, RMS-S2S", attempts["rms_s2s"].median(), "deg, median"),
        ("Precision, SD", attempts["sd"].median(), "deg, median"),
        ("Precision, BCEA", attempts["bcea"].median(), "deg², 68%, median"),
        ("Data loss", 100 * (attempts["data_loss"] * expected).sum() / (expected.sum() or np.nan), "% of samples"),
        *([("Lost on the link", sum(unsent), f"samples, in {count(len(unsent), 'attempt')}")] if unsent else []),
        ("Drift at checks", offsets.mean(), f"deg, mean of {count(len(offsets), 'check')}" if len(offsets) else "deg"),
        (
            "Drift in fixation",
            abs(centres[1] - centres[0]) if centres else np.nan,
            "deg, from the first fifth of attempts to the last",
        ),
        ("Missed refreshes", missed.sum() if len(missed) else np.nan, f"of {len(missed) + missed.sum():,} recorded"),
    ]
    return pd.DataFrame(rows, columns=["measure", "value", "unit"]).astype({"value": float})


def _contradictions(report: Report, session: Session, quality: Quality) -> None:
    report.section("Online and offline verdicts")
    table = session.trials[["attempt", "block"]].assign(
        online=session.trials["failure"].fillna("valid"), offline=quality.attempts["offline"]
    )
    differing = table[table["offline"] != ""]
    if len(differing):
        caption = f"They differ in {len(differing)} of {count(len(table), 'attempt')}"
        report.table("quality_verdicts", differing, caption)
        return
    report.data("quality_verdicts", differing)
    if "recording" in session.meta:
        report.text("No attempt is contradicted. The rules of the program that recorded it are not known.")
    else:
        report.text("They agree in every attempt.")
