"""Runs jobs in this process, on all cores, or on a Dask cluster, with the same results."""

import atexit
import gc
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, Generic, TypeVar

from ..errors import DataError

Result = TypeVar("Result")
Job = tuple[Any, ...]
Progress = Callable[[int, int], None]

HEAD_START = 1.5  # s. What this process finishes sooner is not worth the imports of an unprepared helper.
# Work is shared between processes. A matrix product that waits for a thread on a busy core takes 100 times as long.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def tune_process() -> None:
    """For a process of our own, before it loads NumPy."""
    for name, value in ONE_THREAD.items():
        os.environ.setdefault(name, value)
    gc.set_threshold(500_000)  # Most of what it makes is kept, so frequent garbage collections only cost time.
    atexit.register(gc.freeze)  # Python's last collections would go through all that was imported.


class Task(Generic[Result]):
    """A call, which is made by whichever process is free first. It is offered to the helpers, if there are any."""

    def __init__(self, function: Callable[..., Result], *arguments: Any) -> None:
        self.function, self.arguments, self.outcome = function, arguments, Future[Result]()
        self._taken = Lock()
        if helpers := _present.get():
            helpers.due.put(self)

    def take(self) -> bool:
        """Whether nobody had taken it. Nobody else can now."""
        return self._taken.acquire(blocking=False)

    def do_if_free(self) -> None:
        if self.take():
            try:
                self.outcome.set_result(self.function(*self.arguments))
            except BaseException as error:
                self.outcome.set_exception(error)
                raise


class _Helpers:
    """Other processes. Each has a thread here, which hands it one task at a time."""

    def __init__(self, workers: int | None, prepare: Callable[[], object] | None, stack: ExitStack) -> None:
        self.due, self.count = SimpleQueue[Task[Any] | None](), 0
        self._workers, self._prepare, self._stack = workers, prepare, stack

    def grow_to(self, count: int) -> None:
        """As far as there are cores for them."""
        while self.count < count and self.count + 1 < (self._workers or _cores()):
            self.count += 1
            self._stack.callback(self.due.put, None)
            Thread(target=self._assist, args=(_process(self._stack),), daemon=True).start()
        if self.count:
            from threadpoolctl import threadpool_limits

            self._stack.enter_context(threadpool_limits(1))  # Each time, as it reaches only what is loaded.

    def _assist(self, process: Executor) -> None:
        begins, loaded = time.monotonic() + HEAD_START * (not self._prepare), set()

        def get_ready(*call: Any) -> None:
            with suppress(Exception):  # It is stopped meanwhile if no task is left. Any other fault comes again.
                process.submit(*call).result()

        if self._prepare:
            get_ready(self._prepare)
        while task := self.due.get():
            if not self._prepare and task.function not in loaded and not task.outcome.done():
                loaded.add(task.function)
                get_ready(_load, task.function)
            time.sleep(max(0.0, begins - time.monotonic()))
            if task.take():
                try:
                    task.outcome.set_result(process.submit(task.function, *task.arguments).result())
                except BaseException as error:
                    task.outcome.set_exception(error)


_present = ContextVar[_Helpers | None]("helpers", default=None)


@contextmanager
def shared_work(workers: int | None, prepare: Callable[[], object] | None = None) -> Iterator[_Helpers]:
    """All tasks and jobs within share their helpers, which so start only once. The outermost of these decides.

    With `prepare`, which each helper calls first, one starts at once.
    """
    with ExitStack() as stack:
        if not (helpers := _present.get()):
            helpers = _Helpers(workers, prepare, stack)
            stack.callback(_present.reset, _present.set(helpers))
        helpers.grow_to(bool(prepare))
        yield helpers


def results_of(tasks: Sequence[Task[Result]]) -> list[Result]:
    """For tasks that change nothing: one that failed, as when it could not be sent to a helper, is done again here."""
    for task in tasks:
        task.do_if_free()
    return [task.function(*task.arguments) if task.outcome.exception() else task.outcome.result() for task in tasks]


def run_jobs(
    function: Callable[..., Result],
    jobs: Sequence[Job],
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> list[Result]:
    """`function(*job)` for each job, in the jobs' order. `progress` is told how many are done, and of how many.

    This process calls `meanwhile` before it joins in.
    """
    report = progress or (lambda done, total: None)
    report(0, len(jobs))
    with ExitStack() as stack:
        if scheduler:
            executor = _cluster(scheduler, stack)
            outcomes = [executor.submit(function, *job) for job in jobs]
            finished = as_completed(outcomes)
        else:
            helpers = stack.enter_context(shared_work(workers))
            helpers.grow_to(len(jobs) - 1)
            tasks = [Task(function, *job) for job in jobs]
            stack.callback(lambda: [task.take() for task in tasks])  # After an error, no job may begin.
            outcomes, finished = [task.outcome for task in tasks], _join_in(tasks)
        meanwhile()
        for done, outcome in enumerate(finished, start=1):
            outcome.result()
            report(done, len(jobs))
    return [outcome.result() for outcome in outcomes]


def _join_in(tasks: list[Task[Result]]) -> Iterator[Future[Result]]:
    """Do those that no helper has taken. It yields each outcome as it comes."""
    left, finished = len(tasks), SimpleQueue[Future[Result]]()
    for task in tasks:
        task.outcome.add_done_callback(finished.put)
    for task in tasks:
        task.do_if_free()
        while not finished.empty():
            left -= 1
            yield finished.get()
    for _ in range(left):
        yield finished.get()


def _load(function: Callable[..., object]) -> None:
    """To receive a function, a worker imports its module."""


def _cores() -> int:
    """Those that this process may use, which in a container or a cluster's job are fewer than the computer has."""
    from loky import cpu_count

    return cpu_count()


def _process(stack: ExitStack) -> Executor:
    # Loky starts workers afresh on every system, and needs no `if __name__ == "__main__"` in a user's script.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(1, initializer=_start_helper, env=ONE_THREAD)
    stack.callback(pool.shutdown, kill_workers=True)
    return pool


def _start_helper() -> None:
    from loky import process_executor

    tune_process()
    # Loky would take what the first tasks import for a leak, and replace the helper with a warning.
    vars(process_executor)["_MAX_MEMORY_LEAK_SIZE"] = math.inf


def _cluster(scheduler: str, stack: ExitStack) -> Executor:
    try:
        from distributed import Client
    except ImportError:
        raise DataError("A cluster needs Dask. Install Oculab with its `cluster` extra.") from None
    try:
        client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise DataError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    return client.get_executor(pure=False)
