"""A question and the answers that it takes. Forms, typed answers and a participant's details are all made of these."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from ...analysis.sessions.description import BETWEEN_CHOICES
from ...analysis.words import listed
from ...hardware.settings import Settings
from .fields import Template, given
from .kinds import NUMBER, TEXT, Kind
from .typed import TYPED, spelt

Answer = str | float | None
MOST_OPTIONS, LONGEST_ANSWER = 30, 2000
_NUMBER = re.compile(r"-?(\d{1,15}\.?\d*|\.\d+)", re.ASCII)


def _labels(raw: Any) -> Any:
    """A table's cell lists them as `left | right`."""
    items = [each.strip() for each in raw.split("|")] if isinstance(raw, str) else raw
    return [spelt(each) if type(each) in (int, float) else each for each in items] if isinstance(items, list) else raw


Labels = Annotated[
    list[str],
    Field(max_length=MOST_OPTIONS),
    BeforeValidator(_labels),
    WithJsonSchema({"$comment": "a list, or texts between bars", "type": ["string", "array"]}),
]


class Question(Settings):
    """A question of a [form](answers.md#forms), or one of a participant's [details](answers.md#participant-details)."""

    ask: Template = given("")
    """Its wording."""
    type: Literal["choice", "choices", "scale", "text", "number"] = "text"
    """`choices` takes several answers. By default it is `choice` where there are `choices`."""
    choices: Labels = given([])
    """The answers on offer."""
    low: float | None = None
    """The least number, or a scale's first point: by default 1."""
    high: float | None = None
    """The greatest number, or a scale's last point: by default 7, or one for each of over three labels."""
    labels: Labels = given([])
    """Spread evenly below a scale."""
    whole: bool = False
    """Whether a number must be whole."""
    longest: Annotated[int, Field(ge=1, le=LONGEST_ANSWER)] = 100
    """No more characters can be typed."""
    required: bool = True
    """Whether it needs an answer."""

    @model_validator(mode="before")
    @classmethod
    def _with_a_type(cls, raw: Any) -> Any:
        return {"type": "choice"} | raw if isinstance(raw, dict) and "choices" in raw else raw

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        own = {"scale": ("low", "high", "labels"), "number": ("low", "high", "whole", "longest"), "text": ("longest",)}
        if stray := self.model_fields_set - {"ask", "type", "required", *own.get(self.type, ["choices"])}:
            raise ValueError(f"`{min(stray)}` does nothing in a question of the type {self.type}")
        if self.type.startswith("choice") and not (all(self.choices) and 0 < len(self.choices) == len({*self.choices})):
            raise ValueError("it needs `choices`, all different and none empty")
        if self.type == "choices" and any(BETWEEN_CHOICES in choice for choice in self.choices):
            raise ValueError("a semicolon parts the answers in their column, so no choice may hold one")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("`low` must be below `high`")
        if self.type == "scale" and ((self.low or 0) % 1 or (self.high or 0) % 1 or not 1 < len(self._points) <= 21):
            raise ValueError("a scale has 2 to 21 points, which are whole numbers. For a finer one, use a slider")
        return self

    @property
    def _points(self) -> range:
        low = 1 if self.low is None else int(self.low)
        usual = low + len(self.labels) - 1 if len(self.labels) > 3 else 7
        return range(low, (usual if self.high is None else int(self.high)) + 1)

    @property
    def options(self) -> list[str]:
        """What there is to pick from. It is empty if the answer is typed."""
        return [str(point) for point in self._points] if self.type == "scale" else self.choices

    @property
    def kind(self) -> Kind:
        return NUMBER if self.type in ("scale", "number") else TEXT

    @property
    def limits(self) -> str:
        """Those of a number, in no language."""
        if self.low is not None and self.high is not None:
            return f"{spelt(self.low)} \N{EN DASH} {spelt(self.high)}"
        signs = {"\N{GREATER-THAN OR EQUAL TO}": self.low, "\N{LESS-THAN OR EQUAL TO}": self.high}
        return "".join(f"{sign} {spelt(limit)}" for sign, limit in signs.items() if limit is not None)

    @property
    def expected(self) -> str:
        if self.type == "text":
            return f"text of up to {self.longest} characters"
        if self.type == "number":
            return f"a {'whole ' * self.whole}number" + f" ({self.limits})" * bool(self.limits)
        return listed(self.options, "or") + ", or several with semicolons" * (self.type == "choices")

    def read(self, text: str) -> Answer:
        """The answer that a text spells: None for a blank one. A ValueError says what is expected instead."""
        if not text.strip() and not self.required:
            return None
        if self.type == "text" and text.strip() and len(text) <= self.longest:
            return text
        if self.type == "number" and _NUMBER.fullmatch(text.strip()):
            number = float(text)
            is_within = (self.low is None or number >= self.low) and (self.high is None or number <= self.high)
            if is_within and (number.is_integer() or not self.whole):
                return int(number) if number.is_integer() else number
        parts = [text] if text in self.options or self.type != "choices" else re.split(r";\s*", text)
        if self.options and set(parts) <= set(self.options):
            return int(text) if self.type == "scale" else BETWEEN_CHOICES.join(filter(parts.__contains__, self.options))
        raise ValueError(f"expected {self.expected}")

    def made_up(self, rng: np.random.Generator) -> str:
        """An answer for a simulated participant, as it would be typed."""
        if self.options:
            return self.options[rng.integers(len(self.options))]
        if self.type == "text":
            return "".join(rng.choice(list("aeioubdklmnprst"), min(5, self.longest)))
        low = self.low if self.low is not None else min(0, (self.high or 0) - 9)
        number = rng.uniform(low, low + 9 if self.high is None else self.high)
        return spelt(min(max(round(number), np.ceil(low)), np.inf if self.high is None else self.high))[: self.longest]


def questions_in(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """From a table with a row for each question, a column `name`, and columns for the keys."""
    questions = {}
    for row in rows:
        keys = {key: _cell(key, cell) for key, cell in row.items()}
        if (name := keys.pop("name", None)) is None or name in questions:
            raise ValueError("each row needs a `name` of its own")
        questions[str(name)] = {key: cell for key, cell in keys.items() if cell not in (None, "")}
    return questions


def _cell(key: str, cell: Any) -> Any:
    if isinstance(cell, Mapping):
        cell = cell[TYPED if key in ("name", "ask", "choices", "labels") else "value"]
    if key in ("required", "whole") and isinstance(cell, str):
        return {"yes": True, "no": False}.get(cell.strip().lower(), cell)
    return cell.strip() if isinstance(cell, str) else cell
