"""What a user waits for: starting a command, and analysing ten times as many sessions. Wall time, on Linux."""

import tempfile
from pathlib import Path

from timing import command

from oculab.runner import load_paradigm, simulate
from oculab.runner.catalogue import built_in_paradigms


def starting() -> None:
    for words in (["--help"], ["list"], *(["check", name] for name in built_in_paradigms())):
        seconds = min(command(*words)[0] for _ in range(3))
        print(f"oculab {' '.join(words)}: {seconds:.2f} s (target {1 if 'check' in words else 0.5})")


def growing() -> None:
    paradigm = load_paradigm("antisaccade", {"repeats": 4})
    with tempfile.TemporaryDirectory() as scratch:
        study, have = Path(scratch, "study"), 0
        for sessions in (3, 10, 100):  # The first also compiles.
            simulate(paradigm, sessions - have, study, seed=1)
            have, analyse = sessions, ["analyse", study, "--jobs", 1, "--out", Path(scratch, str(sessions))]
            (seconds, memory), (again, _) = command(*analyse), command(*analyse)
            print(
                f"{sessions} sessions in one process: {seconds:.1f} s and {memory:.0f} MB; from the cache {again:.1f} s"
            )


if __name__ == "__main__":
    starting()
    growing()
