"""Agents as Ray actors. The driver starts, checks and replaces them; they mix among themselves."""

import math
import pickle
import time
from collections.abc import Callable
from typing import Any

from jaxtyping import PyTree

from coarm.consensus.exchange import Consensus
from coarm.consensus.inbox import PATIENCE
from coarm.errors import CoarmError
from coarm.progress import say
from coarm.training.members import stacked, team_row

_GRACE = 0.05  # of a stretch of rounds: an agent that needs this much longer does not count as behind


class RayTeam:
    def __init__(self, ray: Any, start: Callable[[int], Any], consensus: Consensus, lockstep: bool) -> None:
        self._ray, self._start, self._consensus, self._lockstep = ray, start, consensus, lockstep
        self.actors = {agent: start(agent) for agent in range(consensus.graph.agents)}
        self._joining: dict[int, tuple[Any, Any]] = {}
        self._pending: dict[str, dict[int, Any]] = {}
        self._answers: dict[str, dict[int, Any]] = {}
        self._behind: set[int] = set()
        self._open = True
        # An agent that cannot even start is a fault to report, not one to replace.
        started = ray.get([actor.call.remote("steps_per_round") for actor in self.actors.values()])
        self.steps_per_round = pickle.loads(started[0])
        self._introduce()

    def advance(self, start: int, stop: int) -> None:
        """In lockstep all agents reach `stop`. Otherwise half do, and the rest take their time."""
        self._let_in()
        began = time.monotonic()
        self._collect("run_until", self._pending.get("run_until", {}), quorum=0)
        pending = self._submit("run_until", stop)
        quorum = len(pending) if self._lockstep else math.ceil(len(pending) / 2)
        self._collect("run_until", pending, quorum)
        self._collect("run_until", pending, len(pending), _GRACE * (time.monotonic() - began))
        self._behind = set(pending)

    def is_finite(self) -> bool:
        return all(self._answers["run_until"].values())

    def check(self) -> dict[str, float]:
        rows, weights = zip(*self._ask("check"), strict=True)
        return team_row(rows, stacked(weights)) | {"agents": len(self.actors)}

    def snapshot(self) -> PyTree:
        return self._ask("save")

    def restore(self, snapshot: PyTree) -> None:
        self._ray.get([actor.call.remote("adopt", snapshot[agent]) for agent, actor in self.actors.items()])

    def policy(self) -> PyTree:
        """Still answers after `close`, with what it last heard."""
        if self._open:
            self._ask("policy")
        return self._answers["policy"][self._leader()]

    def weights(self) -> PyTree:
        return self._answers["save"][self._leader()]["weights"]

    def close(self) -> None:
        self._open = False
        for actor in [*self.actors.values(), *(actor for actor, _ in self._joining.values())]:
            self._ray.kill(actor)

    def _leader(self) -> int:
        return min(self.actors.keys() - self._behind or self.actors)

    def _ask(self, method: str) -> list[Any]:
        """Each agent's answer. For one that is behind or away, that may be an earlier one."""
        self._collect(method, self._pending.get(method, {}), quorum=0)
        answers, pending = self._answers[method], self._submit(method)
        prompt = {
            agent: ref for agent, ref in pending.items() if agent not in self._behind or agent not in answers
        }
        for agent in prompt:
            del pending[agent]
        self._collect(method, prompt, len(prompt))
        return [answers.get(agent, answers[self._leader()]) for agent in range(self._consensus.graph.agents)]

    def _submit(self, method: str, *arguments: Any) -> dict[int, Any]:
        """An agent that has not answered the last such call does not get another."""
        pending = self._pending.setdefault(method, {})
        for agent in self.actors.keys() - pending.keys():
            pending[agent] = self.actors[agent].call.remote(method, *arguments)
        return pending

    def _collect(self, method: str, pending: dict[int, Any], quorum: int, timeout: float = math.inf) -> None:
        """Move answers out of `pending` until `quorum` have come, and drop the agents that have died."""
        answers, left = self._answers.setdefault(method, {}), len(pending) - quorum
        deadline, hung_at = time.monotonic() + timeout, math.inf
        while pending:
            wait = 0.0 if len(pending) <= left else min(max(deadline - time.monotonic(), 0), 1.0)
            ready, _ = self._ray.wait(list(pending.values()), timeout=wait)
            if ready:
                agent = next(agent for agent, ref in pending.items() if ref == ready[0])
                try:
                    answers[agent] = pickle.loads(self._ray.get(pending.pop(agent)))
                except self._ray.exceptions.RayActorError:
                    self._drop(agent)
                hung_at = time.monotonic() + 2 * PATIENCE if self._lockstep else math.inf
            elif time.monotonic() > hung_at:
                for agent in list(pending):
                    del pending[agent]
                    self._drop(agent)
            elif wait == 0:
                return

    def _drop(self, agent: int) -> None:
        if agent not in self.actors:
            return
        self._ray.kill(self.actors.pop(agent))
        if not self.actors:
            raise CoarmError("every agent has died. --resume goes on from the last checkpoint.")
        say(f"Agent {agent} has died. The others go on without it until it rejoins.")
        for pending in self._pending.values():
            pending.pop(agent, None)
        self._introduce()
        self._replace(agent)

    def _replace(self, agent: int) -> None:
        actor = self._start(agent)
        self._joining[agent] = actor, actor.call.remote("steps_per_round")

    def _let_in(self) -> None:
        for agent, (actor, started) in list(self._joining.items()):
            if not self._ray.wait([started], timeout=0)[0]:
                continue
            del self._joining[agent]
            linked = self._consensus.graph.linked[agent]
            source = min(self.actors, key=lambda other: (not linked[other], other in self._behind))
            try:
                self._ray.get(actor.adopt.remote(self.actors[source].call.remote("shared_state")))
            except self._ray.exceptions.RayError:
                self._ray.kill(actor)
                self._replace(agent)
                continue
            self.actors[agent] = actor
            say(f"Agent {agent} has rejoined, with the weights of agent {source}.")
            self._introduce()

    def _introduce(self) -> None:
        linked = self._consensus.graph.linked
        met = [
            actor.meet.remote({k: other for k, other in self.actors.items() if linked[agent, k]})
            for agent, actor in self.actors.items()
        ]
        self._ray.wait(met, num_returns=len(met), timeout=PATIENCE)
