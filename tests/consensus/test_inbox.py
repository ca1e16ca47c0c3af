import threading

import numpy as np
import pytest

from coarm.consensus.inbox import Inbox


def message(value):
    return np.full(3, value, np.float32)


def values(collected):
    return {sender: float(message[0]) for sender, message in collected.items()}


def test_lockstep_waits_for_this_exchanges_message_and_keeps_the_next():
    inbox = Inbox(3, staleness=0)
    inbox.put(1, 1, message(11))  # overtook the one before it
    inbox.put(1, 0, message(10))
    threading.Timer(0.05, inbox.put, (2, 0, message(20))).start()
    assert values(inbox.collect([1, 2], 0)) == {1: 10, 2: 20}
    assert values(inbox.collect([1], 1)) == {1: 11}


@pytest.mark.parametrize(
    "bad", [message(np.nan), message(np.inf), np.zeros(4, np.float32), np.zeros(3), "text", None]
)
def test_an_unsound_message_is_rejected_without_a_wait(bad):
    inbox = Inbox(3, staleness=0, patience=1000)
    inbox.put(1, 0, bad)
    assert inbox.collect([1], 0) == {}


def test_a_silent_neighbour_is_waited_for_once():
    inbox = Inbox(3, staleness=0, patience=0.01)
    assert inbox.collect([1], 0) == {}
    inbox.patience = 1000
    assert inbox.collect([1], 1) == {}
    threading.Timer(0.05, inbox.expect, (2, False)).start()
    assert inbox.collect([2], 2) == {}


def test_without_lockstep_the_newest_is_used_once_unless_too_old():
    inbox = Inbox(3, staleness=5, patience=1000)
    for sender, exchange in ((1, 94), (1, 95), (2, 94), (3, 200)):
        inbox.put(sender, exchange, message(exchange))
    assert values(inbox.collect([1, 2, 3, 4], 100)) == {1: 95, 3: 200}
    assert inbox.collect([1, 2, 3, 4], 100) == {}
