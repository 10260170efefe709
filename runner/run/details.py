"""A participant's details: given, asked of the operator, or known from an earlier session."""

from collections.abc import Callable, Mapping
from pathlib import Path

from ...analysis.sessions.description import BETWEEN_CHOICES
from ...analysis.sessions.format import read_meta
from ...analysis.study.ledger import read_ledger
from ..errors import UserError, suggestion
from ..language.paradigm import Paradigm
from ..language.questions import Answer, Question
from ..language.scope import stream
from ..language.typed import spelt
from .enrol import has_trials

Ask = Callable[[str, Question], Answer]


def details_of(
    paradigm: Paradigm,
    study: Path,
    participant: str,
    given: Mapping[str, object],
    ask: Ask | None,
    begun: Path | None = None,
) -> dict[str, Answer]:
    """All that the paradigm declares. They are the same in each of a participant's sessions."""
    questions = paradigm.details
    for name in sorted(given.keys() - questions.keys()):
        raise UserError(f"{paradigm.spec.name} has no detail {name!r}.{suggestion(name, questions)}")
    known = dict[str, Answer]()
    person = read_ledger(study).get(participant) if questions else None
    for path in person.sessions.values() if person else ():
        if path == begun or has_trials(path):
            known |= read_meta(path).get("details", {})
    for name, value in given.items():
        answer = _read(name, questions[name], value)
        if known.setdefault(name, answer) != answer:
            raise UserError(f"{participant} began with another {name}, {spelt(known[name])}. Is this the right ID?")
    missing = {name: question for name, question in questions.items() if name not in known}
    if not ask and (needed := [f"{name} ({each.expected})" for name, each in missing.items() if each.required]):
        raise UserError(
            f"These details of {participant} are needed: {'; '.join(needed)}. "
            "Give each as `--detail NAME=VALUE`, or in Python as `details`."
        )
    known |= {name: ask(name, question) if ask else None for name, question in missing.items()}
    return {name: known[name] for name in questions}


def making_up(participant: str, seed: int | None) -> Ask:
    """For a simulated participant, or a pilot."""
    return lambda name, question: question.read(question.made_up(stream(seed, participant, "details", name)))


def _read(name: str, question: Question, value: object) -> Answer:
    parts = value if isinstance(value, list | tuple) else [] if value is None else [value]
    try:
        return question.read(BETWEEN_CHOICES.join(map(str, parts)))
    except ValueError as error:
        raise UserError(f"The detail {name}: {error}, got {value!r:.60}.") from None
