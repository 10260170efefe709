"""The power of a paradigm that includes others. Each is simulated with its own model, as it is analysed."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from ..errors import DataError, NothingToTest
from ..models import make_model
from ..models.contract import Model
from ..models.design import Design
from ..report import PAGE, Report
from .battery import WHOLE, compares_phases
from .power import Designs


def save_power_of_parts(
    design: Design,
    designs: Designs,
    own_models: Mapping[str, type[Model] | None],
    power_report: Callable[..., Report],
    out: Path,
) -> Path:
    """A report in the folder of each part's label, and one above them that has their findings and the whole's own."""
    whole = design.description
    parts = {label: whole.part(label) for label in (*whole.included, WHOLE)}
    models = {label: make_model(part.analysis, own_models[label]) for label, part in parts.items()}
    if compares_phases(models[WHOLE]):
        parts[WHOLE] = whole
    models = {label: model for label, model in models.items() if parts[label].phases}
    effects, reports, refusals = _effects_by_part(designs.effects, models), dict[str, Report](), list[str]()
    for label in models:
        own = Design(parts[label], [trial for trial in design.trials if trial.phase in parts[label].phases])
        try:
            reports[label] = power_report(own, designs._replace(effects=effects[label]), own_model=own_models[label])
        except NothingToTest as reason:
            refusals.append(f"{label or 'The phases of ' + whole.name + ' itself'}: {reason}")
    if not reports:
        raise NothingToTest("\n".join(refusals))
    top = reports.pop(WHOLE, None) or Report(f"Power of {whole.name}", is_simulated=True)
    for refusal in refusals:
        top.notice(refusal)
    for label, report in reports.items():
        report.save(out / label)
        top.finding(f"{label}: " + " ".join(part["text"] for part in report.parts if part["kind"] == "finding"))
    if reports:
        top.section("Included paradigms")
        rows = pd.DataFrame({"paradigm": label, "title": parts[label].title or parts[label].name} for label in reports)
        caption = "Each has its own report, with the effects and the noise that were assumed"
        top.table("included", rows, caption, links=[f"{label}/{PAGE}" for label in reports])
    return top.save(out)


def _effects_by_part(effects: Mapping[str, float], models: Mapping[str, Model]) -> dict[str, dict[str, float]]:
    """`NAME` goes to each part whose model has it, and `LABEL.NAME` to that one."""
    known = {label: [*model.effects, *model.spreads] for label, model in models.items()}
    keys = {key for label, names in known.items() for name in names for key in (name, f"{label}.{name}")}
    if unknown := effects.keys() - keys:
        names = ", ".join(dict.fromkeys(name for each in known.values() for name in each))
        raise DataError(
            f"There is no effect {min(unknown)!r}. The effects are: {names}. "
            f"As PART.NAME, one is set in only one of {', '.join(filter(None, known))}."
        )
    return {
        label: {name: effects[key] for name in names for key in (name, f"{label}.{name}") if key in effects}
        for label, names in known.items()
    }
