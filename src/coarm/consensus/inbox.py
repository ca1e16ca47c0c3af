"""Messages from neighbours, which may come late, damaged or never."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

PATIENCE = 60.0  # seconds that an agent in lockstep waits for a neighbour, once

_KEPT = 16  # messages from one sender; in lockstep none gets further ahead than a graph has phases


class Inbox:
    """With a staleness of 0 it waits for each exchange's own messages.

    Otherwise it never waits. It takes each sender's newest message once, unless that is more than
    `staleness` exchanges behind the receiver.
    """

    def __init__(self, size: int, staleness: int, patience: float = PATIENCE) -> None:
        self.size, self.staleness, self.patience = size, staleness, patience
        # By sender and exchange, since they may overtake each other. A rejected message is kept as None.
        self._letters: dict[int, dict[int, np.ndarray | None]] = defaultdict(dict)
        self._silent: set[int] = set()
        self._changed = threading.Condition()

    def put(self, sender: int, exchange: int, message: Any) -> None:
        fits = (
            isinstance(message, np.ndarray) and message.dtype == np.float32 and message.shape == (self.size,)
        )
        sound = fits and bool(np.isfinite(message).all())
        with self._changed:
            letters = self._letters[sender]
            letters[exchange] = message if sound else None
            if len(letters) > _KEPT:
                del letters[min(letters)]
            self._changed.notify_all()

    def expect(self, sender: int, expected: bool) -> None:
        """Stop waiting for a sender that has died, or start again when it has rejoined."""
        with self._changed:
            (self._silent.discard if expected else self._silent.add)(sender)
            self._changed.notify_all()

    def collect(self, senders: Sequence[int], exchange: int) -> dict[int, np.ndarray]:
        """The sound messages for this exchange, by sender."""

        def awaited() -> set[int]:
            came = {k for k in senders if exchange in self._letters[k]}
            self._silent -= came
            return set(senders) - came - self._silent

        with self._changed:
            if not self.staleness and not self._changed.wait_for(lambda: not awaited(), self.patience):
                self._silent |= awaited()
            taken = {sender: self._take(self._letters[sender], exchange) for sender in senders}
        return {sender: message for sender, message in taken.items() if message is not None}

    def _take(self, letters: dict[int, np.ndarray | None], exchange: int) -> np.ndarray | None:
        due = {
            number: letters.pop(number) for number in list(letters) if self.staleness or number <= exchange
        }
        return due[max(due)] if due and exchange - max(due) <= self.staleness else None
