"""The mixture model of saccade landing (Aagten-Murphy and Bays 2017). See docs/studies/saccade-landing.md."""

from importlib import import_module
from typing import Any

_HOMES = {
    "behaviour": ("accuracy", "latency_by_contrast", "latency_by_separation"),
    "fits": ("decompose", "fit_mixture", "fit_short_latencies", "fit_time_bins", "fit_weights", "shared_bins"),
    "inference": ("compare_latencies",),
    "saccades": ("find_response", "measure"),
    "summary": ("fit_table", "summarise"),
}


def __getattr__(name: str) -> Any:
    # On first use: the simulated observer imports `generative`, and must not wait for pandas or Numba.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
