"""What the mixture model takes from a paradigm."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ..contract import VERDICTS, Displays, Fault, Model, Need, SimulatedStudy, Tables
from ..design import Design
from ..quantities import Degrees, DegreesOrZero, Milliseconds
from .faults import faults
from .generative import LandingModel
from .geometry import Criteria

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ...report import Report
    from ...sessions.reader import Session

_EFFECTS = (
    "goal_at_200_ms",
    "goal_rise",
    "global_share",
    "global_fall",
    "latency_per_degree",
    "latency_per_log_contrast",
)


class Mixture(Model):
    """Saccade landing as a mixture of capture, the global effect and the goal (Aagten-Murphy and Bays 2017)."""

    paper = "Aagten-Murphy and Bays (2017)"
    known_factors = ("task", "task_order", "separation", "contrast", "colour_pair", "angle", "side")
    estimate_units: ClassVar = {
        "alpha": "deg",
        "latency": "ms",
        "latency per deg": "ms",
        "latency per log contrast": "ms",
    }
    effects: ClassVar = {name: getattr(LandingModel, name) for name in _EFFECTS}
    participants = 8

    fixation_window: Degrees | None = None
    """Offline, gaze must stay this near to where it rested. By default, each trial's own window."""
    break_distance: DegreesOrZero | None = None
    """A saccade larger than this breaks fixation. By default, each trial's own distance."""
    deadline: Milliseconds | None = None
    """The longest latency. By default, each trial's own deadline."""
    eccentricity: Degrees | None = None
    """A saccade must cover half of this. By default, the distance of each trial's target."""
    displays: Displays = 0
    """How many displays the report draws. The text that a trial shows longest is only its feedback."""

    def needs(self) -> list[Need]:
        return [
            Need("state", "go", "it starts with the signal to look"),
            Need("value", "task", "STT to look at the target, STM at the middle", labels=("STT", "STM")),
            Need("value", "separation", "the polar angle between target and distractor", "deg"),
            Need("stimulus", "target", "one of the pair; another name will do with `role: target`", optional=True),
            Need("stimulus", "distractor", "the other; likewise with `role: distractor`", optional=True),
            Need("value", "contrast", "that of the stimuli", "", optional=True),
            Need("value", "report", "the mouse report's angle from the target", "deg", optional=True),
            Need("value", "latency", "the online measure, to set beside the offline one", optional=True),
            Need("value", "landing", "the same for the landing's angle", optional=True),
            Need("value", "colour_pair", "a factor that is pooled on purpose", optional=True),
            Need("value", "task_order", "another such factor", optional=True),
            Need("state", "hold", "without a paradigm, the start of fixation", optional=True),
            Need("value", "angle", "without a paradigm, the target's polar angle", optional=True),
            Need("value", "side", "without a paradigm, 1 for a distractor anticlockwise, else -1", optional=True),
        ]

    def faults(self, design: Design) -> Iterator[Fault]:
        return faults(design)

    def measure(self, session: "Session") -> Tables:
        from .saccades import measure_saccades, verdicts

        saccades = measure_saccades(session, self.model_dump(include=set(Criteria._fields), exclude_none=True))
        return {"saccades": saccades, VERDICTS: verdicts(saccades)}

    def load_summary(self) -> None:
        from .cells import compile_fit

        compile_fit()

    def summarise(self, tables: Tables, report: "Report", other: Tables | None) -> "pd.DataFrame":
        from .summary import summarise

        report.data("saccades", tables["saccades"])
        return summarise(tables["saccades"], report, other["saccades"] if other else None)

    def fit_table(self, path: Path, report: "Report") -> None:
        from .summary import summarise
        from .trials import read_trials

        summarise(read_trials(path), report)

    def processing(self) -> str:
        from .prose import processing

        return processing(self)

    def statistics(self, results: Tables) -> str:
        from .prose import statistics

        return statistics(results)

    def departures(self) -> str:
        from .prose import departures

        return departures()

    def simulate_study(
        self,
        rng: "np.random.Generator",
        design: Design,
        participants: int,
        trials: int | None,
        effects: Mapping[str, float],
    ) -> SimulatedStudy:
        from .power import simulate_study

        return simulate_study(rng, design, participants, trials, LandingModel(**effects))


MODEL = Mixture
