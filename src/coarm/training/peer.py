"""One agent in a process of its own, which mixes with whatever its neighbours send it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.compiling import jit
from coarm.consensus.exchange import Consensus
from coarm.consensus.inbox import Inbox
from coarm.runs.tensors import fill_tree, load_arrays, save_tree
from coarm.training.members import Member

Send = Callable[[int, int, np.ndarray], None]  # (receiver, exchange, message)


class Peer:
    """Its methods may be called from any thread. Only messages, weights and scores ever leave it."""

    def __init__(
        self, member: Member, consensus: Consensus, agent: int, staleness: int, send: Send, folder: Path
    ) -> None:
        self.member, self.consensus, self.agent, self.send, self.folder = (
            member,
            consensus,
            agent,
            send,
            folder,
        )
        self.rounds = 0
        flat, self._unflatten = ravel_pytree(consensus.rule.message(member.state))
        self.inbox = Inbox(flat.size, staleness)
        self._flatten, self._mix = jit(lambda message: ravel_pytree(message)[0]), jit(self._mixed)
        self._turn, self._queue = threading.Lock(), threading.Lock()
        member.advance(0, 0)  # compiles now, while nobody waits for this agent

    def steps_per_round(self) -> int:
        return self.member.steps_per_round

    def run_until(self, stop: int) -> bool:
        """Returns whether the weights are still finite."""
        every = self.consensus.every
        while self.rounds < stop:
            with self._between_rounds():
                until = min((self.rounds // every + 1) * every, stop)
                self.member.advance(self.rounds, until)
                self.rounds = until
                if until % every == 0:
                    self._exchange(until // every - 1)
        return self.member.is_finite()

    def check(self) -> tuple[dict[str, float], PyTree]:
        with self._between_rounds():
            return self.member.check(), jax.tree.map(np.array, self.member.state.weights)

    def policy(self) -> PyTree:
        with self._between_rounds():
            return jax.tree.map(np.array, self.member.policy())

    def shared_state(self) -> dict[str, Any]:
        """All of the agent that may travel."""
        with self._between_rounds():
            return self._shared()

    def save(self) -> dict[str, Any]:
        """The whole agent, with its experience, goes to this machine's disk. Returns the shared state."""
        with self._between_rounds():
            if self.rounds:
                self.folder.mkdir(parents=True, exist_ok=True)
                save_tree(self._file(self.rounds), self.member.snapshot(), {})
                # The run's checkpoint is written after this file, so it may still name the one before.
                for old in self._saved()[:-2]:
                    old.unlink()
            return self._shared()

    def adopt(self, shared: dict[str, Any]) -> None:
        """Go on from a checkpoint's or a neighbour's weights, with whatever experience this machine kept."""
        with self._between_rounds():
            self.rounds = int(shared["rounds"])
            exact = self._file(self.rounds)
            for file in [exact] if exact.exists() else self._saved()[-1:]:
                self.member.restore(fill_tree(self.member.snapshot(), load_arrays(file)[0], file))
            own = jax.tree.map(jnp.array, {name: shared[name] for name in ("weights", "moments")})
            self.member.state = self.member.state._replace(**own)

    def _exchange(self, number: int) -> None:
        consensus = self.consensus
        phase = number % len(consensus.neighbours)
        own = np.asarray(self._flatten(consensus.rule.message(self.member.state)))
        for receiver in np.flatnonzero(consensus.graph.hears[phase, :, self.agent]).tolist():
            self.send(receiver, number, own)
        senders = consensus.neighbours[phase, self.agent].tolist()
        heard = self.inbox.collect(
            [k for k in senders if consensus.graph.hears[phase, self.agent, k]], number
        )
        rows = np.stack([heard.get(sender, own) for sender in senders])
        mixed = self._mix(own, rows, np.array([sender in heard for sender in senders]), number)
        self.member.state = consensus.rule.take_in(self.member.state, mixed)

    def _mixed(self, own: Array, rows: Array, sound: Array, number: Array) -> PyTree:
        heard = jax.vmap(self._unflatten)(rows)
        return self.consensus.mix_one(self.agent, self._unflatten(own), heard, sound, number)

    def _shared(self) -> dict[str, Any]:
        state = self.member.state
        return jax.tree.map(
            np.array, {"rounds": self.rounds, "weights": state.weights, "moments": state.moments}
        )

    def _file(self, rounds: int) -> Path:
        return self.folder / f"agent-{self.agent}-round-{rounds}.safetensors"

    def _saved(self) -> list[Path]:
        files = self.folder.glob(f"agent-{self.agent}-round-*.safetensors")
        return sorted(files, key=lambda file: file.stat().st_mtime_ns)

    @contextmanager
    def _between_rounds(self) -> Iterator[None]:
        """Python's locks are not fair: without the queue, a running agent would keep the turn for good."""
        with self._queue:
            self._turn.acquire()
        try:
            yield
        finally:
            self._turn.release()
