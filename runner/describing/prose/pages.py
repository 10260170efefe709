"""What the participant read: instructions, messages, and the texts among the stimuli."""

import re
from collections.abc import Iterator, Sequence

from ....analysis.methods.sentences import gap
from ....analysis.words import listed, spaced
from ...language.expression import Expression
from ...language.forms import Form
from ...language.kinds import Mistake
from ...language.pages import Page
from ...language.questions import Question
from .phrases import Phrases

MOST_VERSIONS, MOST_QUOTED = 4, 6
_FIELD = re.compile(r"\{\{|\}\}|\{[^{}]+\}")
_COUNTERS = {"block", "trial"}


def versions(say: Phrases, template: Expression) -> list[str]:
    """The texts that it gave, if they were known before each trial."""
    return sorted(_as_they_came(say, template))


def _as_they_came(say: Phrases, template: Expression) -> list[str]:
    """In this order, the versions of two parts that change together stand at the same places."""
    try:
        return list(dict.fromkeys(" ".join(str(text).split()) for text in say.trials.each_value(template)))
    except Mistake:
        return []


def quoted(say: Phrases, template: Expression) -> str:
    """In quotation marks. A part with a few versions has them all, and one with many is left out."""

    def filled(field: re.Match[str]) -> str:
        part = _template(say, field[0])
        is_count = _COUNTERS.union(say.spec.variables).intersection(part.names) and len(part.names) <= 2
        found = [] if is_count else _as_they_came(say, part)
        if len(found) == 1:
            return found[0]
        return f"[{' / '.join(filter(None, found))}]" if 1 < len(found) <= MOST_VERSIONS else "…"

    return f"“{' '.join(_FIELD.sub(filled, str(template.raw)).split())}”"


def quoted_together(say: Phrases, templates: Sequence[Expression]) -> str:
    """Texts that are read as one set, such as a scale's labels. Each set that was shown is given whole."""
    found = versions(say, _template(say, listed([f"“{each.raw}”" for each in templates])))
    found = [each for each in found if each != listed(["“”"] * len(templates))]
    if 0 < len(found) <= MOST_VERSIONS:
        return ", or ".join(found)
    return listed([quoted(say, each) for each in templates])


def _template(say: Phrases, text: str) -> Expression:
    template = Expression(text, template=True)
    if template.names:
        template.check(lambda name: say.trials.names.kinds.get(name, template.expected))
    return template


def instructions(say: Phrases) -> Iterator[str]:
    design = say.phase.design
    shown = [say.spec.stimuli.get(name) for state in say.phase.trial.values() for name in state.show]
    if not (design.instructions or (shown and all(isinstance(each, Form) for each in shown))):
        yield gap("the instructions, since none were shown on the screen")
    for number, page in enumerate(design.instructions):
        yield f"{'The next page read' if number else 'The instructions read'}: {_page(say, page)}"
    if "before_block" in design.model_fields_set and (design.before_block.text.raw or design.before_block.picture):
        yield f"Each block began with the page: {_page(say, design.before_block)}"


def after_failures(say: Phrases) -> Iterator[str]:
    messages = [f"{_page(say, page)} ({spaced(why)})" for why, page in say.spec.failure_messages.items()]
    if messages:
        yield f"A failed attempt could be followed by a message: {listed(messages, 'or')}."


def questions(say: Phrases, form: Form) -> Iterator[str]:
    """Those that are answered alike are told together."""
    by_answer = dict[str, list[Question]]()
    for question in form.questions.values():
        by_answer.setdefault(answer(question), []).append(question)
    for how, alike in by_answer.items():
        asked = listed([quoted(say, each.ask) for each in alike])
        if len(alike) > MOST_QUOTED:
            asked = f"{len(alike)} questions, such as {quoted(say, alike[0].ask)},"
        yield f"The answer to {asked} was {how}."


def answer(question: Question) -> str:
    labels, choices = ([f"“{each}”" for each in texts] for texts in (question.labels, question.choices))
    bounds = [f"{word} {end:g}" for word, end in (("from", question.low), ("up to", question.high)) if end is not None]
    words = {
        "choice": f"one of {listed(choices, 'or')}",
        "choices": f"any of {listed(choices)}",
        "scale": f"a rating from {listed(question.options[:1] + question.options[-1:], 'to')}"
        + f", labelled {listed(labels)}" * bool(labels),
        "number": " ".join([f"a {'whole ' * question.whole}number", *bounds]),
        "text": f"up to {question.longest} characters of text",
    }
    return words[question.type] + " (optional)" * (not question.required)


def _page(say: Phrases, page: Page) -> str:
    return quoted(say, page.text) + (f" {gap('the picture on that page')}" if page.picture else "")
