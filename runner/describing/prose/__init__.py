"""Puts a study's paradigm into prose, for the methods draft. docs/methods.md describes it.

This runs when a study is analysed, so the words can rest on the values that its trials had.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from ....analysis.methods.sentences import Paragraph, gap, join
from ....analysis.sessions.reader import Session
from ....analysis.sessions.types import Record
from ....analysis.study.differences import differences
from ....analysis.words import count, listed, spaced, times
from ...errors import UserError
from ...language.paradigm import Paradigm, stored_paradigm
from ...language.stored_defaults import defaults_of
from . import design, pages, sequence, stimuli
from .origin import Origin
from .phrases import Phrases
from .trials import Trials

_GAP_WITHIN = re.compile(r"\.\](?=[.,;)]| [a-z(\d])")
_OPENING = re.compile(r"(A|Each|Every|For|In|The|Participants) ")


def account_of(sessions: Sequence[Session]) -> list[Paragraph]:
    """Of the most common paradigm among them, in the words of the newest session that has any."""
    versions = list[list[Session]]()
    for session in sessions:
        same = next((each for each in versions if _is_same(each[0], session)), None)
        versions.append([session]) if same is None else same.append(session)
    usual = max(versions, key=len)
    newest = max(usual, key=lambda each: ("describe" in each.meta.get("paradigm", {}), each.meta.get("created", "")))
    rows = (row for session in usual for row in session.stored_attempts)
    attempts = [(row["phase"], row["engine"]["values"]) for row in rows if "values" in row.get("engine", ())]
    plans = [session.plan for session in usual]
    asked = list(newest.meta.get("description", {})["phases"])  # Those of one part, in a battery's own report.
    try:
        paradigm = stored_paradigm(newest.meta.get("paradigm", {}), newest.path, defaults_of(newest.meta))
        found = account(paradigm, plans, attempts, [each.meta["screen"] for each in usual], asked)
    except UserError:  # The results do not depend on it.
        found = [Paragraph("Task", gap("the task, design and stimuli, since the stored paradigm cannot be read"))]
    if breaks := sum(_breaks(session) for session in usual if session.meta.get("continuous")):
        found.append(Paragraph("Design", f"Pauses or restarts interrupted a session {times(str(breaks))} in all."))
    if others := len(sessions) - len(usual):
        found.append(Paragraph("Task", gap(f"how the paradigm differed in {count(others, 'session')} from this")))
    return found


def account(
    paradigm: Paradigm,
    plans: Sequence[Sequence[Record]],
    attempts: Sequence[tuple[str, Record]],
    screens: Sequence[Mapping[str, Any]] = (),
    phases: Sequence[str] = (),
) -> list[Paragraph]:
    """`plans` has each session's blocks, and `attempts` each attempt's phase and values, both as they are stored."""
    wanted, found = set(phases or paradigm.phases), list[Paragraph]()
    blocks = {name: [[each for each in plan if each["phase"] == name] for plan in plans] for name in paradigm.phases}
    trials = {name: [values for phase, values in attempts if phase == name] for name in paradigm.phases}
    first_told = dict[tuple[str, str], str]()
    for part in paradigm.parts:
        is_frame = part is paradigm.parts[0] and wanted == set(paradigm.phases)
        if is_frame or wanted & set(part.phases):
            opening = f"In the part “{spaced(part.label)}”" if part.label and wanted - set(part.phases) else ""
            for heading, text in filter(itemgetter(1), _of_part(part, blocks, trials, screens)):
                if (first := first_told.setdefault((heading, text), part.label)) != part.label and first:
                    text = f"The same held as in the part “{spaced(first)}”."
                found.append(Paragraph(heading, _GAP_WITHIN.sub("]", _within(opening, text))))
    return found


def _within(where: str, *sentences: str) -> str:
    text = join(*sentences)
    if not (where and text):
        return text
    if _OPENING.match(text):
        return f"{where}, {text[0].lower()}{text[1:]}"
    return f"{where}: {text}"


def _breaks(session: Session) -> int:
    return max(sum(event["kind"] in ("pause", "run") for event in session.log) - 1, 0)


def _is_same(one: Session, other: Session) -> bool:
    """The simulated observer is no part of the method."""
    old, new = ({**each.meta.get("paradigm", {}), "observer": None} for each in (one, other))
    return old == new or not any(differences(old, new, "paradigm"))


def _of_part(
    part: Paradigm,
    blocks: Mapping[str, Sequence[Sequence[Record]]],
    trials: Mapping[str, Sequence[Record]],
    screens: Sequence[Mapping[str, Any]],
) -> Iterator[tuple[str, str]]:
    origin = Origin(part)
    by_phase = {name: Phrases(Trials(part, each, trials[name]), origin.terms) for name, each in part.phases.items()}
    everything = [values for each in (part.phases or trials) for values in trials[each]]
    whole = Phrases(Trials(part, part.frame, everything), origin.terms)
    yield "Task", join(*_task(part, origin, whole))
    yield "Design", join(*design.sessions(whole))
    setting = list(stimuli.setting(whole))
    if len(by_phase) > 1:
        yield "Stimuli", join(*setting)
    told = set(setting) if len(by_phase) > 1 else set[str]()
    for name, say in by_phase.items():
        own = spaced(name.removeprefix(f"{part.label}_"))
        opening = f"In the {own} phase" if len(by_phase) > 1 else ""
        shown = [each for each in (*setting, *stimuli.shown(say)) if each not in told]
        told.update(shown)
        yield "Design", _within(opening, *design.of_phase(say, blocks[name]))
        yield "Stimuli", _within(opening, *shown)
        yield "Instructions", _within(opening, *pages.instructions(say))
        yield "Procedure", _within(opening, *sequence.states(say))
    yield "Online criteria", join(*sequence.rules(list(by_phase.values())), *pages.after_failures(whole))
    yield "Departures from the paper", join(*origin.departures(whole, screens))


def _task(part: Paradigm, origin: Origin, say: Phrases) -> Iterator[str]:
    spec = part.spec
    if spec.reference:
        yield f"The experiment was based on {spec.reference}."
    if origin.doubted_task:
        theirs = say.filled(origin.doubted_task)
        yield gap(f"the task. This paradigm differs from the built-in one, whose task is this: {theirs}")
    elif say.terms.task:
        yield say.filled(say.terms.task)
    else:
        yield gap("what participants did" + (f" in “{spec.title}”" if spec.title else ""))
    if part.label == "" and (included := [spaced(key) for key, phase in spec.phases.items() if phase.include]):
        yield f"A session had the part{'s' * (len(included) > 1)} {listed([f'“{each}”' for each in included])}."
