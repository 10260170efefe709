"""One measure's trials as a test sees them, and what a test gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy import special

from ...findings import from_t
from .cells import Cells, combined

LEAST_DF = 2  # Among the participants or the items, for a test.


@dataclass(frozen=True)
class Predictors:
    """The columns of the trials that an analysis takes into account."""

    factors: list[str] = field(default_factory=list)
    """Those that are crossed."""
    derived: dict[str, list[str]] = field(default_factory=dict)
    """Each factor that follows from crossed ones, with those."""
    covariates: list[str] = field(default_factory=list)
    items: str | None = None


@dataclass(frozen=True)
class Units:
    """The participants or the items: what the result is to generalise over."""

    noun: str
    column: str
    labels: list[str]
    of_trial: np.ndarray
    within: list[str]
    """The factors that vary within one of them."""

    def __len__(self) -> int:
        return len(self.labels)

    def varies(self, values: np.ndarray) -> bool:
        """Whether these values, one for each trial, differ within any unit."""
        return _varies(values, self.of_trial)


@dataclass(frozen=True)
class Observations:
    values: np.ndarray
    cells: Cells
    participants: Units
    items: Units | None
    covariates: pd.DataFrame

    @classmethod
    def of(cls, trials: pd.DataFrame, values: np.ndarray, predictors: Predictors) -> "Observations":
        """`trials` has `participant` and the predictors, with factors as categorical columns, and no missing value."""
        cells = Cells(trials[[*predictors.factors, *predictors.derived]], predictors.derived)

        def units(noun: str, column: str) -> Units:
            codes, labels = pd.factorize(trials[column])
            within = [name for name in cells.factors if _varies(cells.number([name])[cells.of_trial], codes)]
            return Units(noun, column, list(map(str, labels)), codes, within)

        items = units("item", predictors.items) if predictors.items else None
        return cls(values, cells, units("participant", "participant"), items, trials[predictors.covariates])

    @property
    def units(self) -> list[Units]:
        return [self.participants] if self.items is None else [self.participants, self.items]

    @property
    def is_binary(self) -> bool:
        return bool(np.isin(self.values, (0, 1)).all())

    def groups(self, units: Units) -> np.ndarray:
        """For each trial, the number of its combination of the factors that lie between these units."""
        return self.cells.number([name for name in self.cells.factors if name not in units.within])[self.cells.of_trial]

    def spare(self, units: Units) -> int:
        """The degrees of freedom among these units, once the groups that they fall into are allowed for."""
        return len(units) - int(self.groups(units).max() + 1)


def _varies(values: np.ndarray, units: np.ndarray) -> bool:
    return bool(combined([units, pd.factorize(values)[0]], len(units)).max() > units.max())


class Test(NamedTuple):
    df1: float
    df2: float
    F: float
    p: float
    details: dict[str, float]
    """Further columns of tests.csv."""


class Estimate(NamedTuple):
    value: float
    se: float
    df: float

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.value) / self.se)) if self.se > 0 else np.nan

    @property
    def interval(self) -> dict[str, float]:
        """The estimate with its 95% interval, as columns of a table."""
        return dict(zip(("estimate", "low", "high"), from_t(*self)))


class Unsuitable(Exception):
    """A method cannot be used on this sample. The message completes a sentence that ends in "as"."""


class Method(Protocol):
    """A way to test weights on the cells' means."""

    name: str

    def test(self, weights: np.ndarray) -> Test | None:
        """Whether any row differs from 0. None where there is no variation to test it against."""
        ...

    def estimates(self, weights: np.ndarray) -> list[Estimate]:
        """One for each row."""
        ...
