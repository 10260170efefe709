"""What the uncertainty model takes from a paradigm."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from ..contract import Displays, Fault, Model, Need, SimulatedStudy, Tables
from ..design import Design
from ..quantities import DegreesOrZero, MillisecondsOrZero, SpeedOrZero
from .predictors import Pooling
from .setting import setting_faults

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ...report import Report
    from ...sessions.reader import Session


class Uncertainty(Model):
    """Where to look next while learning a shape (Renninger, Verghese and Coughlan 2007)."""

    paper = "Renninger, Verghese and Coughlan (2007)"
    known_factors = ("level", "marker_side")
    effects: ClassVar = {"adherence": 0.5, "centroid_weight": 0.25}
    participants = 4

    saccade_speed: SpeedOrZero = 80
    """A fixation ends above this speed, in deg/s."""
    fixation_speed: SpeedOrZero = 10
    """It begins below this one."""
    window: MillisecondsOrZero = 10
    """Speed is taken over this many ms."""
    merge_distance: DegreesOrZero = 0.5
    """Successive fixations within this many deg are one."""
    pooling: Annotated[Pooling, Field(title="mean or sum")] = "mean"
    """How the local map combines nearby entropies. `mean` gives the paper's figure 9B, and `sum` is its equation A4."""
    displays: Displays = 0
    """How many displays the report draws. The text that a trial shows longest is only its feedback."""

    def needs(self) -> list[Need]:
        return [
            Need("stimulus", "shape", "the polygon that is studied"),
            Need("stimulus", "marker", "where the eye is when the shape appears"),
            Need("value", "studied", "the shape's outline, from a generator"),
            Need("value", "level", "how easy the test is", optional=True),
            Need("value", "correct", "whether the answer was right", optional=True),
            Need("value", "shape_size", "the shape's diagonal, for `oculab power`", "deg", optional=True),
        ]

    def faults(self, design: Design) -> Iterator[Fault]:
        return setting_faults(design)

    def measure(self, session: "Session") -> Tables:
        from .sessions import measure_session

        rule = self.model_dump(include={"saccade_speed", "fixation_speed", "window", "merge_distance"})
        return measure_session(session, rule, self.pooling)

    def summarise(self, tables: Tables, report: "Report", other: Tables | None) -> "pd.DataFrame":
        from .summary import write_report

        return write_report(tables, report, self.pooling)

    def processing(self) -> str:
        from .prose import processing

        return processing(self)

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
        from .viewer import Viewer

        viewer = Viewer("local", effects["centroid_weight"], effects["adherence"])
        return simulate_study(rng, design, participants, trials or self.planned_trials(design), viewer, self.pooling)


MODEL = Uncertainty
