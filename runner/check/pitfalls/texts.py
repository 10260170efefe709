"""Text that a participant may be shown, and that cannot be drawn."""

from collections.abc import Iterator
from typing import Any

from ...errors import Place, Problem
from ...language.kinds import Mistake
from ...language.paradigm import Paradigm
from ...language.scope import Scope
from ...language.shown import Lettered, by_fonts
from ...language.source import Trail
from ...language.text import fonts_in

_Pieces = list[tuple[Place | None, str]]


def check_texts(paradigm: Paradigm) -> None:
    """Every piece is looked at, also in branches and rows that a walk through the trials would not meet."""
    source = paradigm.source
    try:
        usual = fonts_in(Scope(paradigm, paradigm.frame, {}))
    except Mistake as mistake:
        source.complain(mistake.trail, str(mistake))
    else:
        for key, text in paradigm.spec.wording:
            source.problems += _problems(source.place(("wording", key)), [(None, text)], Lettered(usual, "", [], set()))
    for shown in by_fonts(paradigm):
        for place, pieces in _pieces(paradigm, shown):
            source.problems += _problems(place, pieces, shown)


def _problems(place: Place, pieces: _Pieces, shown: Lettered) -> Iterator[Problem]:
    if shown.lacking("\n".join(piece for _, piece in pieces)):
        faulty = [(where, piece) for where, piece in pieces if shown.lacking(piece)]
        where, piece = faulty[0]
        others = f" So it is with {len(faulty) - 1:,} more of these." if faulty[1:] else ""
        yield Problem(where or place, f"{shown.refusal(piece)}.{others}")


def check_translation(paradigm: Paradigm) -> Iterator[str]:
    """A study that has its own `go_on` is probably in another language."""
    spec = paradigm.spec
    if "go_on" not in spec.wording.model_fields_set or paradigm.label:
        return
    designs = [phase.spec.design for phase in paradigm.phases.values() if paradigm.owner(phase.name) is paradigm]
    pages = [(spec, "goodbye"), (spec.wording, "paused"), (spec.wording, "wait")]
    pages += [(design, "before_block") for design in designs]
    pages += [(design, "before_practice") for design in designs if design.practice.raw]
    pages += [(spec.wording, "scanner") for design in designs if design.scanner]
    if english := dict.fromkeys(key for part, key in pages if key not in part.model_fields_set):
        yield f"The participant will see Oculab's English for {', '.join(english)}."


def _pieces(paradigm: Paradigm, shown: Lettered) -> Iterator[tuple[Place, _Pieces]]:
    """For each place that holds text, its pieces. Those in a trial list's file have places of their own."""
    source, uses = paradigm.source, paradigm.uses
    formulas = [*shown.texts, *(formula for name in shown.names for formula in uses.definitions.get(name, ()))]
    defined = {name for phase in paradigm.phases.values() for name in phase.names.kinds}
    for formula in formulas:
        bare_words = [name for name in formula.passed if name not in defined and formula.is_sound]
        yield source.place(formula.trail), [(None, piece) for piece in (*formula.quoted, *bare_words)]
    for phase in paradigm.phases.values():
        for name in shown.names & phase.names.listed.keys():
            trail: Trail = phase.names.trail_of(name) or ()
            values = phase.names.listed[name]
            if file := source.trial_lists.get(trail[:-2]):
                column = list(file.rows[0]).index(name) + 1
                places = [Place(str(file.path), row, column) for row in file.row_numbers]
                yield places[0], [(place, cell) for place, cell in zip(places, values) if isinstance(cell, str)]
            else:
                yield source.place(trail), [(None, text) for text in _texts(values)]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
