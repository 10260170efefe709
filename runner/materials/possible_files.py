"""The files that a paradigm may need, although a walk through its trials does not meet them."""

import re
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ...hardware.media.container import SOUNDS, VIDEOS
from ..language.expression import RESULT, Expression
from ..language.fields import expressions
from ..language.media import Playable
from ..language.names import used_stimuli
from ..language.paradigm import CheckedPhase, Paradigm
from ..language.scope import Scope
from ..language.stimulus import Stimulus
from ..language.uses import inputs


def file_names(paradigm: Paradigm) -> list[Expression]:
    """The templates that name its stimuli's files."""
    return [template for trail, template in expressions(paradigm.spec.stimuli) if trail[-1] in ("file", "areas")]


def names_behind_files(paradigm: Paradigm, phase: CheckedPhase) -> list[str]:
    """All that its files' names depend on, but `trial` only if a walk can tell what a later trial would need."""
    spec, formulas = paradigm.spec, phase.names.formulas | phase.spec.design.draw
    names = inputs((name for file in file_names(paradigm) for name in file.names), formulas)
    conditions = [each.when for whole in spec.stimuli.values() for each in (whole, *whole.inner()) if each.when]
    deciding = inputs([*names, *(name for each in conditions for name in each.names)], formulas)
    # A walk has these as they start, which they may never be in a later trial.
    is_unforeseen = any(name in spec.variables or name in spec.staircases for name in deciding)
    return [name for name in names if not (is_unforeseen and name == "trial")]


def rare_stimuli(paradigm: Paradigm) -> Iterator[Stimulus]:
    """Those under an `if` that may fail throughout a walk, which has no responses and only a few first trials."""
    spec = paradigm.spec
    for phase in paradigm.phases.values():
        draws = spec.per_participant | spec.per_session | phase.spec.design.per_block | phase.spec.design.draw
        unforeseen = {"trial", "block", *spec.variables, *spec.staircases}
        unforeseen |= {name for name, draw in draws.items() if draw.random}
        shown = [stimulus for name, stimulus in spec.stimuli.items() if name in used_stimuli(phase.spec)]
        for stimulus in (each for whole in shown for each in (whole, *whole.inner())):
            if (when := stimulus.when) and (
                when.rank >= RESULT or unforeseen.intersection(inputs(when.names, phase.names.formulas | draws))
            ):
                yield from (stimulus, *stimulus.inner())


def fixed_name(paradigm: Paradigm, template: Expression) -> str | None:
    """The file's name, if it is the same in all trials."""
    is_fixed = template.is_sound and paradigm.spec.parameters.keys() >= set(template.names)
    return template(Scope(paradigm, paradigm.frame, {})) if is_fixed else None


def is_drawn(paradigm: Paradigm, template: Expression) -> bool:
    return any(name in phase.spec.design.draw for phase in paradigm.phases.values() for name in template.names)


def matching_files(paradigm: Paradigm, template: Expression) -> Iterator[str]:
    """All the files of its kind that a name could mean."""
    pattern = Path(re.sub(r"\*+", "*", re.sub(r"{[^}]*}", "*", template.raw)))
    stimulus, endings = paradigm.spec.stimuli.get(str(template.trail[1])), set(Image.registered_extensions())
    if isinstance(stimulus, Playable):
        played = VIDEOS if stimulus.has_picture else SOUNDS
        endings = played if template is stimulus.file else {".csv", ".tsv", ".txt"}
    for folder in [Path(pattern.anchor)] if pattern.is_absolute() else [paradigm.folder, *paradigm.source.folders]:
        for path in folder.glob(str(pattern.relative_to(pattern.anchor))):
            if path.suffix.lower() in endings:
                yield (path if pattern.is_absolute() else path.relative_to(folder)).as_posix()
