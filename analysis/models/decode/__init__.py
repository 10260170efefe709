"""Decoding a viewer's task, image and identity from scan paths (Greene, Liu and Wolfe 2012).

Each name loads on first use: a running experiment imports this package for its stimuli, and needs
no classifier or figure.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "decode": "decoding",
    "paper_features": "features",
    "further_features": "features",
    "agreement": "ratings",
    "image_subsets": "ratings",
    "judge_accuracy": "judges",
    "simulate_features": "power",
    "measure": "measures",
    "summarise": "study_report",
    "fit_table": "decoding_report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
