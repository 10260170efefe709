"""A result as a sentence, which stays true when there is no effect, the opposite one, or too little to test."""

from collections.abc import Mapping
from math import atanh, isnan, nan, sqrt, tanh
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .stats import t_test

ALPHA = 0.05

Errors = TypeVar("Errors")


class Estimate(NamedTuple):
    """With its 95% interval, where the data give one."""

    value: float = nan
    low: float = nan
    high: float = nan

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(factor * each for each in self))

    def within(self, least: float, most: float) -> "Estimate":
        """For what cannot lie beyond these, such as a share."""
        return Estimate(*map(float, np.clip(self, least, most)))

    def said(self, unit: str = "", *remarks: str, digits: int | None = None) -> str:
        """Such as `12.0 ms (95% interval 9.10 to 14.9, p = 0.003)`."""
        value, low, high = (rounded(each, digits) for each in self)
        interval = "" if isnan(self.low) else f"95% interval {low} to {high}"
        aside = ", ".join(filter(None, [interval, *remarks]))
        return with_unit(value, unit) + f" ({aside})" * bool(aside)


class Claim(NamedTuple):
    """What may be so, as it follows "No evidence that"; and what to say of an effect above 0, and of one below."""

    question: str
    above: str
    below: str

    def verdict(self, sign: float, p: float) -> str:
        if isnan(p):
            return f"It cannot be tested whether {self.question}"
        return f"No evidence that {self.question}" if p >= ALPHA else self.above if sign > 0 else self.below

    def of_mean(self, values: ArrayLike, unit: str, digits: int | None = None) -> str:
        """By a t test against 0 of one value for each participant."""
        return self.of_test(t_test(self.question, values), unit, digits)

    def of_test(self, test: Mapping[str, Any], unit: str, digits: int | None = None, name: str = "p") -> str:
        """From a row like `t_test`'s. `name` is what its p value is called."""
        if not test["n"]:
            return f"{self.verdict(nan, nan)}: no participant has enough trials."
        evidence = mean_in(test).said(unit, p_of(test, name), digits=digits)
        return f"{self.verdict(test['mean'], test['p'])}: {evidence}."


def mean_of(values: ArrayLike) -> Estimate:
    """Of one value for each participant."""
    return mean_in(t_test("", values))


def mean_in(test: Mapping[str, Any]) -> Estimate:
    """From a row like `t_test`'s."""
    return from_t(test["mean"], test["sd"] / sqrt(max(test["n"], 1)), test["df"])


def difference_of(first: ArrayLike, second: ArrayLike) -> Estimate:
    """One group's mean minus another's, with Welch's interval."""
    tests = [t_test("", values) for values in (first, second)]
    variances = [test["sd"] ** 2 / max(test["n"], 1) for test in tests]
    spread = sum(variance**2 / max(test["n"] - 1, 1) for variance, test in zip(variances, tests))
    return from_t(tests[0]["mean"] - tests[1]["mean"], sqrt(sum(variances)), sum(variances) ** 2 / (spread or nan))


def margin_of(error: Errors, df: ArrayLike) -> Errors:
    """Half of the 95% interval around an estimate with this standard error."""
    return special.stdtrit(df, 0.975) * error


def from_t(value: float, error: float, df: float) -> Estimate:
    margin = float(margin_of(error, df))
    return Estimate(float(value), value - margin, value + margin)


def correlation_of(r: float, count: int, *, of_ranks: bool = False) -> Estimate:
    """By Fisher's z, with Bonett and Wright's (2000) variance for ranks. Take one off `count` for each control."""
    if count <= 3 or not abs(r) < 1:
        return Estimate(r)
    margin = float(special.ndtri(0.975)) * sqrt((1 + of_ranks * r**2 / 2) / (count - 3))
    return Estimate(r, tanh(atanh(r) - margin), tanh(atanh(r) + margin))


def p_in_words(p: float, name: str = "p") -> str:
    """It never rounds a p value up to the threshold that it passed."""
    return f"{name} < 0.001" if p < 0.001 else f"{name} = {min(p, 0.049) if p < ALPHA else p:.3f}"


def p_of(test: Mapping[str, Any], name: str = "p", column: str = "p") -> str:
    """A test's p value, or its note on why it has none."""
    return test["note"] or p_in_words(test[column], name)


def rounded(value: float, digits: int | None = None) -> str:
    """To so many decimals, or else to three figures without an exponent."""
    if digits is None:
        size = abs(float(f"{value:.3g}"))  # 9.999 has the decimals of 10.
        digits = int(np.clip(2 - np.floor(np.log10(size)), 0, 6)) if 1e-6 < size < np.inf else 0
    return f"{value:z.{digits}f}"


def with_unit(number: str, unit: str) -> str:
    return number + (unit if unit[:1] in ("", "%", "°") else f" {unit}")
