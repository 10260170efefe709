"""The density as C callbacks for nutpie.

Through a Python callback the chains queue for the interpreter, and two cores are slower than one. This is the
route by which nutpie runs PyMC's Numba code, though it needs nothing of PyMC.

Numba's cache watches only this file: after editing `density` or `generative`, delete __pycache__ here.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numba
import numpy as np
from numba import types
from numba.np.numpy_support import carray
from nutpie.compile_pymc import CompiledPyMCModel

from .density import log_density, model_parameters

_COUNT, _NUMBERS, _ADDRESSES = types.uint64, types.CPointer(types.double), types.CPointer(types.voidptr)


@numba.njit(cache=True)
def _arrays(addresses: Any) -> Any:
    sizes: Any = carray(addresses[0], 3, np.int64)
    people, size, count = sizes
    bounds = carray(addresses[5], 2, np.float64)
    return (
        carray(addresses[1], (count, 4), np.uint8),
        carray(addresses[2], people + 1, np.int64),
        carray(addresses[3], (people, size, size), np.float64),
        carray(addresses[4], (people, size), np.float64),
        (bounds[0], bounds[1]),
    )


@numba.cfunc(types.int64(_COUNT, _NUMBERS, _NUMBERS, _NUMBERS, _ADDRESSES), cache=True)
def _log_density(length: int, position: Any, gradient: Any, value: Any, addresses: Any) -> int:
    trials, starts, precision, pull, sd_bounds = _arrays(addresses)
    value[0], slopes = log_density(trials, starts, precision, pull, sd_bounds, carray(position, length))
    for k, slope in enumerate(slopes):
        gradient[k] = slope
    return 0 if np.isfinite(value[0] + slopes.sum()) else 3  # nutpie counts a positive code as a divergence.


@numba.cfunc(types.int64(_COUNT, _COUNT, _NUMBERS, _NUMBERS, _ADDRESSES), cache=True)
def _expand(length: int, _expanded: int, position: Any, rows: Any, addresses: Any) -> int:
    _, _, precision, pull, sd_bounds = _arrays(addresses)
    for k, number in enumerate(model_parameters(carray(position, length), precision, pull, sd_bounds).flat):
        rows[k] = number
    return 0


def native_model(
    trials: np.ndarray,
    starts: np.ndarray,
    precision: np.ndarray,
    pull: np.ndarray,
    sd_bounds: tuple[float, float],
    start: Callable[[int], np.ndarray],
) -> CompiledPyMCModel:
    """The model of `log_density`. Its draws are the flattened rows of `model_parameters`, named "rows"."""
    people, size = pull.shape
    given = [(people, size, len(trials)), trials, starts, precision, pull, sd_bounds]
    kinds = [np.int64, np.uint8, np.int64, np.float64, np.float64, np.float64]
    arrays = [np.ascontiguousarray(array, kind) for array, kind in zip(given, kinds)]
    length = (people + 2) * size
    unused: dict[str, Any] = dict.fromkeys(field.name for field in fields(CompiledPyMCModel))
    used = {
        "compiled_logp_func": _log_density,
        "compiled_expand_func": _expand,
        "initial_point_func": start,
        "shared_data": arrays,  # Keeps the memory alive.
        "user_data": np.array([array.ctypes.data for array in arrays], np.uintp),
        "n_expanded": length,
        "shape_info": (["rows"], None, [(length,)]),
        "_n_dim": length,
        "_coords": {},
    }
    return CompiledPyMCModel(**unused | used)
