"""A robot behind a stream process: coarm's end of `ur://` and `ros2://`."""

import contextlib
import queue
import signal
import socket
import subprocess
import sys
import tempfile
import threading

import numpy as np

from coarm.arm.spline import DECISION_PERIOD, sample
from coarm.cell.cell import MAX_STOP_SECONDS, Cell
from coarm.errors import CoarmError, InputError
from coarm.robots.grippers.robotiq import ROBOTIQ_KINDS
from coarm.robots.grippers.vacuum import VacuumGripper
from coarm.robots.protocol import Gripper, Plan, Recorder, Steps, advanced, is_at_rest
from coarm.robots.state import RobotStopped, State
from coarm.robots.stream import messages
from coarm.robots.stream.loop import CONNECT_ALARM

_UNANSWERED = 1.0  # seconds without a tick
_BACKLOG = 200  # ticks that may wait for the disk


class StreamedRobot:
    """`name` is the same for every address of one robot. One coarm on this computer holds it at a time."""

    def __init__(self, cell: Cell, name: str, request: messages.Open, gripper_host: str | None) -> None:
        self.missed_cycles = self.late_decisions = 0
        self.stop_reason: str | None = None
        self._cell, self._gripper_host = cell, gripper_host
        self._gripper: Gripper | None = None
        self._record: Recorder = lambda _: None
        self._ticked = threading.Condition()
        self._unrecorded: queue.SimpleQueue[np.ndarray | None] = queue.SimpleQueue()
        self._decision = 0
        self._plans: dict[int, Plan] = {}

        with contextlib.ExitStack() as owned:
            self._start(owned, _claim(name), request)
            self._owned = owned.pop_all()
        self._reader = threading.Thread(target=self._read_ticks, daemon=True)
        # A thread of its own, so that a slow disk delays no decision.
        self._writer = threading.Thread(target=self._record_steps, daemon=True)
        self._reader.start()
        self._writer.start()

    @property
    def has_streamed(self) -> bool:
        return self._tick.start is not None

    def read(self) -> State:
        if self.stop_reason:
            raise RobotStopped(self.stop_reason)
        return self._tick.state

    def gripper(self) -> Gripper | None:
        kind, settings = self._cell.tool.kind, self._cell.robot.gripper
        if self._gripper is None and kind == "vacuum":
            self._gripper = VacuumGripper(self, settings)
        elif self._gripper is None and kind in ROBOTIQ_KINDS:
            if self._gripper_host is None:
                raise InputError("set robot.gripper.host in the cell: ROS does not carry the Robotiq socket.")
            self._gripper = ROBOTIQ_KINDS[kind](self._gripper_host, settings)
        return self._gripper

    def set_output(self, pin: int, level: bool) -> None:
        self._send(messages.SetOutput(pin, level))

    def engage(self, record: Recorder) -> None:
        self._record = record
        self._send(messages.Engage(DECISION_PERIOD, with_outputs=self._cell.tool.kind == "vacuum"))
        tick = self._next_tick(CONNECT_ALARM + 1)
        self._plans = {0: self._cell.limiter.at_rest(tick.start)}

    def wait(self) -> tuple[State, Plan]:
        tick = self._next_tick(_UNANSWERED)
        self._decision = tick.decision
        self._plans = {tick.accepted: self._plans[tick.accepted]}
        return tick.state, advanced(self._plans[tick.accepted], tick.decision - 1 - tick.accepted)

    def send(self, plan: Plan) -> None:
        period, decision = self.identity.period, self._decision
        cycles = (messages.first_cycle(decision + n, DECISION_PERIOD, period) for n in (0, len(plan) - 3))
        rows = sample(plan, np.arange(next(cycles), next(cycles) + 1) * period - decision * DECISION_PERIOD)
        self._plans[decision] = plan
        self._send(messages.Targets(decision, rows, is_at_rest(plan)))

    def stop(self, reason: str) -> None:
        self.stop_reason = self.stop_reason or reason

    def close(self) -> None:
        with self._owned:
            with contextlib.suppress(OSError):
                messages.send(self._channel, messages.Finish())
            self._reader.join(MAX_STOP_SECONDS + 2)
        self._writer.join(_BACKLOG * DECISION_PERIOD)
        if self._gripper:
            self._gripper.close()

    def _start(self, owned: contextlib.ExitStack, claim: socket.socket, request: messages.Open) -> None:
        self._channel, theirs = messages.channel_pair()
        # In memory, so that it needs no disk.
        self._log = owned.enter_context(tempfile.TemporaryFile(dir="/dev/shm"))  # noqa: SIM115
        owned.enter_context(claim)
        owned.enter_context(self._channel)
        with theirs:
            # In a session of its own, so that the terminal's signals reach coarm alone.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "coarm.robots.stream", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=(theirs.fileno(), claim.fileno()),
                start_new_session=True,
            )
        owned.callback(self._process.wait)
        owned.callback(self._process.kill)
        messages.send(self._channel, request)
        answer = messages.receive(self._channel)
        if not isinstance(answer, messages.Opened):
            raise InputError(answer.reason if answer else self._why_gone())
        self.identity, self._tick = answer.identity, messages.Tick(answer.state)

    def _send(self, message: tuple) -> None:
        self.read()
        # If the process has gone, the reader is about to say why.
        with contextlib.suppress(OSError):
            messages.send(self._channel, message)

    def _next_tick(self, timeout: float) -> messages.Tick:
        with self._ticked:
            if not self._ticked.wait_for(
                lambda: self._tick.decision > self._decision or self.stop_reason, timeout
            ):
                self.stop("the stream process hung, and was ended.")
                self._process.kill()
        self.read()
        return self._tick

    def _read_ticks(self) -> None:
        while message := messages.receive(self._channel):
            if isinstance(message, messages.Stopped):
                self.stop(message.reason)
            else:
                self._take(message)
            with self._ticked:
                self._ticked.notify_all()
        self.stop(self._why_gone())
        self._unrecorded.put(None)
        with self._ticked:
            self._ticked.notify_all()

    def _take(self, tick: messages.Tick) -> None:
        self._tick, self.missed_cycles, self.late_decisions = tick, tick.missed_cycles, tick.late_decisions
        if tick.steps is not None and len(tick.steps):
            self._unrecorded.put(tick.steps)
        if self._unrecorded.qsize() > _BACKLOG:
            self.stop("the disk does not keep up with the trace.")

    def _record_steps(self) -> None:
        while (steps := self._unrecorded.get()) is not None:
            try:
                self._record(Steps(steps[:, 0], steps[:, 1:7], steps[:, 7:]))
            except CoarmError as error:
                self.stop(str(error))

    def _why_gone(self) -> str:
        code = self._process.wait()
        if code == 0:
            return "the connection to the robot is closed."
        if code == -signal.SIGALRM:
            return "the controller stopped answering, or the stream process hung."
        if code < 0:
            return f"the stream process was killed by signal {-code}."
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return f"the stream process failed: {''.join(last_words)}"


def _claim(name: str) -> socket.socket:
    """An abstract socket's name is a lock that all users share, and that no crash leaves behind."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0coarm {name}"[:100])
    except OSError as error:
        claim.close()
        raise InputError(f"another coarm holds {name}. Wait for it to end, or end it.") from error
    return claim
