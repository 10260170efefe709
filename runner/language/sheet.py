"""What a participant has filled in so far, and how keys and clicks change that."""

import unicodedata
from collections.abc import Mapping

from ...analysis.sessions.description import BETWEEN_CHOICES
from ...hardware.display import keys
from .questions import Answer, Question

_IN_NUMBERS = "0123456789.,-"


class Sheet:
    def __init__(self, questions: Mapping[str, Question]) -> None:
        self.names, self.questions = list(questions), list(questions.values())
        self.typed = [""] * len(questions)
        self.picked = [frozenset[int]()] * len(questions)
        self.focus = 0
        self.cursor: int | None = None
        """The option that the arrow keys have reached."""
        self.is_refused = False
        """Whether the participant has tried to go on, so that what is missing is pointed out."""
        self.first_key: float | None = None
        self.submitted: float | None = None
        """Both count from the start of the state."""

    def text(self, place: int) -> str:
        options = self.questions[place].options
        return BETWEEN_CHOICES.join(options[each] for each in sorted(self.picked[place])) or self.typed[place]

    def answer(self, place: int) -> Answer:
        return None if self.is_faulty(place) else self.questions[place].read(self.text(place))

    def is_faulty(self, place: int) -> bool:
        try:
            self.questions[place].read(self.text(place))
        except ValueError:
            return True
        return False

    @property
    def faults(self) -> list[int]:
        return list(filter(self.is_faulty, range(len(self.questions))))

    def press(self, key: str) -> bool:
        """Take a character or an editing key, and say whether that hands the sheet in."""
        if key == keys.ENTER:
            return self.go_on(self.focus + 1)
        if key in (keys.UP, keys.DOWN):
            self.turn_to(self.focus + (1 if key == keys.DOWN else -1))
        elif self.questions[self.focus].options:
            self._choose(key)
        elif key == keys.BACKSPACE:
            self.typed[self.focus] = self.typed[self.focus][:-1]
        elif len(key) == 1:
            self._type(key)
        return False

    def pick(self, place: int, option: int) -> None:
        """Picking it again takes it back, unless exactly one answer is needed."""
        question, picked = self.questions[place], self.picked[place]
        self.focus, self.cursor = place, option
        if question.type == "choices" or (option in picked and not question.required):
            self.picked[place] = picked ^ {option}
        else:
            self.picked[place] = frozenset([option])

    def turn_to(self, place: int) -> None:
        self.focus = min(max(place, 0), len(self.questions) - 1)
        self.cursor = min(self.picked[self.focus], default=None)

    def go_on(self, place: int) -> bool:
        """To a later question, or to the first before it that lacks an answer. True if it is past the last."""
        faults = [each for each in self.faults if each < place]
        self.is_refused = bool(faults)
        self.turn_to(faults[0] if faults else place)
        return not faults and place >= len(self.questions)

    def _choose(self, key: str) -> None:
        question = self.questions[self.focus]
        count = len(question.options)
        if key in (keys.LEFT, keys.RIGHT):
            step = 1 if key == keys.RIGHT else -1
            self.cursor = 0 if self.cursor is None else min(max(self.cursor + step, 0), count - 1)
            if question.type != "choices":
                self.picked[self.focus] = frozenset([self.cursor])
        elif key == " ":
            self.pick(self.focus, self.cursor or 0)
        elif key == keys.BACKSPACE:
            self.picked[self.focus] = frozenset()
        elif key in question.options and _takes_digits(question):
            self.pick(self.focus, question.options.index(key))

    def _type(self, character: str) -> None:
        question, typed = self.questions[self.focus], self.typed[self.focus]
        if question.type == "number":
            # A decimal comma shows as a point. Other scripts' digits show as ours.
            character = str(unicodedata.decimal(character, character.replace(",", ".")))
            if character not in _IN_NUMBERS:
                return
        if len(typed) < question.longest and unicodedata.category(character) not in ("Cc", "Cs"):
            self.typed[self.focus] = typed + character


def needs_key(question: Question, key: str) -> bool:
    """Whether the key of this name may be pressed to answer it."""
    if key in keys.EDITING or not (typed := keys.character(key)):
        return key in keys.EDITING
    if question.options:
        return typed == " " or (typed in question.options and _takes_digits(question))
    return question.type == "text" or typed in _IN_NUMBERS


def _takes_digits(question: Question) -> bool:
    """Typing 10 must not pick 1 and then 0, nor -2 pick 2."""
    return all(len(option) == 1 for option in question.options)
