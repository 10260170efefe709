"""A stored paradigm's design and rules, in words."""

import re
from collections.abc import Iterator
from typing import Any

from ..session_format import Record

# A stored paradigm leaves out what it left to these defaults. A test holds them to the language's own.
SACCADE = {"method": "threshold", "distance": "1.5 deg", "speed": "30 deg/s", "factor": 10, "samples": 3}
GAZE = {"velocity_window": "4 ms", "shortest_blink": "10 ms", "blink_window": "80 ms"}
CALIBRATION = {
    "points": 9,
    "area": [0.88, 0.83],
    "limit": "1 deg",
    "point_limit": None,
    "every": None,
    "drift_check_every": None,
    "drift_limit": "1 deg",
    "after_failures": 3,
    "failures": ["no_fixation", "broke_fixation"],
}
DESIGN = {"order": "shuffled", "failed_trials": "repeat_in_block", "max_attempts": 10}
MOST_LEVELS = 12
_BY_GAZE = {"gaze_on", "gaze_leaves", "saccade_starts", "saccade_ends", "blink", "gap"}


def phases_of(paradigm: Record) -> dict[str, Record]:
    return paradigm.get("phases") or ({"main": paradigm} if "trial" in paradigm else {})


def states_of(paradigm: Record) -> dict[str, Record]:
    return {name: phase["trial"] for name, phase in phases_of(paradigm).items()}


def listed(items: Any, last: str = "and") -> str:
    words = [str(item) for item in (items if isinstance(items, list | tuple) else [items])]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def written(value: Any, parameters: Record) -> str:
    """An expression, with each parameter's value in place of its name."""
    if isinstance(value, dict):
        return ", ".join(f"{key} {written(item, parameters)}" for key, item in value.items())
    if isinstance(value, list):
        return f"[{', '.join(written(item, parameters) for item in value)}]"
    # Quoted text, a quantity's unit and a state's result are no names.
    return re.sub(
        r"""'[^']*'|"[^"]*"|\d[\d.]* ?(?:deg/s|deg|ms|s|min)\b|[\w.]+""",
        lambda word: written(parameters[word[0]], {}) if word[0] in parameters else word[0],
        "none" if value is None else str(value),
    )


def way_in_words(way: Record, parameters: Record) -> str:
    """What has to happen for one line under `until` to be taken."""

    def value(key: str, source: Record = way) -> str:
        return written(source[key], parameters)

    parts = []
    if (rule := way.get("saccade_starts")) not in (None, False):
        rule = SACCADE | (rule if isinstance(rule, dict) else {})
        origin = f" from {value('from', rule).removesuffix('.at')}" if "from" in rule else ""
        parts.append(
            f"a saccade began ({value('samples', rule)} velocities over {value('factor', rule)} median-based "
            "SDs; Schweitzer and Rolfs, 2020)"
            if rule["method"] == "adaptive"
            else f"a saccade began (over {value('speed', rule)}, and beyond {value('distance', rule)}{origin})"
        )
    if (rule := way.get("saccade_ends")) not in (None, False):
        parts.append(f"the saccade ended (under {value('speed', SACCADE | (rule if rule is not True else {}))})")
    if way.get("blink"):
        parts.append("a blink began")
    if "gap" in way:
        parts.append(f"gaze was missing for over {value('gap')}")
    if way.get("missed_refresh"):
        parts.append("a refresh was missed")
    if "key" in way:
        parts.append(f"the key {listed(way['key'], 'or')} was pressed")
    if (click := way.get("click")) not in (None, False):
        parts.append("the mouse was clicked" + (f" on {listed(click, 'or')}" if click not in (True, []) else ""))
    for key, by_radius, by_shape in (("gaze_on", "within", "on"), ("gaze_leaves", "over", "off")):
        if key in way:
            link = "of" if key == "gaze_on" else "from"
            place = f"{by_radius} {value('radius')} {link}" if "radius" in way else by_shape
            parts.append(f"gaze was {place} {way[key]}" + (f" for {value('for')}" if "for" in way else ""))
    if "after" in way:
        parts.append(f"{'at least ' * bool(parts)}{value('after')} had passed")
    if "if" in way:
        parts.append(f"({value('if')}) held")
    return " and ".join(parts) or "it was reached"


