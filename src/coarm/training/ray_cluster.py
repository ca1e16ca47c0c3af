"""Starting or joining a Ray cluster, and placing one actor on it for each agent."""

import logging
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from coarm.consensus.exchange import Consensus
from coarm.errors import CoarmError, InputError, import_extra
from coarm.files import read_text, write_whole
from coarm.training.members import Member
from coarm.training.ray_actor import Actor
from coarm.training.ray_team import RayTeam

_TOKEN = secrets.token_hex(32)  # Ray reads it once in a process


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """`local` is a cluster of our own: on loopback, behind a token that only this run knows."""
    local = address == "local"
    environment = {"RAY_USAGE_STATS_ENABLED": "0"}
    if local:
        # Despite its name, this is Ray's switch for staying on loopback, on any system.
        environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}
        environment["RAY_AUTH_TOKEN"] = _TOKEN
    with _environment(environment):
        ray = import_extra("ray", "ray")
        if ray.is_initialized():
            if local:
                raise InputError(
                    'this process is connected to Ray already. Use that cluster with ray="auto".'
                )
            yield ray
            return
        if local and ray.util.get_node_ip_address() != "127.0.0.1":
            raise InputError("Ray was imported before coarm could keep it to this machine. Import it later.")
        own = {"include_dashboard": False, "object_store_memory": 300_000_000} if local else {}
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
        except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
            raise InputError(f"--ray {address}: {' '.join(str(error).split())}") from error
        try:
            yield ray
        finally:
            ray.shutdown()


@contextmanager
def ray_team(
    address: str, member: Callable[[int], Member], consensus: Consensus, staleness: int, run: Path
) -> Iterator[RayTeam]:
    with connected(address) as ray:
        named = ray.cluster_resources()
        settings = (staleness, run.absolute(), _run_token(run))

        def start(agent: int) -> Any:
            # A node started with the resource agent-3 gets that agent, and so keeps its experience.
            place = {"resources": {name: 0.01}} if (name := f"agent-{agent}") in named else {}
            options = {"num_cpus": 0.01, "max_concurrency": 8, "scheduling_strategy": "SPREAD", **place}
            return ray.remote(Actor).options(**options).remote(member, consensus, agent, *settings)

        try:
            team = RayTeam(ray, start, consensus, lockstep=staleness == 0)
            try:
                yield team
            finally:
                team.close()
        except ray.exceptions.RayError as error:
            raise CoarmError(f"an agent failed on Ray:\n{error}") from error


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def _run_token(run: Path) -> str:
    """Names the folder in which an agent on another machine keeps its experience."""
    file = run / "agents" / "id"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        write_whole(file, secrets.token_hex(8))
    return "".join(filter(str.isalnum, read_text(file)))
