"""The models that a paradigm can name under `analysis`. Each is a package with the functions of `Model`."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from ..errors import DataError

if TYPE_CHECKING:
    import pandas as pd

    from ..report import Report
    from ..session import Session

MODELS = ("general", "mixture", "uncertainty", "pursuit", "qlearning", "decode")
TABLE_MODELS = ("mixture", "qlearning", "decode")
GAZE_MEASURES = ["saccade_count", "mean_saccade_amplitude", "mean_fixation_duration"]  # Of the general model.

Tables = dict[str, "pd.DataFrame"]


class Model(Protocol):
    def measure(self, session: "Session", options: Mapping[str, Any]) -> Tables:
        """The work on one session. It runs in a worker, and its small tables are cached as Parquet."""
        ...

    def summarise(self, tables: Tables, options: Mapping[str, Any], report: "Report", other: Tables | None) -> None:
        """The group step, on the joined tables of all sessions. `other` holds those of the `--with` study."""
        ...

    def fit_table(self, path: Path, report: "Report") -> None:
        """`oculab fit`, for the models in TABLE_MODELS."""
        ...


def check_model(name: str, given: Mapping[str, Any]) -> None:
    from .options import option_faults

    if name not in MODELS:
        raise DataError(f"There is no model called {name!r}. The models are: {', '.join(MODELS)}")
    if faults := [fault for _, fault in option_faults(name, given)]:
        raise DataError("\n".join([*faults, "`--set NAME=VALUE` changes an option, and `--set NAME=null` removes it."]))


def load_model(name: str) -> Model:
    check_model(name, {})  # The name may come from a session that somebody else made.
    return cast(Model, import_module(f".{name}", __name__))
