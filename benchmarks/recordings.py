"""Reading ASC against pymovements and MNE, and EDF against eyelinkio.

python benchmarks/recordings.py            speed
python benchmarks/recordings.py --memory   peak memory on a 1 GB file (Linux)
"""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_of

from oculab.analysis import read_recording

BLOCK, FIXATION = 5_000, 250  # samples
SETTINGS = "GAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2"


def write_asc(path: Path, samples: int) -> None:
    """One eye at 1 kHz, with four fixations, saccades and messages a second."""
    values = np.random.default_rng(0).uniform(100, 1000, (BLOCK, 3))
    lines = [f"\t{x:7.1f}\t{y:7.1f}\t{round(pupil):7.1f}\t...\n" for x, y, pupil in values]
    with path.open("w") as file:
        file.write("** DATE: Wed Aug 20 07:17:25 2014\n** EYELINK II CL v5.03 Jul  3 2014\n**\n\n")
        for start in range(1_000_000, 1_000_000 + samples * 11 // 10, BLOCK * 11 // 10):
            file.write(
                f"MSG\t{start} RECCFG CR 1000 2 1 L\nMSG\t{start} GAZE_COORDS 0.00 0.00 1023.00 767.00\n"
                f"START\t{start} \tLEFT\tSAMPLES\tEVENTS\nPRESCALER\t1\nVPRESCALER\t1\nPUPIL\tAREA\n"
                f"EVENTS\t{SETTINGS}\nSAMPLES\t{SETTINGS}\n"
            )
            for first in range(0, BLOCK, FIXATION):
                at = start + first
                file.write(f"SFIX L   {at}\nMSG\t{at} picture {first}\n")
                file.write("".join([f"{at + step}{lines[first + step]}" for step in range(FIXATION)]))
                file.write(
                    f"EFIX L   {at}\t{at + 200}\t201\t  515.1\t  396.3\t   1050\nSSACC L  {at + 201}\n"
                    f"ESACC L  {at + 201}\t{at + 249}\t49\t  513.8\t  395.9\t  509.2\t  380.4\t   0.46\t     57\n"
                )
            file.write(f"END\t{start + BLOCK} \tSAMPLES\tEVENTS\tRES\t  35.24\t  35.17\n")


def speed(path: Path, samples: int = 1_000_000) -> None:
    import eyelinkio
    import mne
    import pymovements

    warnings.simplefilter("ignore")
    write_asc(path, samples)
    ours, recording = best_of(3, lambda: read_recording(path))
    x = recording.samples["left_x"].to_numpy()
    first, gaze = best_of(1, lambda: pymovements.gaze.from_asc(path))
    assert np.array_equal(x, gaze.samples["pixel"].list.get(0).to_numpy())
    second, raw = best_of(1, lambda: mne.io.read_raw_eyelink(path, verbose="error"))
    with_gaps = raw.get_data("xpos_left")[0]
    assert np.array_equal(x, with_gaps[np.isfinite(with_gaps)])
    rates = [f"{samples / seconds / 1e6:.2f} M" for seconds in (ours, first, second)]
    print(
        "ASC: {} samples/s, pymovements {}, MNE {}".format(*rates) + f", {min(first, second) / ours:.0f}x (target 10x)"
    )

    for edf in sorted((Path(eyelinkio.__file__).parent / "tests" / "data").glob("*.edf")):
        ours, recording = best_of(5, partial(read_recording, edf))
        peer, theirs = best_of(5, partial(eyelinkio.read_edf, edf))
        assert np.array_equal(recording.samples["left_x"], theirs["samples"][0], equal_nan=True)
        print(f"{edf.name}: {ours:.2f} s, eyelinkio {peer:.2f} s, {peer / ours:.1f}x (target 1x, and 2x in general)")


def memory(path: Path) -> None:
    import resource

    write_asc(path, 28_000_000)
    program = "import sys; from oculab.analysis import read_recording; print(read_recording(sys.argv[1]))"
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program, path], check=True)
    usage, size = resource.getrusage(resource.RUSAGE_CHILDREN), path.stat().st_size
    print(
        f"{size / 1e9:.2f} GB in {time.perf_counter() - start:.0f} s, "
        f"peak memory {usage.ru_maxrss * 1024 / size:.2f}x the file (target under 3x)"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (memory if "--memory" in sys.argv else speed)(Path(folder, "large.asc"))
