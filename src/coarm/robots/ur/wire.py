"""The controller's ports, and the few plain exchanges that coarm has with it outside `ur_rtde`.

The library's constructors wait for ever on a host that says nothing. These have timeouts.
"""

import contextlib
import socket
import struct

DASHBOARD_PORT = 29999
PRIMARY_PORT = 30001
SCRIPT_PORT = 30003
RTDE_PORT = 30004
ROBOTIQ_PORT = 63352

TIMEOUT = 1.5
RTDE_HEADER = struct.Struct(">HB")


def rtde_packet(kind: str, body: bytes = b"") -> bytes:
    return RTDE_HEADER.pack(RTDE_HEADER.size + len(body), ord(kind)) + body


def controller_version(host: str) -> tuple[int, int]:
    """PolyScope's major and minor version. Raises OSError if no controller answers."""
    with socket.create_connection((host, RTDE_PORT), TIMEOUT) as link, link.makefile("rb") as replies:
        try:
            for request in (rtde_packet("V", struct.pack(">H", 2)), rtde_packet("v")):
                link.sendall(request)
                size, _ = RTDE_HEADER.unpack(replies.read(RTDE_HEADER.size))
                body = replies.read(max(size - RTDE_HEADER.size, 0))
            major, minor, _, _ = struct.unpack(">4I", body)
        except struct.error as error:
            raise OSError("its answer is not RTDE") from error
    return major, minor


def ask_dashboard(host: str, question: str, timeout: float = TIMEOUT) -> str:
    with socket.create_connection((host, DASHBOARD_PORT), timeout) as link, link.makefile("rb") as replies:
        replies.readline(1000)  # the greeting
        link.sendall(f"{question}\n".encode())
        return replies.readline(1000).decode(errors="replace").strip()


def stop_program(host: str) -> None:
    """Works on a paused program too, which reads no registers. Without a link, the watchdog does it."""
    with contextlib.suppress(OSError):
        ask_dashboard(host, "stop", timeout=0.2)
