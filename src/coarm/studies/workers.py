"""Processes that each work on one core: on this machine, or on Ray."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import loky

from coarm.errors import require_range
from coarm.training.processes import one_process
from coarm.training.ray_cluster import connected

# Runs side by side gain nothing from threads, and a run's numbers then never depend on the count of cores.
_ONE_THREAD = {"PJRT_NPROC": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    @property
    def cores(self) -> int: ...

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        """For at most `count` pieces of work at a time."""


def worker_count(wanted: int | None) -> int:
    require_range("--workers", 1 if wanted is None else wanted, 1, 1024)
    return wanted or loky.cpu_count()


@contextmanager
def started_workers(count: int, scratch: Path, ray: str | None = None) -> Iterator[Workers]:
    if ray:
        with connected(ray) as module:
            yield _OnRay(module)
        return
    local = _Local(count, scratch.absolute())
    try:
        yield local
    finally:
        local.close()


class _Local:
    """A pool of one for each worker, since a process that is killed breaks its whole pool."""

    def __init__(self, count: int, scratch: Path) -> None:
        self.count, self.cores = count, loky.cpu_count()
        self._slots: list[tuple[loky.ProcessPoolExecutor, Future]] = []
        self._environment = _ONE_THREAD | {"TMPDIR": str(scratch)}
        if "JAX_COMPILATION_CACHE_DIR" not in os.environ:  # seeds share their compiled programs
            self._environment["JAX_COMPILATION_CACHE_DIR"] = str(scratch / "compiled")
            self._environment["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        pool = None
        if free := next((slot for slot in self._slots if slot[1].done()), None):
            self._slots.remove(free)
            pool = None if isinstance(free[1].exception(), loky.BrokenProcessPool) else free[0]
        pool = pool or one_process(_begin, os.getpid(), environment=self._environment)
        self._slots.append((pool, pool.submit(work, *arguments)))
        return self._slots[-1][1]

    def close(self) -> None:
        for pool, _ in self._slots:
            pool.shutdown(kill_workers=True)


class _OnRay:
    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self.count = self.cores = max(int(ray.cluster_resources().get("CPU", 1)), 1)
        self._remote = ray.remote(num_cpus=1, max_retries=1, runtime_env={"env_vars": _ONE_THREAD})(_call)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        return self._remote.remote(work, *arguments).future()


def _call(work: Callable[..., Any], *arguments: Any) -> Any:
    return work(*arguments)


def _begin(parent: int) -> None:
    """A worker ends with its parent, even if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    gc.set_threshold(100_000)  # tracing makes millions of objects
    threading.Thread(target=watch, daemon=True).start()
