import subprocess
import sys

FIRST_TRIALS = """
import sys
import oculab.experiments.bar_blanking.observer
import oculab.experiments.reward_capture.observer
import oculab.experiments.saccade_landing.observer
from oculab.runner import load_paradigm, load_rig, run_session

assert "pandas" not in sys.modules  # Arrow loads it later, to store a trial.
for name in ("saccade-contrast", "reward-capture", "bar-blanking"):
    run_session(load_paradigm(name), load_rig("headless"), "p", f"{sys.argv[1]}/{name}", virtual=True, max_trials=2)
print(*sys.modules)
"""


def test_the_observers_that_follow_a_model_load_none_of_its_heavy_libraries(tmp_path):
    done = subprocess.run([sys.executable, "-c", FIRST_TRIALS, tmp_path], capture_output=True, text=True, check=True)
    assert not set(done.stdout.split()) & {"numba", "scipy", "matplotlib"}
