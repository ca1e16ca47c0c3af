"""The stream: one target for each state that the controller sends, and a check of both at every cycle.

There are two ways to stop. While the arm still obeys, it runs to the end of its plan, which is a stop
within the limits. Once it does not, all targets are discarded.
"""

import contextlib
import signal
import socket
from collections import deque

import numpy as np

from coarm.robots.state import Program, RobotStopped, State, why_slowed, why_unsafe
from coarm.robots.stream import messages
from coarm.robots.stream.link import WATCHDOG, Link
from coarm.robots.stream.targets import TargetQueue

LEAD = 0.025  # seconds that a decision has, from its state to its first target
STALL = 0.5  # seconds without a plan, in the middle of a move, that end the run
BEHIND_SECONDS = 0.25  # a joint must be where it was told to be at some time this recent
BEHIND_ANGLE = 0.01  # give or take this
SETTLE = 0.2  # seconds on the last target, for the servo to catch up

# ur_rtde can block for ever while it holds the GIL. Only the kernel's alarm can end that.
CONNECT_ALARM = 10
_CYCLE_ALARM = 2
_WATCH_PERIOD = 0.02


class Stream:
    def __init__(self, link: Link, channel: socket.socket) -> None:
        self._link, self._channel, self._period = link, channel, link.identity.period
        self._ending = False
        self._engage: messages.Engage | None = None
        self._queue: TargetQueue | None = None
        self._decision = self._accepted = self._missed = self._late = 0
        self._moving = False
        self._steps: list[tuple[float, ...]] = []
        self._recent: deque[np.ndarray] = deque(maxlen=round(BEHIND_SECONDS / self._period))

    def run(self) -> None:
        self._watch()
        if self._ending or self._engage is None:
            return
        signal.alarm(CONNECT_ALARM)
        self._link.engage(self._engage.with_outputs)
        try:
            self._stream(self._engage.decision_period)
        except RobotStopped as stop:
            self.end(str(stop))
            self._link.abort()
        except BaseException:
            self._link.abort()
            raise
        else:
            self._link.finish()

    def end(self, reason: str | None = None) -> None:
        """Take no more plans. The arm runs to the end of the one that it has."""
        self._ending = True
        if reason:
            with contextlib.suppress(OSError):
                messages.send(self._channel, messages.Stopped(reason))

    def _watch(self) -> None:
        told = -np.inf
        while not (self._ending or self._engage):
            state = self._link.next_state()
            if abs(state.time - told) >= _WATCH_PERIOD:
                told = state.time
                self._tell(messages.Tick(state))
            self._listen()

    def _stream(self, decision_period: float) -> None:
        state = self._link.next_state()
        self._require_obeying(state)
        # Rounded as a plan's knots are, so that the first plan continues it exactly.
        start, zero = state.joints.astype(np.float32), state.time
        self._queue = queue = TargetQueue(start.astype(float), self._period)
        lead, settling = round(LEAD / self._period), round(SETTLE / self._period)
        try:
            while settling:
                target = queue.pop()
                self._link.servo(target)
                self._recent.append(target)
                self._steps.append((state.time - zero, *state.joints.tolist(), *target.tolist()))
                if queue.cycle + lead >= messages.first_cycle(
                    self._decision + 1, decision_period, self._period
                ):
                    self._decision += 1
                    self._tick(state, start)
                    self._require_following(state, decision_period)
                settling -= self._ending and queue.exhausted
                state = self._next_state(state)
                self._listen()
        finally:
            self._tick(state, start)

    def _next_state(self, last: State) -> State:
        state = self._link.next_state()
        self._require_obeying(state)
        if not self._ending and (reason := why_slowed(state)):
            self.end(reason)
        if self._moving:
            gap = state.time - last.time
            self._missed += max(round(gap / self._period) - 1, 0)
            if not 0 < gap <= WATCHDOG:
                raise RobotStopped(
                    f"the stream stalled for {gap * 1000:.0f} ms. Is this computer overloaded?"
                )
        return state

    def _require_obeying(self, state: State) -> None:
        if reason := why_unsafe(state):
            raise RobotStopped(reason)
        if state.program in (Program.PAUSING, Program.PAUSED, Program.RESUMING):
            raise RobotStopped("the program was paused, which coarm treats as a stop.")
        if state.program != Program.PLAYING:
            raise RobotStopped(
                "the program was stopped or paused: from the pendant, or by the controller when targets "
                "did not reach it in time."
            )

    def _require_following(self, state: State, decision_period: float) -> None:
        recent = np.array(self._recent)
        behind = np.maximum(recent.min(axis=0) - state.joints, state.joints - recent.max(axis=0))
        if behind.max() > BEHIND_ANGLE:
            raise RobotStopped(
                f"the arm fell behind its targets, at joint {behind.argmax() + 1}. Something is in its way, "
                "or the controller limits its speed: try a lower --speed."
            )
        if self._moving and not self._ending and (self._decision - self._accepted) * decision_period > STALL:
            self.end(f"no decision came in time for {STALL:g} s: coarm was suspended, or is overloaded.")

    def _tick(self, state: State, start: np.ndarray) -> None:
        steps, self._steps = np.array(self._steps).reshape(-1, 13), []
        self._tell(
            messages.Tick(state, self._decision, self._accepted, start, steps, self._missed, self._late)
        )

    def _tell(self, tick: messages.Tick) -> None:
        signal.alarm(_CYCLE_ALARM)
        try:
            messages.send(self._channel, tick)
        except OSError:
            self.end()

    def _listen(self) -> None:
        while not self._ending:
            try:
                message = messages.receive(self._channel, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return
            match message:
                case messages.Targets():
                    self._take(message)
                case messages.SetOutput(pin, level):
                    self._link.set_output(pin, level)
                case messages.Engage():
                    self._engage = message
                case _:
                    self.end()

    def _take(self, targets: messages.Targets) -> None:
        assert self._queue is not None and self._engage is not None
        first = messages.first_cycle(targets.decision, self._engage.decision_period, self._period)
        try:
            if self._queue.splice(first, targets.rows):
                self._accepted, self._moving = targets.decision, not targets.at_rest
            else:
                self._moving &= not targets.at_rest
                self._late += self._moving
        except RobotStopped as stop:
            self.end(str(stop))
