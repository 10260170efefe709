"""What a time course is asked to be. `check` imports this, so it stays light."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import ceil
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ...errors import DataError
from ...models.quantities import Milliseconds, SignedDegrees, SignedMilliseconds
from ...sessions.description import Description
from ...words import listed, measure_in_words, misspelling_of, spaced, suggestion
from .signals import SIGNALS, Signal

MOST_BINS, MOST_AREAS, MOST_FACTORS = 20_000, 12, 3
SIDES = {"right": 0.0, "up": 90.0, "left": 180.0, "down": 270.0}


def _rises(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError("it must end after it begins")
    return span


def _as_texts(names: Any) -> Any:
    """A word's number is an area's name too."""
    names = [names] if isinstance(names, str | int) else names
    return [str(name) if type(name) is int else name for name in names] if isinstance(names, list | tuple) else names


Span = Annotated[tuple[SignedMilliseconds, SignedMilliseconds], AfterValidator(_rises)]
Names = Annotated[list[str], BeforeValidator(_as_texts)]
_SPAN = "two rising times, such as `[-200 ms, 1 s]`"


class Course(BaseModel):
    """One entry under `time_courses`. A field's title completes the message "expected ..."."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    signal: str = Field(title=listed(list(SIGNALS), "or"))
    align: str | None = Field(None, title="a state, a message or `response`")
    window: Span = Field(title=_SPAN)
    bin: Milliseconds = Field(20.0, title="a time above 0, such as `20 ms`")
    baseline: Span | None = Field(None, title=_SPAN)
    eye: Literal["left", "right", "both"] | None = Field(None, title="left, right or both")
    most_loss: float = Field(0.5, ge=0, le=1, title="a share from 0 to 1")
    areas: Names | None = Field(None, min_length=1, max_length=MOST_AREAS, title=f"a list of 1 to {MOST_AREAS} areas")
    toward: SignedDegrees | str | None = Field(None, title="a direction, a column or a stimulus")
    camera: tuple[SignedDegrees, SignedDegrees] | None = Field(None, title="a direction, such as `[0 deg, -20 deg]`")
    factors: Names | None = Field(None, max_length=MOST_FACTORS, title=f"a list of up to {MOST_FACTORS} columns")
    means: dict[str, Span] = Field({}, title="names with rising times, such as `{late: [1 s, 2 s]}`")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.signal not in SIGNALS:
            raise DataError(f"there is no signal {self.signal!r}.{suggestion(self.signal, SIGNALS)}")
        for key in {key for each in SIGNALS.values() for key in each.options} - set(self.kind.options):
            if getattr(self, key) is not None:
                takers = [name for name, each in SIGNALS.items() if key in each.options]
                raise DataError(f"`{key}` belongs to the signal {listed(takers, 'or')}, and not to {self.signal}.")
        if self.window[1] - self.window[0] > MOST_BINS * self.bin:
            raise DataError(f"the window has over {MOST_BINS:,} bins. Choose a longer `bin`.")
        if self.window[1] - self.window[0] < self.bin:
            raise DataError(f"the window is shorter than one bin of {self.bin:g} ms. Times without a unit are in ms.")
        for name, (start, end) in self.means.items():
            if start < self.window[0] or end > self.window[1]:
                raise DataError(f"the mean {name!r} reaches beyond the window.")
        return self

    @property
    def kind(self) -> Signal:
        return SIGNALS[self.signal]

    @property
    def edges(self) -> list[float]:
        """Of the bins. The last bin is shorter if the window is no multiple of `bin`."""
        start, end = self.window
        return [*(start + number * self.bin for number in range(ceil((end - start) / self.bin - 1e-9))), end]

    @property
    def times(self) -> list[float]:
        """The middle of each bin."""
        return [round((start + end) / 2, 6) for start, end in pairwise(self.edges)]

    @property
    def moment(self) -> str:
        return self.align or "the trial's start"

    def mean_column(self, name: str, area: str) -> str:
        """The measure that one of `means` becomes."""
        return f"{name}_{area}" if area else name

    def faults(self, description: Description, columns: set[str]) -> Iterator[str]:
        """Names that this paradigm lacks. A moment may also be a message, and an area a word, which it cannot know."""
        states = {state for phase in description.phases.values() for state in phase.states}
        for key, names, known in (("align", [self.align or ""], states), ("areas", self.areas, description.stimuli)):
            for name in (name for name in names or () if name not in known and name not in columns):
                if meant := misspelling_of(name, known):
                    yield f"{key}: there is no {name!r}. Did you mean {meant!r}?"
        if fault := description.moment_fault(self.align or ""):
            yield f"align: {fault}"
        places = {*columns, *description.stimuli, *SIDES}
        for key, names, known in (("factors", self.factors, columns), ("toward", [self.toward], places)):
            for name in (name for name in names or () if isinstance(name, str)):
                if not {name.partition(".")[0], f"{name}_x"} & known:
                    yield f"{key}: {name!r} is no column of the trials.{suggestion(name, known)}"
        for name in self.means.keys() & columns:
            yield f"means: {name!r} is a column of the trials already."


