"""One agent as a Ray actor."""

import pickle
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from coarm.consensus.exchange import Consensus
from coarm.training.members import Member
from coarm.training.peer import Peer

_HEADER = struct.Struct("<qq")  # sender, exchange


class Actor:
    """A `Peer` that Ray can call, and that calls its neighbours.

    All that it sends or returns is plain bytes. Ray pads anything else with memory that it has not cleared,
    and scraps of observations were found in that padding.
    """

    def __init__(
        self,
        member: Callable[[int], Member],
        consensus: Consensus,
        agent: int,
        staleness: int,
        run: Path,
        token: str,
    ) -> None:
        self._others: dict[int, Any] = {}
        shares_the_disk = (run / "agents" / "id").exists()
        folder = run / "agents" if shares_the_disk else Path.home() / ".coarm" / "agents" / token
        self._peer = Peer(member(agent), consensus, agent, staleness, self._send, folder)

    def call(self, method: str, *arguments: Any) -> bytes:
        return pickle.dumps(getattr(self._peer, method)(*arguments))

    def adopt(self, shared_state: bytes) -> bytes:
        return self.call("adopt", pickle.loads(shared_state))

    def meet(self, others: dict[int, Any]) -> bytes:
        self._others = others
        for agent in range(self._peer.consensus.graph.agents):
            self._peer.inbox.expect(agent, agent in others)
        return b""

    def receive(self, letter: bytes) -> bytes:
        sender, exchange = _HEADER.unpack_from(letter)
        whole = len(letter) % 4 == 0
        self._peer.inbox.put(
            sender, exchange, np.frombuffer(letter, "<f4", offset=_HEADER.size) if whole else None
        )
        return b""

    def _send(self, receiver: int, exchange: int, message: np.ndarray) -> None:
        if actor := self._others.get(receiver):
            actor.receive.remote(_HEADER.pack(self._peer.agent, exchange) + message.astype("<f4").tobytes())
