"""The emulator's camera: one process serves frames on loopback, and another fetches them."""

import contextlib
import io
import json
import socket
import socketserver
import threading
import zipfile
from collections.abc import Iterator

import numpy as np

from coarm.errors import CoarmError, InputError
from coarm.files import MEGABYTE
from coarm.robots.cameras.protocol import Camera
from coarm.vision.frame import Frame
from coarm.vision.intrinsics_file import intrinsics_from, intrinsics_json

EMULATOR_PORT = 30200
_TIMEOUT = 20.0
_LARGEST_FRAME = 100 * MEGABYTE


@contextlib.contextmanager
def serve_camera(camera: Camera, host: str, port: int = 0) -> Iterator[str]:
    """Answer each connection with a new frame, as a NumPy archive. Gives the camera's address."""

    class SendFrame(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            frame, content = camera.capture(), io.BytesIO()
            arrays = {"color": frame.color, "depth": frame.depth, "lens": intrinsics_json(frame.intrinsics)}
            np.savez(
                content,
                allow_pickle=False,
                **{name: np.asarray(a) for name, a in arrays.items() if a is not None},
            )
            self.request.settimeout(_TIMEOUT)
            with contextlib.suppress(OSError):
                self.request.sendall(content.getbuffer())

    class Server(socketserver.TCPServer):
        allow_reuse_address = True

    try:
        server = Server((host, port), SendFrame)
    except OSError as error:
        raise InputError(f"the stand-in camera cannot listen on {host}:{port}: {error.strerror}.") from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"stand-in://{host}:{server.server_address[1]}"
        finally:
            server.shutdown()


class ServedCamera:
    live = True

    def __init__(self, host: str, port: int) -> None:
        self._address = (host, port)

    def capture(self) -> Frame:
        try:
            with socket.create_connection(self._address, _TIMEOUT) as link, link.makefile("rb") as stream:
                arrays = np.load(io.BytesIO(stream.read(_LARGEST_FRAME)), allow_pickle=False)
            return Frame(
                arrays["color"], arrays.get("depth"), intrinsics_from(json.loads(str(arrays["lens"])))
            )
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            host, port = self._address
            raise CoarmError(
                f"no frame comes from stand-in://{host}:{port}. Is `coarm emulate` running?"
            ) from error

    def close(self) -> None:
        pass
