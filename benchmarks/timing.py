"""Wall time, of a command or of a call."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any


def command(*arguments: object) -> tuple[float, float]:
    """The seconds that `oculab` takes with these arguments, and its peak memory in MB. For Linux."""
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    words = [sys.executable, "-m", "oculab.runner", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(words, stdout=quiet, stderr=quiet).pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def best_of(repeats: int, run: Callable[[], Any], calls: int = 1) -> tuple[float, Any]:
    """The least seconds a call, and its result. A quick call is timed in batches of `calls`."""
    times, results = [], []
    for _ in range(repeats):
        began = time.perf_counter()
        results = [run() for _ in range(calls)]
        times.append((time.perf_counter() - began) / calls)
    return min(times), results[0]
