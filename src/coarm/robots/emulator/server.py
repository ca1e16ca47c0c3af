"""The emulator's sockets and its clock."""

import ipaddress
import selectors
import socket
import time
from collections.abc import Callable

from coarm.errors import InputError
from coarm.robots.emulator import services
from coarm.robots.emulator.controller import Controller
from coarm.robots.emulator.fields import output_readers
from coarm.robots.emulator.grippers import RobotiqSocket, VacuumPins
from coarm.robots.emulator.peers import LinePeer, Peer
from coarm.robots.emulator.pendant import PENDANT_PORT, Pendant
from coarm.robots.emulator.rtde import Registers, RtdePeer
from coarm.robots.emulator.script import Script
from coarm.robots.ur import wire
from coarm.robots.world import World


def require_loopback(host: str) -> None:
    try:
        loopback = ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        loopback = False
    if not loopback:
        raise InputError(f"--host is {host!r}, and the emulator serves on loopback only: give 127.x.y.z.")


class Emulator:
    """Run it in a process of its own: `ur_rtde`'s constructors hold the GIL while they wait for it."""

    def __init__(self, world: World, host: str, version: tuple[int, int]) -> None:
        require_loopback(host)
        self.controller = controller = Controller(world, 0.008 if version[0] == 3 else 0.002)
        self._script = script = Script(controller)
        self._pendant = Pendant(controller, lambda: {"commands": script.commands})
        self._peers: list[Peer] = []
        # select() takes its timeout in microseconds, where epoll rounds it up to a millisecond.
        self._selector = selectors.SelectSelector()

        registers = Registers(
            version, controller.period, output_readers(controller, script), script.write, self._in_use
        )
        ports: dict[int, Callable[[socket.socket], Peer]] = {
            wire.RTDE_PORT: lambda link: RtdePeer(link, registers),
            wire.SCRIPT_PORT: lambda link: LinePeer(link, self._read_script),
            wire.PRIMARY_PORT: self._send_kinematics,
            wire.DASHBOARD_PORT: lambda link: LinePeer(
                link,
                lambda line: services.dashboard_answer(controller, version, line) + "\n",
                services.GREETING,
            ),
            PENDANT_PORT: lambda link: LinePeer(link, self._pendant.answer),
        }
        self._gripper: RobotiqSocket | VacuumPins = VacuumPins(controller)
        if world.cell.tool.kind in ("epick", "2f-85"):
            self._gripper = robotiq = RobotiqSocket(controller)
            ports[wire.ROBOTIQ_PORT] = lambda link: LinePeer(link, robotiq.answer)
        for port, greet in ports.items():
            self._listen(host, port, greet)

    def serve(self, until: Callable[[], bool]) -> None:
        period, due = self.controller.period, time.monotonic()
        while not until():
            # On a busy computer its clock slips. To catch up in a burst would starve a punctual client.
            due = max(due + period, time.monotonic() + period / 2)
            while (left := due - time.monotonic()) > 0:
                self._exchange(left)
            self._exchange(0)
            self._cycle()

    def close(self) -> None:
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()  # type: ignore[union-attr]

    def _cycle(self) -> None:
        self._script.cycle()
        self.controller.cycle()
        self._gripper.cycle()
        dropped, self._pendant.link_dropped = self._pendant.link_dropped, False
        for peer in list(self._peers):
            if isinstance(peer, RtdePeer):
                peer.open &= not dropped
                if not self._pendant.frozen:
                    peer.publish()
            self._drop_if_closed(peer)

    def _exchange(self, timeout: float) -> None:
        for key, _ in self._selector.select(timeout):
            if isinstance(key.data, Peer):
                key.data.receive()
                self._drop_if_closed(key.data)
            else:
                self._accept(key.fileobj, key.data)  # type: ignore[arg-type]

    def _accept(self, listener: socket.socket, greet: Callable[[socket.socket], Peer]) -> None:
        peer = greet(listener.accept()[0])
        self._peers.append(peer)
        self._selector.register(peer.link, selectors.EVENT_READ, peer)
        if isinstance(peer, RtdePeer) and self._pendant.connections_to_refuse > 0:
            self._pendant.connections_to_refuse -= 1
            peer.open = False
        peer.open &= len(self._peers) <= 64
        self._drop_if_closed(peer)

    def _drop_if_closed(self, peer: Peer) -> None:
        if not peer.open:
            self._peers.remove(peer)
            self._selector.unregister(peer.link)
            peer.link.close()

    def _listen(self, host: str, port: int, greet: Callable[[socket.socket], Peer]) -> None:
        try:
            self._selector.register(socket.create_server((host, port)), selectors.EVENT_READ, greet)
        except OSError as error:
            self.close()
            raise InputError(
                f"cannot serve on {host}, port {port}: {error.strerror}. "
                "If another emulator has it, choose another --host, such as 127.0.0.2."
            ) from error

    def _in_use(self, asker: RtdePeer, name: str) -> bool:
        others = (peer for peer in self._peers if isinstance(peer, RtdePeer) and peer is not asker)
        return self._pendant.registers_reserved or any(name in peer.owned for peer in others)

    def _read_script(self, line: str) -> str:
        if line == "end" and not self._pendant.scripts_ignored:  # only a program's last line is not indented
            self._script.load()
        return ""

    def _send_kinematics(self, link: socket.socket) -> Peer:
        peer = Peer(link)
        peer.send(services.kinematics_message(self.controller.world.cell.kinematics))
        return peer
