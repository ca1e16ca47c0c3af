"""Where partners run. Each host gives a way to ask each of the agents but 0, which is the real one."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from coarm.compiling import in_background
from coarm.consensus.inbox import PATIENCE
from coarm.training.partners import Ask, Partner
from coarm.training.picking import PickDriver
from coarm.training.processes import one_process

NewDriver = Callable[[int], PickDriver]

_IDLE_SECONDS = 600  # so that the process of a run that was killed ends too
_hosted: dict[int, Partner] = {}


@contextmanager
def on_threads(new_driver: NewDriver, agents: int) -> Iterator[dict[int, Ask]]:
    def ask(partner: Partner) -> Ask:
        return lambda request: in_background(lambda: partner.practise(request))

    yield {agent: ask(Partner(new_driver, agent)) for agent in range(1, agents)}


@contextmanager
def in_a_process(new_driver: NewDriver, agents: int) -> Iterator[dict[int, Ask]]:
    """For a real arm, whose decisions must not wait for Python's lock or for XLA's queue."""
    pool = one_process(_host, new_driver, agents, idle_seconds=_IDLE_SECONDS)
    try:
        if agents > 1:
            pool.submit(int).result()  # they get ready before the arm starts
        yield {agent: functools.partial(pool.submit, _practise, agent) for agent in range(1, agents)}
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def on_ray(address: str, new_driver: NewDriver, agents: int) -> Iterator[dict[int, Ask]]:
    from coarm.training.ray_cluster import connected

    def ask(actor: object) -> Ask:
        return lambda request: actor.practise.remote(request).future()  # type: ignore[attr-defined]

    with connected(address) as ray:
        start = ray.remote(Partner).options(num_cpus=0.01, scheduling_strategy="SPREAD").remote
        actors = {agent: start(new_driver, agent) for agent in range(1, agents)}
        try:
            ready = [actor.__ray_ready__.remote() for actor in actors.values()]
            ray.wait(ready, num_returns=len(ready), timeout=PATIENCE)
            yield {agent: ask(actor) for agent, actor in actors.items()}
        finally:
            for actor in actors.values():
                ray.kill(actor)


def _host(new_driver: NewDriver, agents: int) -> None:
    _hosted.update({agent: Partner(new_driver, agent) for agent in range(1, agents)})
    os.nice(5)


def _practise(agent: int, request: bytes) -> bytes:
    return _hosted[agent].practise(request)
