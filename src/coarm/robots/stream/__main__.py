"""The stream process. Its one argument is the descriptor of its channel to coarm."""

import contextlib
import gc
import importlib
import os
import signal
import socket
import sys

from coarm.errors import CoarmError
from coarm.robots.stream import messages
from coarm.robots.stream.loop import CONNECT_ALARM, Stream
from coarm.robots.stream.priority import real_time_priority


def main(channel: socket.socket) -> None:
    signal.alarm(CONNECT_ALARM)
    request = messages.receive(channel)
    with contextlib.ExitStack() as stack:
        try:
            connect = importlib.import_module(request.link).connect
            stack.enter_context(real_time_priority())
            link = stack.enter_context(contextlib.closing(connect(*request.arguments)))
            messages.send(channel, messages.Opened(link.identity, link.next_state()))
            stream = Stream(link, channel)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, lambda *_: stream.end("the stream process was told to end."))
            gc.freeze()
            stream.run()
        except CoarmError as error:
            with contextlib.suppress(OSError):
                messages.send(channel, messages.Stopped(str(error)))
    # At once, with the link still alive: its destructors take a second, and after a lost connection
    # ur_rtde's own thread would reconnect and upload its script again.
    os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
