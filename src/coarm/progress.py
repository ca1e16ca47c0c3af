"""Progress on stderr: a bar in a terminal, and an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_LOG_EVERY = 5.0  # seconds


def say(line: str) -> None:
    Console(stderr=True).print(line, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """Yields `show(done, note)`."""
    console = Console(stderr=True)
    note_column = TextColumn("{task.fields[note]}", markup=False)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    bar = Progress(
        *columns, TimeElapsedColumn(), note_column, console=console, disable=not console.is_terminal
    )
    task = bar.add_task(label, total=total, note="")
    logged = -_LOG_EVERY

    def show(done: float, note: str) -> None:
        nonlocal logged
        bar.update(task, completed=done, note=note)
        if not console.is_terminal and time.monotonic() - logged >= _LOG_EVERY:
            logged = time.monotonic()
            say(f"{label}: {done / total:.0%} {note}".rstrip())

    if console.is_terminal:
        bar.start()
    try:
        show(0, "")
        yield show
    finally:
        if console.is_terminal:
            bar.stop()