def procedure(paradigm: Record) -> Iterator[str]:
    """Two paragraphs for each phase: its design, and its trial."""
    parameters, phases = paradigm.get("parameters") or {}, phases_of(paradigm)
    for name, phase in phases.items():
        opening = f"Phase {name}. " * (len(phases) > 1)
        yield opening + " ".join(_design(phase.get("design") or {}, parameters))
        states = " ".join(_state(state, spec, parameters) for state, spec in phase["trial"].items())
        yield f"{opening}A trial had these states. {states}"


def _design(design: Record, parameters: Record) -> Iterator[str]:
    if "blocks" in design:
        yield f"The number of blocks planned for a session was {written(design['blocks'], parameters)}."
    if factors := design.get("factors"):
        crossed = [f"{name} ({_levels(levels, parameters)})" for name, levels in factors.items()]
        without = f", except where {written(design['exclude'], parameters)}" if "exclude" in design else ""
        yield f"The design {'crossed' if len(crossed) > 1 else 'varied'} {listed(crossed)}{without}."
    if isinstance(conditions := design.get("conditions"), list):
        yield f"The conditions came from a list of {len(conditions)}."
    if balanced := design.get("balance"):
        yield f"Also balanced: {listed([f'{name} ({_levels(each, parameters)})' for name, each in balanced.items()])}."
    if "repeats" in design:
        yield f"The number of repeats of each cell in a block was {written(design['repeats'], parameters)}."
    if "practice" in design:
        yield f"The number of practice trials was {written(design['practice'], parameters)}."
    for key, occasion in (("per_block", "block"), ("draw", "attempt")):
        if formulas := design.get(key):
            settings = "; ".join(f"{name} = {written(value, parameters)}" for name, value in formulas.items())
            yield f"Set before each {occasion}: {settings}."
    rules = DESIGN | design
    again = f"came again later in its block, for up to {rules['max_attempts']} attempts"
    yield (
        f"Trials came in {'random' if rules['order'] == 'shuffled' else 'a fixed'} order, and one that failed "
        f"{'was dropped' if rules['failed_trials'] == 'drop' else again}."
    )


def _levels(levels: Any, parameters: Record) -> str:
    levels = parameters.get(levels, levels) if isinstance(levels, str) else levels
    if not isinstance(levels, list):
        return written(levels, parameters)
    return f"{len(levels)} levels" if len(levels) > MOST_LEVELS else written(levels, parameters)[1:-1]


def _state(name: str, spec: Record, parameters: Record) -> str:
    ends = [way_in_words(way, parameters) for way in spec["until"] if not way.get("fail")]
    fails = [way_in_words(way, parameters) for way in spec["until"] if way.get("fail")]
    until = f" until {', or '.join(dict.fromkeys(ends))}" if ends else ""
    failing = f"; the attempt failed if {', or if '.join(dict.fromkeys(fails))}" if fails else ""
    return f"“{name}” showed {listed(spec.get('show') or 'an empty screen')}{until}{failing}."


def online_rules(paradigm: Record) -> str:
    """Empty if no state depends on gaze."""
    states = (state for states in states_of(paradigm).values() for state in states.values())
    if not any(_BY_GAZE & set(way) for state in states for way in state["until"]):
        return ""
    rules = GAZE | (paradigm.get("gaze") or {})
    return (
        "During a trial every sample was judged: speed was taken over {velocity_window}, and a loss of the "
        "pupil for {shortest_blink} counted as a blink. An attempt also failed if a blink began within "
        "{blink_window} of a movement that ended a state."
    ).format_map(rules)


def calibration_rules(paradigm: Record) -> str:
    rules = CALIBRATION | (paradigm.get("calibration") or {})
    across, up = rules["area"]
    worst = f" and no target's was over {rules['point_limit']}" if rules["point_limit"] else ""
    again = f" and after every {rules['every']} valid trials" if rules["every"] else ""
    occasions = [
        "between blocks",
        *([f"after every {rules['drift_check_every']} valid trials"] if rules["drift_check_every"] else []),
    ]
    if rules["failures"]:
        reasons = listed([reason.replace("_", " ") for reason in rules["failures"]], "or")
        occasions.append(f"after {rules['after_failures']} failures in a row ({reasons})")
    return (
        f"The tracker was calibrated at the start of each run{again}, by its maker's routine, on "
        f"{rules['points']} targets that spanned {across:.0%} of the screen's width and {up:.0%} of its height. "
        f"A validation on as many targets was accepted if its mean error was at most {rules['limit']}{worst}. "
        f"Drift was checked at the centre {listed(occasions)}; an offset over {rules['drift_limit']} led to a "
        "new calibration, and no check shifted the old one."
    )
