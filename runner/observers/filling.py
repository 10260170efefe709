"""The keys with which a simulated participant fills in a form."""

from collections.abc import Iterator

import numpy as np

from ...analysis.sessions.description import BETWEEN_CHOICES
from ...hardware.display import keys
from ..language.kinds import Mistake
from ..language.questions import Question
from ..language.typed import spelt

SLIPS = 0.03  # The share of letters before which it types a wrong one, and rubs that out.


def keys_for(question: Question, answer: object, rng: np.random.Generator) -> Iterator[str]:
    """For a blank question, ending in Enter. For an `answer` of None it makes one up."""
    text = question.made_up(rng) if answer is None else spelt(answer)
    text = BETWEEN_CHOICES.join(map(spelt, answer)) if isinstance(answer, list) else text
    try:
        meant = question.read(text if question.options else text[: question.longest])
    except ValueError as error:
        raise Mistake(f"the observer cannot answer {text!r}: {error}", ("observer",)) from None
    if question.type == "choices":
        for option in question.options:
            yield from [keys.RIGHT, " "] if option in str(meant).split(BETWEEN_CHOICES) else [keys.RIGHT]
    elif question.options and meant is not None:
        yield from [keys.RIGHT] * (question.options.index(str(meant)) + 1)
    for letter in "" if question.options else text[: question.longest]:
        yield from ["1", keys.BACKSPACE, letter] if rng.random() < SLIPS else [letter]
    yield keys.ENTER
