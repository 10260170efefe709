"""What decoding takes from a paradigm."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from ..contract import Displays, Fault, Model, Need, SimulatedStudy, Tables
from ..design import Design
from .setting import judges_faults, rating_faults, viewing_faults

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ...report import Report
    from ...sessions.reader import Session

_IMAGE = Need("value", "image", "the picture's name")
_STAND_IN = Need("value", "stand_in", "whether the picture is a generated one", optional=True)
_NEEDS = {
    "viewing": [
        Need("state", "view", "in which the picture is viewed"),
        Need("stimulus", "scene", "the picture"),
        Need("value", "task", "what the viewer was asked to do"),
        _IMAGE,
        Need("value", "picture", "its pixels, from a generator"),
        Need("value", "boxes", "its faces, bodies and objects, from a generator"),
        Need("value", "width", "the picture's width on the scale of the boxes", "deg"),
        Need("value", "height", "its height", "deg"),
        Need("value", "rating", "the viewer's answer", optional=True),
        _STAND_IN,
        Need("value", "picture_number", "which picture it is, for `oculab power`", optional=True),
        Need("value", "picture_size", "its longer side, for `oculab power`", "deg", optional=True),
    ],
    "rating": [_IMAGE, _STAND_IN],
    "judges": [
        Need("value", "task", "the task under which the scan path was made"),
        Need("value", "response", "the task that the judge chose"),
        _IMAGE,
        Need("value", "viewer", "whose scan path it is"),
        Need("value", "viewing_time", "how long it lasted", "ms"),
        Need("value", "simulated_path", "whether it is a simulated one", optional=True),
    ],
}
_EFFECTS = {"viewing": {"task_effect": 0.15}, "rating": {"agreement": 0.1}, "judges": {"insight": 0.05}}


class Decode(Model):
    """Decoding a viewer's task, image and identity from scan paths (Greene, Liu and Wolfe 2012)."""

    paper = "Greene, Liu and Wolfe (2012)"
    known_factors = ("place", "task", "task_order", "path")
    participants = 16

    study: Annotated[Literal["viewing", "rating", "judges"], Field(title="viewing, rating or judges")] = "viewing"
    """Whether the participants view pictures, rate them, or judge other people's scan paths."""
    displays: Displays = 0

    @property
    def effects(self) -> Mapping[str, float]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return _EFFECTS[self.study]

    def needs(self) -> list[Need]:
        return _NEEDS[self.study]

    def faults(self, design: Design) -> Iterator[Fault]:
        return {"viewing": viewing_faults, "rating": rating_faults, "judges": judges_faults}[self.study](design)

    def measure(self, session: "Session") -> Tables:
        from .measures import measure_judges, measure_rating, measure_viewing

        return {"viewing": measure_viewing, "rating": measure_rating, "judges": measure_judges}[self.study](session)

    def summarise(self, tables: Tables, report: "Report", other: Tables | None) -> "pd.DataFrame":
        from .study_report import write_report

        return write_report(tables, report, other)

    def fit_table(self, path: Path, report: "Report") -> None:
        from .decoding_report import fit_table

        fit_table(path, report)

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
        from .power import judges_study, rating_study, viewing_study

        study = {"viewing": viewing_study, "rating": rating_study, "judges": judges_study}[self.study]
        return study(rng, design, participants, trials, *effects.values())


MODEL = Decode
