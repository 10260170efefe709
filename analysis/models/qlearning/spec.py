"""What the Q-learning model takes from a paradigm."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from ..contract import Displays, Fault, Model, Need, Number, Positive, SimulatedStudy, Tables
from ..design import Design
from ..quantities import MillisecondsOrZero
from .faults import design_faults
from .generative import Population
from .terms import AT_CHANCE, HIGH, HIGH_REWARD, LEARNING, LOW, LOW_REWARD, NONE, SEARCH, A, B

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ...report import Report
    from ...sessions.reader import Session


def _rising(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError
    return bounds


Bounds = Annotated[
    tuple[Number, Positive], AfterValidator(_rising), Field(title="two rising numbers, such as `[0.01, 1.5]`")
]

_OPTIONS = {
    "better": "the option that pays more often",
    "worse": "the other option on offer",
    "chosen": "the option that was chosen, or none",
    "unchosen": "the other option, or none",
}
_OPTIONAL_IN_LEARNING = {
    "reward": "1 for the high reward and 0 for the low one",
    "better_colour": "the colour of the better option",
    "worse_colour": "the colour of the worse option",
    "wins_in_ten": "how often the better option pays",
    "better_wins": "whether the better option pays on this trial",
    "worse_wins": "whether the worse option pays on this trial",
    "total": "the points after the trial",
    "pair": "the pair's name",
    "better_index": "the better option's place in the palette",
    "better_side": "the side of the better option",
}
_OPTIONAL_IN_SEARCH = {"landing": "where the first saccade landed", "first_saccade": "target, distractor or other"}


class QLearning(Model):
    """Reward learning and attentional capture (Jahfari and Theeuwes 2017)."""

    paper = "Jahfari and Theeuwes (2017)"
    known_factors = ("better_side", "distractor", "pair", "better", "worse", "better_index", "wins_in_ten")
    known_factors += ("swap_ab", "swap_cd", "swap_ef")
    intended_exclusions = (AT_CHANCE,)
    effects: ClassVar = {name: getattr(Population, name) for name in ("high_slowing", "low_slowing", "slope")}

    exclude_at_chance: Annotated[StrictBool, Field(title="true or false")] = True
    """Leave out a participant whose learning or search is at chance. With false, they are named but kept."""
    fastest_search: MillisecondsOrZero = 200.0
    """The shortest search time that counts, in ms."""
    sd_bounds: Bounds = (0.0, 1.5)
    """The uniform prior of the SDs between participants, in probits."""
    estimate: Annotated[Literal["median", "mode"], Field(title="median or mode")] = "median"
    """Which estimate of each participant's learning rates enters the correlations."""
    seed: Annotated[StrictInt, Field(ge=0, title="a whole number from 0 up")] = 1
    """Of the sampler."""
    displays: Displays = 0
    """How many displays the report draws. The text that a trial shows longest is only its feedback."""

    def needs(self) -> list[Need]:
        learning = [
            Need("state", HIGH_REWARD, "the feedback that tells of the high reward"),
            Need("state", LOW_REWARD, "the feedback that tells of the low reward"),
            *(Need("value", name, meaning, labels=(A, B), more_labels=True) for name, meaning in _OPTIONS.items()),
            *(Need("value", name, meaning, optional=True) for name, meaning in _OPTIONAL_IN_LEARNING.items()),
        ]
        search = [
            Need("value", "distractor", "the kind of distractor", labels=(HIGH, LOW, NONE), more_labels=True),
            Need("value", "rt", "the time of the answer", "ms"),
            Need("value", "correct", "whether the answer was right"),
            *(Need("value", name, meaning, optional=True) for name, meaning in _OPTIONAL_IN_SEARCH.items()),
        ]
        return [
            Need("phase", LEARNING, "the choices between options that pay"),
            Need("phase", SEARCH, "the search among distractors", optional=True),
            *(need._replace(phase=LEARNING) for need in learning),
            *(need._replace(phase=SEARCH) for need in search),
        ]

    def faults(self, design: Design) -> Iterator[Fault]:
        return design_faults(design)

    def measure(self, session: "Session") -> Tables:
        from .inputs import session_tables

        return session_tables(session)

    def conclude(self, tables: Tables) -> Tables:
        from .chance import with_chance_verdicts

        return with_chance_verdicts(tables, exclude=self.exclude_at_chance)

    def complete_part(self, part: Tables, whole: Tables) -> Tables:
        """Choices at the other levels do not count here, but they teach. Chance is judged on all trials."""
        choices, own = whole["choices"], ["participant", "session", "attempt"]
        within = choices.set_index(own).index.isin(part["choices"].set_index(own).index)
        return part | {"choices": choices.assign(counted=choices.counted & within), "chance": whole["chance"]}

    def load_summary(self) -> None:
        from . import study_report  # noqa: F401

    def summarise(self, tables: Tables, report: "Report", other: Tables | None) -> "pd.DataFrame":
        from .study_report import report_study

        if other is not None:
            report.notice("This analysis compares no studies, so the second one is not used.")
        return report_study(report, tables, self)

    def fit_table(self, path: Path, report: "Report") -> None:
        from .table import read_choices

        choices = read_choices(path, self)  # Before the sampler loads, so that a bad table is refused at once.

        from .model_report import report_table

        report_table(report, choices, self)

    def processing(self) -> str:
        from .prose import processing

        return processing()

    def statistics(self, results: Tables) -> str:
        from .prose import statistics

        return statistics(self, results)

    def departures(self) -> str:
        from .prose import departures

        return departures(self)

    def simulate_study(
        self,
        rng: "np.random.Generator",
        design: Design,
        participants: int,
        trials: int | None,
        effects: Mapping[str, float],
    ) -> SimulatedStudy:
        from .power import simulate_study

        return simulate_study(rng, self, design, participants, trials, Population(**effects))

    def planned_trials(self, design: Design) -> int:
        """Those of learning. The search keeps its proportion to them."""
        return sum(trial.values["slot"] == 1 and trial.phase == LEARNING for trial in design.trials)


MODEL = QLearning
