"""The stimuli that take answers: a box to type in, and a form of several questions."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from ...hardware.scene.shapes import Item
from .fields import Angle, Name, Template, given
from .form_parts import BACK, FORWARD, Pen, lowered
from .kinds import ANY, NUMBER, TEXT, TIME, Kind, Mistake
from .questions import LONGEST_ANSWER, Question
from .sheet import Sheet
from .stimulus import Brush, Stimulus
from .text import style_in

SHEETS = "(sheets)"  # A hidden value: each such stimulus's `Sheet`.
MOST_QUESTIONS = 300


class Result(NamedTuple):
    kind: Kind
    meaning: str
    read: Callable[[Sheet], Any]
    column: str | None = None
    """If every trial records it: under this name, in which `{}` is the stimulus's."""


ENTRY_RESULTS = {
    "value": Result(
        ANY,
        "The typed answer; `none` while it is blank or not accepted. It is recorded as `ENTRY`",
        lambda sheet: sheet.answer(0),
        "{}",
    ),
    "text": Result(TEXT, "What stands in the box", lambda sheet: sheet.typed[0]),
    "first_key": Result(
        TIME,
        "From its state's start to the first character. It is recorded",
        lambda sheet: sheet.first_key,
        "{}_first_key",
    ),
    "time": Result(
        TIME,
        "From its state's start until it was submitted. It is recorded, and a form has it too",
        lambda sheet: sheet.submitted,
        "{}_time",
    ),
    "answered": Result(NUMBER, "Whether it could be submitted. A form has this too", lambda sheet: not sheet.faults),
}


class Asking(Stimulus):
    changes_by_itself = True

    @property
    def single_as(self) -> str:
        return "An entry or a form"

    @property
    def asked(self) -> Mapping[str, Question]:
        raise NotImplementedError

    @cached_property
    def results(self) -> dict[str, Result]:
        raise NotImplementedError

    def shapes(self, brush: Brush) -> Iterator[Item]:
        sheets = brush.scope[SHEETS]
        yield from self.drawn(sheets[brush.name] if isinstance(sheets, dict) else Sheet(self.asked), brush)

    def drawn(self, sheet: Sheet, brush: Brush) -> Iterator[Item]:
        raise NotImplementedError


class Entry(Asking):
    """A box for a [typed answer](answers.md#typed-answers), which each trial records under the stimulus's name."""

    type: Literal["entry"]
    takes: Literal["text", "number", "whole number"] = "text"
    """What can be typed."""
    low: float | None = None
    """The least number that is accepted."""
    high: float | None = None
    """The greatest."""
    longest: Annotated[int, Field(ge=1, le=LONGEST_ANSWER)] = 100
    """No more characters can be typed."""
    required: bool = True
    """Whether Enter waits for an answer."""
    width: Angle = given("14 deg")
    """Lines wrap within it."""
    height: Angle = given("0.7 deg")
    """The font's size."""

    @model_validator(mode="after")
    def _has_sound_limits(self) -> Self:
        if self.takes == "text" and (self.low, self.high) != (None, None):
            raise ValueError("`low` and `high` belong with `takes: number`")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("`low` must be below `high`")
        return self

    @property
    def asked(self) -> Mapping[str, Question]:
        keys = self.model_dump(include={"low", "high", "longest", "required"})
        kind = "text" if self.takes == "text" else "number"
        return {"value": Question.model_construct(type=kind, whole=self.takes == "whole number", **keys)}

    @cached_property
    def results(self) -> dict[str, Result]:
        return ENTRY_RESULTS | {"value": ENTRY_RESULTS["value"]._replace(kind=self.asked["value"].kind)}

    def drawn(self, sheet: Sheet, brush: Brush) -> Iterator[Item]:
        pen = Pen(brush.size(self.width), brush.size(self.height), brush.colour, style_in(brush.scope, align="left"))
        box = pen.field(0, sheet, most_lines=6)
        yield from lowered(box.items, -box.height / 2)
        if sheet.is_refused and sheet.faults and (limits := self.asked["value"].limits):
            yield pen.alarmed.text(".limits", limits, -pen.width / 2 - 0.6j * box.height)


class Form(Asking):
    """A [questionnaire](answers.md#forms), on as many pages as it needs. Each question gets a column."""

    type: Literal["form"]
    questions: dict[Name, Question] = Field(min_length=1, max_length=MOST_QUESTIONS)
    """By the names of their columns; or the name of a CSV or XLSX file that has a row for each."""
    width: Angle = given("26 deg")
    """Of a page."""
    height: Angle = given("20 deg")
    """Of a page, with its buttons."""
    text_height: Angle = given("0.6 deg")
    """The font's size."""
    back: Template = given("Back")
    """The button that turns a page back."""
    next: Template = given("Next")
    """The one that turns it on."""
    done: Template = given("Done")
    """The one on the last page."""
    missing: Template = given("Please answer the marked question.")
    """Shown when the participant tries to go on too soon."""

    @property
    def asked(self) -> Mapping[str, Question]:
        return self.questions

    @cached_property
    def results(self) -> dict[str, Result]:
        return {
            f"answer_to_{name}": Result(question.kind, "", lambda sheet, place=place: sheet.answer(place), name)
            for place, (name, question) in enumerate(self.questions.items())
        } | {name: ENTRY_RESULTS[name] for name in ("time", "answered")}

    def drawn(self, sheet: Sheet, brush: Brush) -> Iterator[Item]:
        style, half = style_in(brush.scope, align="left"), brush.size(self.height) / 2
        pen = Pen(brush.size(self.width), brush.size(self.text_height), brush.colour, style)
        wording = [question.ask(brush.scope) or name for name, question in self.questions.items()]
        page, top = self._page(sheet, pen, wording, room=2 * half - 2.4 * pen.size), half
        for place in page:
            panel = pen.question(place, sheet, wording[place])
            yield from lowered(panel.items, -top)
            top -= panel.height
        foot = (max(top, 2.4 * pen.size - half) - 1.2 * pen.size) * 1j
        if page.start:
            yield from pen.button(f".back.{page.start - 1}", self.back(brush.scope), BACK, foot, side=-1)
        label = self.done if page.stop == len(wording) else self.next
        yield from pen.button(f".forward.{page.stop}", label(brush.scope), FORWARD, foot, side=1)
        if sheet.is_refused and sheet.is_faulty(sheet.focus):
            alert = pen.alarmed._replace(size=0.85 * pen.size)
            yield Item(".missing", alert.set(self.missing(brush.scope), pen.width / 2), foot)

    @cached_property
    def _heights(self) -> dict[tuple[Pen, int, str], float]:
        return {}

    def _page(self, sheet: Sheet, pen: Pen, wording: list[str], room: float) -> range:
        """The questions on the page that has the focus. No answer changes a question's height."""
        first, used = 0, 0.0
        for place, name in enumerate(self.questions):
            if (key := (pen, place, wording[place])) not in self._heights:
                self._heights[key] = pen.question(place, sheet, wording[place]).height
            height = self._heights[key]
            if height > room:
                raise Mistake(f"the question {name} does not fit on a page. Raise `height`, or lower `text_height`")
            if (used := used + height) > room:
                if place > sheet.focus:
                    return range(first, place)
                first, used = place, height
        return range(first, len(wording))
