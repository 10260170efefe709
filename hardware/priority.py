"""Raises the process's priority, where the system allows it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def raised_priority() -> Iterator[str]:
    """Gives `raised` or `normal`. Never real-time: the frame loop spins, and would starve the tracker's link."""
    process = psutil.Process()
    before = process.nice()
    if sys.platform == "win32":
        steps = [psutil.HIGH_PRIORITY_CLASS]
    else:  # Whoever started it with `nice` meant that.
        steps = range(-15, before) if before <= 0 else []
    for step in steps:
        with suppress(psutil.AccessDenied):
            process.nice(step)
            break
    try:
        yield ("raised" if (process.nice() in steps if sys.platform == "win32" else process.nice() < 0) else "normal")
    finally:
        process.nice(before)


def lower_priority() -> None:
    """For a helper process, which must give way to the frame loop."""
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10)
