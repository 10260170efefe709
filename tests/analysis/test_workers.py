"""Jobs are shared between this process and its helpers."""

import os
import pickle
import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from oculab.analysis.pipeline import workers
from oculab.analysis.pipeline.workers import run_jobs
from oculab.analysis.report import Report


def waiting_for_a_helper(folder, fails=False):
    """A job that this process does not finish until a helper has begun one."""
    ours = os.getpid()

    def job(number):
        if os.getpid() != ours:
            (folder / "helped").touch()
            assert not fails, "the helper's own words"
        while not (folder / "helped").exists():
            time.sleep(0.01)
        return number, os.getpid()

    return job


def test_results_keep_their_order_whoever_does_the_jobs(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "HEAD_START", 0)
    told = []
    results = run_jobs(waiting_for_a_helper(tmp_path), [(n,) for n in range(9)], 2, None, lambda *now: told.append(now))
    assert [number for number, _ in results] == list(range(9))
    assert len({process for _, process in results}) == 2
    assert told == [(done, 9) for done in range(10)]


def test_an_error_in_a_helper_is_raised_here(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "HEAD_START", 0)
    with pytest.raises(AssertionError, match="the helper's own words"):
        run_jobs(waiting_for_a_helper(tmp_path, fails=True), [(1,), (2,)], 2)


def test_quick_jobs_do_not_wait_for_a_helper():
    assert run_jobs(os.getpid, [(), (), ()], 2) == 3 * [os.getpid()]


def test_matrices_take_one_thread_for_as_long_as_there_are_helpers():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info()}

    with threadpool_limits(2):
        with workers.shared_work(2):
            run_jobs(os.getpid, [(), ()])
            assert threads() == {1}
        assert threads() == {2}


@pytest.mark.figures
def test_a_helper_draws_the_same_figure_and_one_that_cannot_be_sent_is_drawn_here():
    def report_of_two():
        report = Report("Two")
        for name in ("sendable", threading.Lock()):
            with report.figure("A line") as figure:
                figure.subplots().plot([1, 2], label="line")
                figure.legend()
                figure.attached = name
        return report

    with workers.shared_work(2, os.getpid):
        report = report_of_two()
        sent, kept = (part["drawing"].outcome.exception(timeout=120) for part in report.parts)
    assert sent is None and isinstance(kept, pickle.PicklingError)
    assert report.standalone() == report_of_two().standalone()


def test_a_helper_that_has_grown_is_kept():
    def grow():
        time.kept = b"x" * 400_000_000
        time.sleep(1.1)  # Loky looks at a worker's memory once a second.
        return os.getpid()

    with workers.shared_work(2, prepare=int):
        first = workers.Task(grow).outcome.result(60)
        assert workers.Task(os.getpid).outcome.result(60) == first != os.getpid()
