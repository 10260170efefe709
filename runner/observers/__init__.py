"""Simulated participants. A study's own observer subclasses `Observer` or `GeneralObserver`."""

from ..language.kinds import Mistake
from ..language.paradigm import Paradigm
from ..language.scope import stream
from ..materials import load_code
from ..plan import Identity
from .general import GeneralObserver
from .observer import Observer, View

__all__ = ["GeneralObserver", "Observer", "View", "make_observer"]


def make_observer(paradigm: Paradigm, who: Identity) -> Observer:
    """The same person in each of a participant's sessions."""
    spec = paradigm.spec.observer
    kind = load_code(paradigm, spec.code) if spec.code else GeneralObserver
    if not (isinstance(kind, type) and issubclass(kind, Observer)):
        raise Mistake(f"{spec.code} is not a subclass of oculab.runner.observers.Observer")
    try:
        return kind(stream(who.seed, who.participant, "observer"), **spec.options)
    except (TypeError, ValueError) as error:
        raise Mistake(f"the observer cannot be made with {spec.options}: {error}", ("observer",)) from None
