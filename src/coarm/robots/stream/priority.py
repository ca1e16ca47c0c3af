"""A head start over other programs, for a process that has a deadline every few milliseconds."""

import contextlib
import os
from collections.abc import Iterator

_PRIORITY = 10


@contextlib.contextmanager
def real_time_priority() -> Iterator[None]:
    """For this thread and those that it starts. Most users may not, and then it runs like any other."""
    before = os.sched_getscheduler(0), os.sched_getparam(0)
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(_PRIORITY))
    try:
        yield
    finally:
        os.sched_setscheduler(0, *before)
