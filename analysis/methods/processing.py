"""What the analysis did to the data, and which trials it left out."""

import math
from importlib.metadata import version

import pandas as pd

from ..models.contract import Model, Tables
from ..pipeline.accounting import BY_RULE, OTHER_PHASE, bare_reasons
from ..sessions.description import CHANGE_LAG, FALSE_CHANGE
from ..study.exclusions import BY_HAND, Exclusions, Rule
from ..words import count, listed, measure_in_words, spaced
from .sentences import gap, join, span


def processing(model: Model, has_gaze: bool) -> str:
    return join(f"Data were analysed with Oculab {version('oculab')}.", model.processing() if has_gaze else "")


def statistics(model: Model, results: Tables) -> str:
    return model.statistics(results) or gap("the statistical analysis")


def counts(attempts: pd.DataFrame, exclusions: Exclusions) -> str:
    """From attempts to analysed trials, so that the numbers add up. `attempts` is from `accounting.fates`."""
    reasons = attempts["failure"][~attempts["valid"]].fillna("invalid").astype(str)
    by_rule = reasons.str.startswith(BY_RULE)
    failed, valid = reasons[~by_rule], attempts[attempts["valid"]]
    sentences = [
        f"Without practice there were {count(len(attempts), 'attempt')}, of which "
        f"{_share(len(failed), len(attempts))} failed as they ran{_by_reason(failed)}."
    ]
    if exclusions:
        removed = bare_reasons(reasons[by_rule]).value_counts()
        rules = {rule.name: [] for rule in exclusions.rules}
        for rule in exclusions.rules:
            rules[rule.name].append(_rule(rule))
        whys = {name: f"as “{spaced(name)}” ({listed(each, 'or')})" for name, each in rules.items()}
        whys |= {BY_HAND: BY_HAND} if exclusions.rejections else {}
        parts = [f"{f'{removed[name]:,}' if name in removed else 'none'} {why}" for name, why in whys.items()]
        total = count(by_rule.sum(), "trial") if by_rule.any() else "no trial"
        sentences.append(f"The study's own rules then removed {total}: {'; '.join(parts)}.")
    if (is_apart := valid["left_out"] == OTHER_PHASE).any():
        phases = listed([spaced(name) for name in valid["phase"][is_apart].unique()])
        sentences.append(f"The model did not analyse the {count(is_apart.sum(), 'trial')} of the {phases} phase.")
        valid = valid[~is_apart]
    if len(offline := bare_reasons(valid["left_out"])):
        sentences.append(f"The model's offline rules removed {count(len(offline), 'trial')}{_by_reason(offline)}.")
        valid = valid[valid["left_out"] == ""]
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
    found = reasons.value_counts()
    parts = [spaced(str(name)) + f" ({number:,})" * (len(found) > 1) for name, number in found.items()]
    return f": {', '.join(parts)}" if parts else ""


def _rule(rule: Rule) -> str:
    limits = [
        f"{word} {limit:g}" for word, limit in (("under", rule.below), ("over", rule.above)) if math.isfinite(limit)
    ]
    subject = "a session's mean " * (rule.scope == "session") + measure_in_words(rule.measure)
    words = f"{subject} {listed(limits, 'or')}"
    if rule.scope != "session" and not math.isfinite(rule.below):
        if rule.measure.endswith(f"_{CHANGE_LAG}"):
            words = f"the display changed over {rule.above:g} ms after the next fixation began"
        elif rule.measure.endswith(f"_{FALSE_CHANGE}") and 0 <= rule.above < 1:
            words = "the fixation after the change was short of the boundary, or lost in a blink"
    return words + (f" in the {spaced(rule.phase)} phase" if rule.phase else "")
