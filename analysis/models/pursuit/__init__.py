"""Smooth pursuit of a tilted bar through a blank (Bogadhi, Montagnini and Masson 2013).

`model` simulates it. `traces`, `measures`, `statistics` and `fit` analyse it, on arrays and tables.
"""

import lazy_loader

# On first use: an observer needs only the model, and a worker draws no figures.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"sessions": ["measure"], "summary": ["summarise"]}
)
