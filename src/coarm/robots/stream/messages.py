"""What passes between coarm and its stream process, over a socket pair that only those two hold."""

import pickle
import socket
from typing import Any, NamedTuple

import numpy as np

from coarm.robots.state import Identity, State

LARGEST = 200_000  # bytes; the longest stop that a cell allows takes 75,000


class Open(NamedTuple):
    link: str  # the module whose `connect` makes the link
    arguments: tuple[Any, ...]


class Engage(NamedTuple):
    decision_period: float
    with_outputs: bool


class Targets(NamedTuple):
    """A plan, sampled for each controller cycle from its decision's first to the end of its stop."""

    decision: int
    rows: np.ndarray
    at_rest: bool


class SetOutput(NamedTuple):
    pin: int
    level: bool


class Finish(NamedTuple):
    pass


class Opened(NamedTuple):
    identity: Identity
    state: State


class Tick(NamedTuple):
    """The latest state. Once engaged, it also asks for a decision."""

    state: State
    decision: int = 0  # counts from 1; 0 until engaged
    accepted: int = 0  # the decision whose plan is running; 0 is the hold at `start`
    start: np.ndarray | None = None
    steps: np.ndarray | None = None  # time, 6 measured and 6 commanded, for each cycle since the last tick
    missed_cycles: int = 0
    late_decisions: int = 0


class Stopped(NamedTuple):
    reason: str


def first_cycle(decision: int, decision_period: float, period: float) -> int:
    """A decision's segment need not start on a cycle: at 125 Hz it lasts six and a quarter."""
    return int(np.ceil(decision * decision_period / period - 1e-6))


def channel_pair() -> tuple[socket.socket, socket.socket]:
    """Messages arrive whole or not at all, whenever either end is interrupted or killed."""
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def send(channel: socket.socket, message: tuple) -> None:
    """Raises OSError rather than wait for a reader that has stalled."""
    channel.send(pickle.dumps(message), socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL)


def receive(channel: socket.socket, flags: int = 0) -> Any:
    """None once the other end has gone."""
    try:
        content = channel.recv(LARGEST, flags)
    except ConnectionResetError:
        # The other end left something unread. What it sent before that is still there.
        content = channel.recv(LARGEST, flags)
    return pickle.loads(content) if content else None
