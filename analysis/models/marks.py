"""Trials that a table itself marks as not to be used, as Oculab's own tables do."""

import pandas as pd

_NO = ("false", "0", "0.0", "no", "n", "f")


def marked_out(trials: pd.DataFrame) -> pd.Series:
    """Why each row does not count, by its `valid`, `practice` or `excluded` where the table has them; or ""."""
    marks = trials.rename(columns=lambda name: str(name).lower()).filter(["valid", "practice", "excluded"])
    reasons = pd.Series("", trials.index, dtype=object)
    for name, cells in marks.items():
        words = cells.astype(object).where(cells.notna(), "").map(str).str.lower()
        out = words.isin(_NO) if name == "valid" else ~words.isin(("", *_NO))
        reasons = reasons.mask(out & (reasons == ""), "marked as invalid" if name == "valid" else f"marked as {name}")
    return reasons
