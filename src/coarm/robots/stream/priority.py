"""A head start over other programs, for a process that has a deadline every few milliseconds."""

import contextlib
import os

_PRIORITY = 10


def raise_priority() -> None:
    """For this thread and those that it starts. Most users may not, and then it runs like any other."""
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(_PRIORITY))
