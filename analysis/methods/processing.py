"""What the analysis did to the data, and which trials it left out."""

import math
from importlib.metadata import version

import pandas as pd

from ..events import engbert_mergenthaler, renninger
from ..exclusions import BY_HAND, Exclusions, Rule
from ..models import Tables
from ..quality.verdicts import MODEL_TABLES
from ..session_format import Record
from ..words import count
from .checklist import join, span
from .criteria import listed

_ATTEMPT = ["participant", "session", "attempt"]
_EXCLUDED = "excluded: "
_ADAPTIVE = (
    "Fixations, saccades and blinks were found offline by Oculab's adaptive detector, whose velocity thresholds "
    "follow the local noise."
)


def processing(options: Record, has_gaze: bool) -> str:
    """`options` are the paradigm's `analysis`."""
    steps = _offline_events(options) if has_gaze else ""
    return join(f"Data were analysed with Oculab {version('oculab')}.", steps)


def _offline_events(options: Record) -> str:
    match options.get("model", "general"):
        case "mixture":
            return (
                "Saccades were found again offline (Engbert and Mergenthaler, 2006): velocity over {window} ms "
                "had to stay beyond {threshold} median-based SDs for {min_duration} ms. Onsets were "
                "extrapolated back to rest, and landing points averaged after the overshoot."
            ).format_map(engbert_mergenthaler.__kwdefaults__ or {})
        case "uncertainty":
            return (
                "A fixation began when speed over {window} ms fell under {fixation_speed} deg/s, and ended when "
                "it passed {saccade_speed} deg/s; successive ones within {merge_distance} deg were merged."
            ).format_map((renninger.__kwdefaults__ or {}) | options)
        case "pursuit":
            from ..models.pursuit import traces

            speed = options.get("saccade_speed", traces.SACCADE_SPEED)
            acceleration = options.get("saccade_acceleration", traces.SACCADE_ACCELERATION)
            return (
                f"Saccades (over {speed:g} deg/s from the ongoing pursuit, and over {acceleration:g} deg/s²) "
                f"were cut out with a margin of {traces.SACCADE_MARGIN} ms, and lost samples with one of "
                f"{traces.LOSS_MARGIN} ms. Velocity was bridged linearly, and then passed through a zero-phase "
                "40 Hz Butterworth filter."
            )
        case "qlearning":
            return "Choices and latencies were taken as they were decided during the trial."
        case "decode" if options.get("study", "viewing") != "viewing":
            return ""
        case "decode":
            from ..models.decode.measures import SHORTEST_FIXATION, SHORTEST_SACCADE

            return (
                f"{_ADAPTIVE} A movement of under {SHORTEST_SACCADE:g} deg counted as part of its fixation, and "
                f"fixations of under {SHORTEST_FIXATION:g} ms were dropped."
            )
    return _ADAPTIVE


def counts(tables: Tables, exclusions: Exclusions, options: Record) -> str:
    """From attempts to analysed trials, so that the numbers add up."""
    attempts = tables["attempts"][~tables["attempts"]["practice"]]
    reasons = attempts["failure"][~attempts["valid"]].fillna("invalid").astype(str)
    by_rule = reasons.str.startswith(_EXCLUDED)
    failed, valid = reasons[~by_rule], attempts[attempts["valid"]]
    sentences = [
        f"Without practice there were {count(len(attempts), 'attempt')}, of which "
        f"{_share(len(failed), len(attempts))} failed as they ran{_by_reason(failed)}."
    ]
    if exclusions:
        removed = reasons[by_rule].str.removeprefix(_EXCLUDED).value_counts()
        rules = {rule.name: [] for rule in exclusions.rules}
        for rule in exclusions.rules:
            rules[rule.name].append(_rule(rule))
        parts = [f"{name} ({listed(each, 'or')}): {removed.get(name, 0):,}" for name, each in rules.items()]
        parts += [f"{BY_HAND}: {removed.get(BY_HAND, 0):,}"] * bool(exclusions.rejections)
        sentences.append(f"The study's own rules then removed {count(by_rule.sum(), 'trial')}: {'; '.join(parts)}.")
    if (table := tables.get(MODEL_TABLES.get(options.get("model", ""), ""))) is not None and len(table):
        verdicts = valid[_ATTEMPT].merge(table[[*_ATTEMPT, "excluded"]], how="left").fillna({"excluded": ""})
        offline = verdicts["excluded"][verdicts["excluded"] != ""].str.removeprefix("offline: ")
        sentences.append(f"The model's offline rules removed {count(len(offline), 'trial')}{_by_reason(offline)}.")
        valid = verdicts[verdicts["excluded"] == ""]
    each = valid["participant"].value_counts().reindex(attempts["participant"].unique(), fill_value=0)
    extremes = f" ({span(each)} a participant)" if len(each) > 1 else ""
    return join(
        *sentences,
        f"That left {count(len(valid), 'trial')}{extremes}.",
        "Where a step of the analysis leaves out more, its own section says so.",
    )


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})" if part else "none"


def _by_reason(reasons: pd.Series) -> str:
    parts = [f"{str(name).replace('_', ' ')} {number:,}" for name, number in reasons.value_counts().items()]
    return f": {', '.join(parts)}" if parts else ""


def _rule(rule: Rule) -> str:
    limits = [
        f"{word} {limit:g}" for word, limit in (("under", rule.below), ("over", rule.above)) if math.isfinite(limit)
    ]
    subject = "a session's mean " * (rule.scope == "session") + rule.measure
    return f"{subject} {listed(limits, 'or')}" + (f" in phase {rule.phase}" if rule.phase else "")
