"""What a model declares. `check` imports every part of this, so it stays light: heavy imports go inside methods."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ..errors import DataError
from ..sessions.description import Description
from .design import Design

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ..report import Report
    from ..sessions.reader import Session

Tables = dict[str, "pd.DataFrame"]
Kind = Literal["phase", "state", "stimulus", "value"]

VERDICTS = "verdicts"
MOST_LEVELS_SPLIT = 6
OTHER_WAY = "Or analyse it without the model: `analysis: {model: general}`."  # Ends the text of a `Fault`.

# A field's title completes the message "NAME: expected ...".
Number = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False, title="a number from 0 up")]
Positive = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False, title="a number above 0")]
Columns = Annotated[list[str], Field(title="a list of columns, such as `[side, latency]`")]
Displays = Annotated[int, Field(strict=True, ge=0, le=500, title="a whole number from 0 to 500")]


class Need(NamedTuple):
    """Something that a model reads from a paradigm. A `value` is a column of the trials, or a parameter."""

    kind: Kind
    name: str
    meaning: str
    """Completes the sentence "The model needs a state called go: ..."."""
    unit: str | None = None
    labels: tuple[Any, ...] = ()
    """The only levels that the value may have."""
    phase: str | None = None
    """Where it must be. Without one, the model takes each phase that has all that it needs."""
    optional: bool = False
    more_labels: bool = False
    """Whether the value may have other levels too."""


class Fault(NamedTuple):
    """What a model cannot do with a paradigm. `check` shows `text`, which gives the way out, at the line of `name`."""

    kind: Kind | Literal["option"]
    name: str
    text: str


class SimulatedStudy(NamedTuple):
    p_values: dict[str, float]
    """By the name of each test."""
    estimates: list[dict[str, Any]]
    """Rows with `parameter`, `true`, `estimate`, and the 95% interval's `low` and `high`."""


class Model(BaseModel):
    """An analysis of a whole study. A subclass's fields are its options, which a paradigm sets under `analysis`.

    Its methods see the paradigm under the model's own names, and only the phases that meet its `needs`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    paper: ClassVar[str] = ""
    """Whose values `summarise` sets beside the study's, in `report.beside_paper`."""
    known_factors: ClassVar[tuple[str, ...]] = ()
    """The factors that it compares itself, or pools on purpose. The study is also fitted by each other one."""
    intended_exclusions: ClassVar[tuple[str, ...]] = ()
    """The reasons among its verdicts that are no loss, such as a condition that is run but never analysed."""
    estimate_units: ClassVar[Mapping[str, str]] = {}
    """Of the estimates that `summarise` returns. A name may go on after a comma."""
    effects: ClassVar[Mapping[str, float]] = {}
    """What `oculab power` can vary, with the default sizes."""
    spreads: ClassVar[Mapping[str, float]] = {}
    """The SDs that it assumes. They are set like effects, but its `--scale` leaves them alone."""
    participants: ClassVar[int] = 20
    """How many `oculab power` simulates by default."""

    names: Annotated[dict[str, str | int | float | bool], Field(title="pairs such as `{go: respond}`")] = {}
    """The paradigm's own word for any of the model's states, stimuli, phases, columns and labels."""
    by: Columns | None = None
    """Also fit each level of these factors on its own. By default, those with 2 to 6 levels that the model pools."""
    displays: Displays = 3
    """How many displays the report draws with a scan path and a heat map. The published studies' models draw none
    unless asked."""

    def needs(self) -> list[Need]:
        return []

    def faults(self, design: Design) -> Iterator[Fault]:
        """What else it cannot do. It is asked only about a paradigm that meets its `needs`."""
        return iter(())

    def measure(self, session: "Session") -> Tables:
        """The work on one session. It runs in a worker, and its small tables are cached.

        The table `verdicts` has a row for each valid trial: `attempt`, and in `excluded` why the model leaves it
        out, or "". A valid trial that it lacks counts as lost.
        """
        raise NotImplementedError

    def measure_part(self, part: "Session", whole: Tables) -> Tables:
        """The tables for some of a session's attempts, given those that `measure` made of all."""
        if all("attempt" in table for table in whole.values()):
            return {name: table[table["attempt"].isin(part.trials["attempt"])] for name, table in whole.items()}
        return self.measure(part)

    def conclude(self, tables: Tables) -> Tables:
        """The joined tables of all sessions, with the verdicts that no one session can give, as on a participant."""
        return tables

    def losses(self, tables: Tables) -> list[str]:
        """What it was asked for and could not measure, beyond its verdicts. The command says so, and fails."""
        return []

    def complete_part(self, part: Tables, whole: Tables) -> Tables:
        """The joined tables for one level of a factor, with whatever they need of the whole study's."""
        return part

    def load_summary(self) -> None:
        """Import what `summarise` needs, if that is slow. Other processes measure sessions meanwhile."""

    def summarise(self, tables: Tables, report: "Report", other: Tables | None) -> "pd.DataFrame | None":
        """The group step, on the joined tables of all sessions. `other` holds those of the `--with` study.

        It may return the main estimates, a row for each participant (the index) and a column for each. Where the
        study is fitted by a factor, those are compared between the levels.
        """
        raise NotImplementedError

    def fit_table(self, path: Path, report: "Report") -> None:
        """`oculab fit`: the same on a table from anywhere."""
        raise DataError("This model needs whole sessions, not a table. Use `oculab analyse`.")

    def processing(self) -> str:
        """What it does to the gaze, as sentences for a methods section."""
        return ""

    def statistics(self, results: Tables) -> str:
        """Its models and tests, likewise. `results` has the tables of its report."""
        return ""

    def departures(self) -> str:
        """How it differs from the analysis in its paper, likewise."""
        return ""

    def simulate_study(
        self,
        rng: "np.random.Generator",
        design: Design,
        participants: int,
        trials: int | None,
        effects: Mapping[str, float],
    ) -> SimulatedStudy:
        """One study of this design for `oculab power`. `trials` is each participant's number, or None as planned."""
        raise DataError(
            "Power needs a model of how participants behave, which this analysis lacks. `oculab simulate` with "
            "`--set observer.NAME=VALUE` gives single studies of any paradigm."
        )

    def planned_trials(self, design: Design) -> int:
        """What `--trials` comes to in this design."""
        return sum(trial.values["slot"] == 1 for trial in design.trials)

    def pooled_factors(self, description: Description) -> list[str]:
        """The paradigm's factors that the model knows nothing of."""
        factors = [*description.between, *(name for phase in description.phases.values() for name in phase.factors)]
        return [name for name in dict.fromkeys(factors) if name not in self.known_factors]

    def split_factors(self, description: Description) -> list[str]:
        """The columns by which the study is also fitted."""
        if self.by is not None:
            return self.by
        levels = {name: description.columns[name].levels for name in self.pooled_factors(description)}
        return [name for name in levels if 1 < len(levels[name]) <= MOST_LEVELS_SPLIT]
