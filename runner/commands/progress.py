"""Progress bars on the terminal."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with what is done and the total. The bar appears once there is something to do.

    No thread draws it, since one would disturb trials.
    """
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, auto_refresh=False, console=Console(stderr=True))
    task = bar.add_task(label, total=None)
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            if total and not bar.live.is_started:
                stack.enter_context(bar)
            if total:
                bar.update(task, completed=done, total=total, refresh=True)

        yield update
