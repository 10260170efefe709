"""The 14 items of Dunn et al.'s minimal reporting guideline (2023), each as sentences about a study."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from ..sessions.channels import has_two_eyes
from ..sessions.types import Meta
from ..words import count
from .apparatus import is_head_referenced, pupil_measure, stand_in
from .facts import PRECISION_ATTEMPTS
from .sentences import GAP, gap, join, span


class ChecklistItem(NamedTuple):
    topic: str
    text: str
    """Empty where the item does not apply."""

    @property
    def status(self) -> str:
        if not self.text:
            return "does not apply"
        if GAP not in self.text:
            return "reported"
        rest = re.sub(r"\[GAP: .*?\.\]|In [\d,]+ sessions?:", "", self.text)
        return "partly a gap" if rest.strip() else "gap"


def agreed(sentences: Iterable[str]) -> str:
    """What holds for each session: said once if they agree, and otherwise with the number of sessions."""
    counts = Counter(sentences)
    if len(counts) == 1:
        return next(iter(counts))
    return join(*(f"In {count(number, 'session')}: {text}" for text, number in counts.most_common() if text))


@dataclass
class Checklist:
    metas: list[Meta]
    sessions: pd.DataFrame
    """`methods_sessions`, in the same order."""

    def items(self, processing: str) -> dict[str, ChecklistItem]:
        return {
            "A1": ChecklistItem("Maker and model", self._tracked(_model)),
            "A2": ChecklistItem("Software and firmware", join(self._tracked(_firmware), self._each(_software))),
            "A3": ChecklistItem("Tracking technology", self._tracked(_technology)),
            "A4": ChecklistItem("Sampling rate", self._tracked(_rate)),
            "A5": ChecklistItem("Head restraint", self._tracked(_asked("head_restraint", "Head restraint"))),
            "A6": ChecklistItem("Eye recorded", self._tracked(_eye)),
            "A7": ChecklistItem("Signals and their units", self._tracked(_signals)),
            "A8": ChecklistItem("Room lighting", self._each(_asked("lighting", "Room lighting"))),
            "A9": ChecklistItem(
                "Calibration", join(self._tracked(_calibration), self._each(_imported_points), self._validations())
            ),
            "A10": ChecklistItem("Measurement uncertainty", self._precision()),
            "A11": ChecklistItem("Data processing", join(self._tracked(_filters), processing)),
            "A12": ChecklistItem("Data loss", self._loss()),
            "B1": ChecklistItem("Signal latencies", self._latencies()),
            "C1": ChecklistItem("Screen and viewing distance", self._each(_screen)),
        }

    def refreshes(self) -> str:
        real, sentences = self.sessions[self.sessions["sync"] == "real"], []
        if len(real):
            attempts = f"the {count(real['attempts'].sum(), 'attempt')}, practice included"
            missed, hit = real["missed_refreshes"].sum(), real["attempts_with_a_miss"].sum()
            sentences.append(
                f"Measured from the swaps' timestamps at the start of each run, the screen refreshed at "
                f"{span(real['refresh'], '.2f')} Hz (SD of an interval "
                f"{real['refresh_jitter'].mean():.3f} ms)."
            )
            sentences.append(
                f"Missed refreshes numbered {missed:,}, in {hit:,} of {attempts}."
                if missed
                else f"No refresh was missed in {attempts}."
            )
        if emulated := self.sessions["sync"].str.contains("emulated").sum():
            sentences.append(
                f"The refresh was emulated in {count(emulated, 'session')}, whose times say nothing of a screen."
            )
        if (self.sessions["sync"] == "").any():
            sentences.append(gap("the measured refresh rate and missed refreshes, which were not recorded"))
        return join(*sentences)

    def _each(self, describe: Callable[[Meta, Any], str]) -> str:
        return agreed(describe(meta, row) for meta, row in zip(self.metas, self.sessions.itertuples()))

    def _tracked(self, describe: Callable[[Meta, Any], str]) -> str:
        return self._each(lambda meta, row: "" if meta["source"] == "no-tracker" else describe(meta, row))

    @property
    def _with_gaze(self) -> pd.DataFrame:
        return self.sessions[self.sessions["source"] != "no-tracker"]

    def _validations(self) -> str:
        sessions = self._with_gaze
        if not sessions["validations_used"].sum():
            return ""
        total = sessions.sum(numeric_only=True)
        overruled = total["validations_overruled"]
        kept = f" The operator kept {overruled:.0f} that had failed." if overruled else ""
        failed = _of_which_failed(total["drift_checks_failed"], total["drift_checks"]) * all(sessions["sync"])
        checks = count(total["drift_checks"], "drift check") + failed if total["drift_checks"] else "no drift check"
        used = f"{total['validations_used']:.0f} of " * int(total["validations_used"] < total["validations"])
        return (
            f"Trials ran under {used}{count(total['validations'], 'validation')}, with a "
            f"mean error of {_spread(sessions, 'validation_error', 'deg')}.{kept} The record has {checks}."
        )

    def _precision(self) -> str:
        sessions = self._with_gaze
        if sessions.empty:
            return ""
        if (known := sessions.dropna(subset="rms_s2s")).empty:
            return gap("precision, since no valid trial had 200 ms of tracked fixation")
        short = len(sessions) - len(known)
        absent = f"; it is unknown in {count(short, 'session')}" if short else ""
        return (
            f"Precision, as the median over 200 ms windows of fixation in up to {PRECISION_ATTEMPTS} evenly spaced "
            f"valid trials a session, averaged over participants: RMS-S2S {_spread(known, 'rms_s2s', 'deg', 3)}, SD "
            f"{_spread(known, 'sd', 'deg', 3)}, and 68% BCEA {_spread(known, 'bcea', 'deg²', 4)}{absent}."
        )

    def _loss(self) -> str:
        if self._with_gaze.empty:
            return ""
        totals = self._with_gaze.groupby("participant")[["lost_samples", "samples"]].sum().reset_index()
        if not (due := totals["samples"].sum()):
            return gap("data loss, since the sessions hold no samples")
        if not (lost := totals["lost_samples"].sum()):
            return f"Of the {due:,} samples due in all attempts, none was lost."
        shares = (totals["lost_samples"] / totals["samples"]).dropna()
        share = "under 0.01%" if lost / due < 0.00005 else f"{lost / due:.2%}"
        return (
            f"Of the {due:,} samples due in all attempts, {lost:,} {'was' if lost == 1 else 'were'} lost, blinks "
            f"included: {share}{_by_participant(100 * shares, 2, '%')}."
        )

    def _latencies(self) -> str:
        sessions = self._with_gaze
        if sessions.empty:
            return ""
        if (sessions["sync"] == "").all():
            return gap("signal latencies, which an imported recording does not hold")
        if (real := sessions[(sessions["sync"] == "real") & (sessions["source"] == "eyelink")]).empty:
            return gap("signal latencies, which cannot be measured without a real tracker and a real refresh")
        sentences = []
        if real["link_delay"].notna().any():
            sentences.append(
                f"As each recording began, the quickest sample arrived {_spread(real, 'link_delay', 'ms', 1)} after "
                "its timestamp."
            )
        if real["saccade_changes"].sum():
            sentences.append(
                "Where a saccade ended a state, the next state's first refresh came a median of "
                f"{_spread(real, 'detection_to_refresh', 'ms', 1)} after the sample that showed it, and "
                f"{_spread(real, 'onset_to_refresh', 'ms', 1)} after its onset."
            )
        unmeasured = gap("the whole delay from eye to light, as measured with an artificial eye")
        return join(*sentences, self._each(_display_lag), unmeasured)


def _spread(sessions: pd.DataFrame, measure: str, unit: str, digits: int = 2) -> str:
    """The mean over participants, with their range."""
    values = sessions.groupby("participant")[measure].mean().dropna()
    extremes = _by_participant(values, digits)
    absent = sessions[measure].isna().sum()
    return f"{values.mean():.{digits}f} {unit}{extremes}" + (
        f" (unknown in {count(absent, 'session')})" if absent else ""
    )


def _by_participant(values: pd.Series, digits: int, unit: str = "") -> str:
    """Nothing if the least and the most read the same, since the mean has said it."""
    extremes = span(values, f".{digits}f") if len(values) else ""
    return f" (by participant {extremes}{unit})" * (" to " in extremes)


def _of_which_failed(failed: float, checks: float) -> str:
    if checks == 1:
        return f", which {'failed' if failed else 'passed'}"
    return f", of which {'all' if failed == checks else f'{failed:,.0f}' if failed else 'none'} failed"


def _model(meta: Meta, row: Any) -> str:
    if source := stand_in(meta):
        return f"No eye was tracked: gaze came from {source}."
    if row.model in ("", "EyeLink"):
        return join("Gaze was recorded with an EyeLink (SR Research).", gap("its model"))
    return f"Gaze was recorded with an {row.model} ({row.maker})."


def _firmware(meta: Meta, row: Any) -> str:
    if stand_in(meta):
        return ""
    return f"The tracker ran {row.firmware}." if row.firmware else gap("the tracker's firmware")


def _software(_: Meta, row: Any) -> str:
    return f"The task ran on {row.software}." if row.software else gap("the software that ran the task")


def _technology(meta: Meta, row: Any) -> str:
    if stand_in(meta):
        return ""
    mode = f", in {row.mode} mode" if row.mode else ""
    return join(f"Tracking was video-based{mode}.", gap("whether it used the corneal reflection as well as the pupil"))


def _rate(_: Meta, row: Any) -> str:
    return gap("the sampling rate") if pd.isna(row.rate) else f"Gaze was sampled at {row.rate:g} Hz."


def _asked(key: str, topic: str) -> Callable[[Meta, Any], str]:
    def describe(meta: Meta, _: Any) -> str:
        answer = (meta.get("rig") or {}).get(key)
        return f"{topic}: {answer.rstrip('. ')}." if answer else gap(f"{topic.lower()}, which the rig does not state")

    return describe


def _eye(meta: Meta, row: Any) -> str:
    if stand_in(meta):
        return ""
    if " and " in row.eye:
        return "One eye was used at a time, and which one changed during the session."
    if has_two_eyes(meta):
        used = (
            "their mean was used, which counted as lost with either" if row.eye == "mean" else f"the {row.eye} was used"
        )
        return f"Both eyes were tracked, and {used}."
    verb = "analysed" if "recording" in meta else "tracked"
    return f"The {row.eye} eye was {verb}." if row.eye else gap("which eye was tracked")


def _signals(meta: Meta, _: Any) -> str:
    origin = "the head's axis" if is_head_referenced(meta) else "the screen's centre"
    size = meta["source"] in ("eyelink", "imported") and pupil_measure(meta)
    pupil = f", with pupil {size} in the tracker's arbitrary units" if size else ""
    return (
        f"Gaze is given in degrees from {origin}, x to the right and y up, each the arctangent of the offset "
        f"along its own axis{pupil}."
    )


def _imported_points(meta: Meta, row: Any) -> str:
    known = "recording" in meta and row.validation_points
    return f"Validations had {row.validation_points} targets." if known else ""


def _calibration(meta: Meta, row: Any) -> str:
    if "recording" in meta:
        return gap("the calibration's design, and the rules for accepting and repeating it")
    if not row.validations:
        return "Nothing was calibrated." if stand_in(meta) else gap("calibration, of which the log has none")
    return meta.get("description", {})["calibration"]


def _filters(meta: Meta, row: Any) -> str:
    if stand_in(meta):
        return ""
    if not row.link_filter:
        return gap("the tracker's own filter setting")
    analysed = (
        f"Offline measures used the tracker's file (filter: {row.file_filter}) wherever it held the attempt."
        if row.from_tracker_file
        else "Offline measures used the same samples."
    )
    return f"Live gaze came over the link (heuristic filter: {row.link_filter}). {analysed}"


def _display_lag(meta: Meta, _: Any) -> str:
    if meta["source"] != "eyelink":
        return ""
    if lag := meta["screen"]["display_lag"]:
        return f"Refresh times include the rig's stated lag of {lag:g} ms from swap to light."
    return gap("the lag from swap to light, by photodiode, which the rig does not state")


def _screen(meta: Meta, _: Any) -> str:
    if not (screen := meta.get("screen")):
        return gap("the screen's size and distance, which were not given at import")
    columns, rows = screen["resolution"]
    above = screen.get("eye_above_centre")
    height = f", which was {abs(above):g} cm {'above' if above > 0 else 'below'} its centre" if above else ""
    rate = f", nominally {screen['refresh']:g} Hz" if screen.get("refresh") else ""
    return (
        f"The {'assumed ' * bool(stand_in(meta))}screen was {screen['width']:g} by {screen['height']:g} cm "
        f"({columns} by {rows} pixels{rate}), {screen['distance']:g} cm from the eye{height}."
    )
