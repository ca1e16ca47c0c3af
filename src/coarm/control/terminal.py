"""The person at the terminal: their answers, and the signals that must stop the arm for good."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from coarm.errors import InputError
from coarm.progress import say
from coarm.robots.protocol import Robot
from coarm.robots.state import RobotStopped

_REASONS = {
    "SIGINT": "interrupted by Ctrl-C.",
    "SIGQUIT": "interrupted by Ctrl-\\.",
    "SIGTSTP": "interrupted by Ctrl-Z, which ends the run: an arm must not start again with `fg`.",
    "SIGHUP": "the terminal was closed.",
    "SIGTERM": "coarm was told to end.",
    "SIGCONT": "coarm was suspended, and an arm must not start again by itself.",
}


def ask(question: str, robot: Robot) -> str:
    """A line from the person. If the robot stops or its link dies meanwhile, that ends the wait."""
    say(question, end=" ")
    with contextlib.ExitStack() as stack:
        if robot.identity.real and _handle(stack, "SIGALRM", lambda *_: robot.read()):
            stack.callback(
                signal.setitimer, signal.ITIMER_REAL, *signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
            )
        try:
            return input().strip()
        except (EOFError, OSError) as error:
            say("")
            raise InputError("there is nobody at the terminal to ask.") from error


def require_yes(question: str, robot: Robot) -> None:
    if ask(f"{question} [y/N]", robot).lower() not in ("y", "yes"):
        robot.stop("the answer was not yes.")
        robot.read()


@contextlib.contextmanager
def stopping_on_signals(robot: Robot, clean_up: Callable[[], None]) -> Iterator[None]:
    """The first signal stops the robot and raises `RobotStopped`. None can interrupt `clean_up`."""
    stopped = False

    def stop(number: int, _: Any) -> None:
        nonlocal stopped
        name = signal.Signals(number).name
        if name == "SIGHUP":
            _discard_output_to_dead_terminal()
        if not stopped:
            stopped = True
            robot.stop(_REASONS[name])
            raise RobotStopped(_REASONS[name])

    with contextlib.ExitStack() as stack:
        for name in _REASONS if robot.identity.real else ["SIGINT"]:
            _handle(stack, name, stop)
        try:
            yield
        finally:
            stopped = True
            clean_up()


def _handle(stack: contextlib.ExitStack, name: str, handler: Callable[[int, Any], Any]) -> bool:
    """Only the main thread can. Without handlers, the stream still stops an arm that is left alone."""
    if threading.current_thread() is not threading.main_thread():
        return False
    number = signal.Signals[name]
    stack.callback(signal.signal, number, signal.signal(number, handler))
    return True


def _discard_output_to_dead_terminal() -> None:
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for descriptor in (1, 2):
            try:
                os.write(descriptor, b"")
            except OSError:
                os.dup2(nowhere.fileno(), descriptor)
