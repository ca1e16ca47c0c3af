"""A viser server that only this computer's own viewer page can use."""

import contextlib
import html
import io
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol
from urllib.parse import urlsplit

import viser

from coarm.arm.spline import DECISION_PERIOD

HOST = "127.0.0.1"


class Show(Protocol):
    def step(self) -> None:
        """Read the controls, and move on by one decision period."""


class _Private(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel for any client that asks."""


@contextlib.contextmanager
def local_server(port: int, title: str) -> Iterator[viser.ViserServer]:
    """On the first free port from `port`."""
    with contextlib.redirect_stdout(io.StringIO()):  # its banner
        server = _Private(HOST, port, label=title, verbose=False)
    sockets = server._websock_server

    @sockets.on_client_connect
    async def turn_away_other_sites(client: Any) -> None:
        """A browser lets a page from anywhere open a websocket to loopback."""
        connection = sockets._live_connections[client.client_id]
        origin, host = (connection.request.headers.get(name, "") for name in ("Origin", "Host"))  # type: ignore[union-attr]
        if origin != f"http://{host}" or urlsplit(origin).hostname not in (HOST, "localhost"):
            await connection.close(1008, "Only the viewer's own page may connect.")

    server.gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(23, 69, 110))
    server.gui.main_panel.dock_right()
    try:
        yield server
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()


def play(server: viser.ViserServer, show: Show, seconds: float) -> None:
    """It rests while no browser looks."""
    end = time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        if server.get_clients():
            with server.atomic():
                show.step()
        time.sleep(max(began + DECISION_PERIOD - time.monotonic(), 0.001))


def readout(server: viser.ViserServer) -> Callable[..., None]:
    """A place in the panel for lines of plain text."""
    handle = server.gui.add_html("")

    def write(*lines: object) -> None:
        paragraphs = "".join(f'<p style="margin:0 0 .5em">{html.escape(str(line))}</p>' for line in lines)
        content = f'<div class="readout" style="padding:.3em .8em;font-size:.85em">{paragraphs}</div>'
        if content != handle.content:
            handle.content = content

    return write


def button(server: viser.ViserServer, label: str) -> Callable[[], bool]:
    """Asks whether it has been pressed since last asked. viser's own callbacks run on other threads."""
    presses = threading.Semaphore(0)
    server.gui.add_button(label).on_click(lambda _: presses.release())
    return lambda: presses.acquire(blocking=False)
