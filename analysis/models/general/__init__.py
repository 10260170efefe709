"""The analysis of any paradigm: its measures by condition, and its staircases."""

from .measures import measure
from .summary import summarise

__all__ = ["measure", "summarise"]
