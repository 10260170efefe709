"""What the pursuit model takes from a paradigm."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from ...sessions.description import Description
from ..contract import Displays, Fault, Model, Need, Positive, SimulatedStudy, Tables
from ..design import Design
from ..quantities import Acceleration, Hertz, Speed
from .faults import design_faults
from .sweep import BAR_NAME, BLANK_STATE, MOTION, RETURNED

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ...report import Report
    from ...sessions.reader import Session

SACCADE_SPEED, SACCADE_ACCELERATION, CUTOFF = 20.0, 1000.0, 40.0
SACCADE_MARGIN, LOSS_MARGIN = 10, 40  # ms
TURNED_IN_VIEW = "the bar turned without a blank"


class Pursuit(Model):
    """Smooth pursuit of a tilted bar through a blank (Bogadhi, Montagnini and Masson 2013)."""

    paper = "Bogadhi, Montagnini and Masson (2013)"
    known_factors = ("blank_start", "blank_duration", "rotation", "tilt", "direction", "speed", "blank_order")
    intended_exclusions = (TURNED_IN_VIEW,)
    estimate_units: ClassVar = {"drop": "deg/s", "early_rise": "deg/s", "bias": "%", "latency": "ms"}
    effects: ClassVar = {"bias": 1.0, "anticipation": 0.6, "c_spread": 0.6}
    participants = 6

    saccade_speed: Speed = SACCADE_SPEED
    """A catch-up saccade departs from the ongoing pursuit by over so many deg/s."""
    saccade_acceleration: Acceleration = SACCADE_ACCELERATION
    """And somewhere in it, the acceleration is over so many deg/s²."""
    noise_ratio: Positive = 2.5
    """A trial is an outlier if its noise is over so many times the session's median, in fixation and in pursuit."""
    cutoff: Annotated[Hertz, Field(ge=10, le=100, title="a value from 10 to 100 Hz")] = CUTOFF
    """Of the filter on velocity, in Hz. The paper says 40, and its printed spline setting would cut at 13."""
    displays: Displays = 0

    def needs(self) -> list[Need]:
        return [
            Need("state", MOTION, "the bar moves in it, until any blank"),
            Need("state", BLANK_STATE, "the bar is unseen", optional=True),
            Need("state", RETURNED, "the bar is back", optional=True),
            Need("stimulus", BAR_NAME, "what is pursued, where several things move", optional=True),
            Need("value", "duration", "the time from the bar's onset to the end of its sweep", "ms"),
            Need("value", "blank_start", "the time from the bar's onset to the blank, or none", "ms"),
            Need("value", "blank_duration", "how long the bar is unseen", "ms"),
            *(
                Need("value", name, "read only where a session does not say how its bar was drawn", optional=True)
                for name in ("direction", "speed", "tilt", "rotation")
            ),
        ]

    def faults(self, design: Design) -> Iterator[Fault]:
        return design_faults(design)

    def pooled_factors(self, description: Description) -> list[str]:
        """Opposite directions are mirror images, but pursuit along another axis is another thing."""
        levels = set(description.columns["direction"].levels) if "direction" in description.columns else set()
        one_axis = len(levels) < 2 or levels in ({"left", "right"}, {"up", "down"}, {-1, 1})
        return super().pooled_factors(description) + ([] if one_axis else ["direction"])

    def measure(self, session: "Session") -> Tables:
        from .sessions import measure

        return measure(session, self)

    def summarise(self, tables: Tables, report: "Report", other: Tables | None) -> "pd.DataFrame | None":
        from .summary import summarise

        return summarise(tables, report, other)

    def processing(self) -> str:
        from .prose import processing

        return processing(self)

    def statistics(self, results: Tables) -> str:
        from .prose import statistics

        return statistics(results)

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

        return simulate_study(rng, design, participants, trials, effects)


MODEL = Pursuit
