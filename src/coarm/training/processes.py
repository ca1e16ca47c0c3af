"""A worker process that keeps its state from one call to the next."""

import signal
from collections.abc import Callable
from typing import Any

import loky

# loky would replace a worker that has grown by 300 MB, as compiled programs and a replay soon make it.
_NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e13"}


def one_process(
    begin: Callable[..., None],
    *arguments: Any,
    environment: dict[str, str] | None = None,
    idle_seconds: float | None = None,
) -> loky.ProcessPoolExecutor:
    """It calls `begin` first, and leaves Ctrl-C for its parent to answer."""
    return loky.ProcessPoolExecutor(
        1,
        timeout=idle_seconds,
        initializer=_begin,
        initargs=(begin, *arguments),
        env=_NEVER_REPLACED | (environment or {}),
    )


def _begin(begin: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    begin(*arguments)