def _moment_in_words(align: str) -> str:
    """A sound's or a video's moment has its owner before a dot."""
    if parts := re.fullmatch(r"(\w+)\.(\w+)", align):
        return f"the moment “{spaced(parts[2])}” of “{spaced(parts[1])}”"
    return f"the onset of “{measure_in_words(align)}”"


def in_words(courses: Mapping[str, Course]) -> Iterator[str]:
    """Sentences for a methods section."""
    yield from dict.fromkeys(course.kind.in_words for course in courses.values() if course.kind.in_words)
    for course in courses.values():
        baseline = ", less its mean from {:g} to {:g} ms".format(*course.baseline) if course.baseline else ""
        areas = f" to the {listed([spaced(name) for name in course.areas])}" if course.areas else ""
        moment = _moment_in_words(course.align) if course.align else course.moment
        yield (
            f"The {course.kind.label}{areas} was averaged in bins of {course.bin:g} ms from {course.window[0]:g} to "
            f"{course.window[1]:g} ms after {moment}{baseline}, without the trials in which over "
            f"{course.most_loss:.0%} of that window was lost."
        )
        if means := [f"{start:g} to {end:g} ms (“{spaced(name)}”)" for name, (start, end) in course.means.items()]:
            yield f"Its mean was taken from {listed(means)}."


def course_of(keys: Any) -> Course:
    """A course from a user's keys, or an error in their own terms."""
    if not isinstance(keys, dict | Course):
        raise DataError(f"expected keys such as `signal`, `align` and `window`, got {keys!r:.60}.")
    try:
        return Course.model_validate(keys)
    except ValidationError as errors:
        error = errors.errors()[0]
    if not error["loc"]:
        raise DataError(error["msg"].removeprefix("Value error, "))
    if (key := str(error["loc"][0])) not in Course.model_fields:
        raise DataError(f"there is no key {key!r}.{suggestion(key, Course.model_fields)}")
    given = dict(keys)
    got = f"got {given[key]!r:.60}" if key in given else "and it is missing"
    raise DataError(f"{key}: expected {Course.model_fields[key].title}, {got}.")


def _named_courses(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    courses = {}
    for name, keys in given.items():
        if not re.fullmatch(r"[^\W\d]\w{0,59}", str(name)):
            raise DataError(f"{name!r:.60} names files, so it must be one word, such as `dilation`.")
        try:
            courses[name] = course_of(keys)
        except DataError as error:
            raise DataError(f"{name}: {error}") from None
    means = [name for course in courses.values() for name in course.means]
    if twice := next((name for name in means if means.count(name) > 1), None):
        raise DataError(f"two time courses have a mean called {twice!r}.")
    return courses


Courses = Annotated[
    dict[str, Course],
    BeforeValidator(_named_courses),
    Field(title="named time courses, such as `{dilation: {signal: pupil, align: tone, window: [0 s, 2 s]}}`"),
]
