"""What every part of the draft builds its sentences from."""

import re
from collections.abc import Iterable
from typing import NamedTuple

GAP = "[GAP: "


class Paragraph(NamedTuple):
    heading: str
    text: str


def gap(what: str) -> str:
    return f"{GAP}{what.removesuffix('.')}.]"


def without_gaps(text: str) -> str:
    return re.sub(rf" ?{re.escape(GAP)}[^\]]*\]", "", text).strip()


def join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def span(values: Iterable[float], style: str = ",") -> str:
    """From the least to the most, or one number if they read the same."""
    return " to ".join(dict.fromkeys(format(pick(values), style) for pick in (min, max)))
