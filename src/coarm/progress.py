"""Progress on stderr: a bar in a terminal, and an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_LOG_EVERY = 5.0  # seconds

_has_spoken = threading.Event()


def say(text: str, end: str = "\n") -> None:
    _has_spoken.set()
    with suppress(OSError):  # a terminal that has gone must not keep an arm from stopping
        print(text, end=end, file=sys.stderr, flush=True)


@contextmanager
def breaking_silence(text: str, after: float) -> Iterator[None]:
    """Says `text` if the block has shown nothing else within so many seconds."""
    _has_spoken.clear()
    timer = threading.Timer(after, lambda: None if _has_spoken.is_set() else say(text))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """Yields `show(done, note)`."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    _has_spoken.set()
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
