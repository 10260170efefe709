"""What a user waits for: starting a command, and analysing ten times as many sessions. Wall time, on Linux."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oculab.runner import load_paradigm, simulate
from oculab.runner.catalogue import built_in_paradigms


def timed(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        [sys.executable, "-m", "oculab.runner", *map(str, arguments)], stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def starting() -> None:
    for command in (["--help"], ["list"], *(["check", name] for name in built_in_paradigms())):
        seconds = min(timed(*command)[0] for _ in range(3))
        print(f"oculab {' '.join(command)}: {seconds:.2f} s (target {1 if 'check' in command else 0.5})")


def growing() -> None:
    paradigm = load_paradigm("antisaccade", {"repeats": 4})
    with tempfile.TemporaryDirectory() as scratch:
        study, have = Path(scratch, "study"), 0
        for sessions in (3, 10, 100):  # The first also compiles.
            simulate(paradigm, sessions - have, study, seed=1)
            have, analyse = sessions, ["analyse", study, "--jobs", 1, "--out", Path(scratch, str(sessions))]
            (seconds, memory), (again, _) = timed(*analyse), timed(*analyse)
            print(
                f"{sessions} sessions in one process: {seconds:.1f} s and {memory:.0f} MB; from the cache {again:.1f} s"
            )


if __name__ == "__main__":
    starting()
    growing()
