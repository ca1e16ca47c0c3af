"""What the stream needs from a connection to a controller."""

from typing import Protocol

import numpy as np

from coarm.robots.state import Identity, State

WATCHDOG = 0.1  # seconds without a target after which the controller stops the program
SILENCE = 0.5  # seconds without a new state after which the link counts as dead


class Link(Protocol):
    """Methods raise `RobotStopped` when the link is lost."""

    identity: Identity

    def next_state(self) -> State:
        """Block until the controller's next cycle, for `SILENCE` at most."""

    def engage(self, with_outputs: bool) -> None: ...

    def servo(self, target: np.ndarray) -> None: ...

    def set_output(self, pin: int, level: bool) -> None: ...

    def finish(self) -> None:
        """Give up control of an arm that is at rest on its last target."""

    def abort(self) -> None:
        """Discard the last target, so that the arm cannot go to it when whatever stopped it is gone."""

    def close(self) -> None:
        """The last call before the process ends."""
