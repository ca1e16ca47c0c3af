"""`coarm emulate`."""

import contextlib
import gc
import signal
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TextIO

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.errors import InputError, require_range, require_seed
from coarm.progress import say
from coarm.robots.cameras.scenery import CameraScenery, Marked
from coarm.robots.cameras.served import EMULATOR_PORT, serve_camera
from coarm.robots.emulator.pendant import press
from coarm.robots.emulator.server import Emulator, require_loopback
from coarm.robots.pile_scenery import PileScenery
from coarm.robots.stream.priority import real_time_priority
from coarm.robots.world import Scenery, World
from coarm.workflows.result import Result

_CB3, _E_SERIES = (3, 15), (5, 15)


@dataclass(frozen=True)
class Emulated(Result):
    address: str
    status: dict[str, Any]

    def __str__(self) -> str:
        return "\n".join(
            [f"The emulator at {self.address}:", *(f"  {k}: {v}" for k, v in self.status.items())]
        )


def emulate(
    *,
    arm: str | None = None,
    cell: Path | None = None,
    host: str = "127.0.0.1",
    delay_ms: float = 10.0,
    lag_ms: float = 30.0,
    seconds: float | None = None,
    log: Path | None = None,
    inject: str | None = None,
    camera: Literal["fixed", "wrist"] | None = None,
    marker: tuple[tuple[int, float, float, float], ...] = (),
    conveyor: float = 0.0,
    board: Literal["table", "tool"] | None = None,
    objects: Literal["cubes", "mixed", "novel"] | None = None,
    seed: int = 0,
    calibration: Path | None = None,
) -> Emulated:
    """Serve a stand-in UR controller on loopback, with the MuJoCo arm behind it, until Ctrl-C.

    A UR3, UR5 or UR10 gets a CB3 controller at 125 Hz, and any other arm an e-Series one at 500 Hz.

    Args:
        arm: Emulate this arm in its default cell.
        cell: Emulate this cell, with its calibration, tool, table and obstacles.
        host: The loopback address to serve on. Each emulator needs its own, such as 127.0.0.2.
        delay_ms: From a target to the servo.
        lag_ms: The servo's time constant.
        seconds: End after this long.
        log: A new CSV file for every target that the controller receives.
        inject: Do this to the emulator that already runs at --host, such as protective-stop,
            "slider 0.5" or clear.
        camera: Also serve a stand-in RGB-D camera, at stand-in://HOST:30200.
        marker: ID X Y HEIGHT: a marker for it to see, on a box that high, or with 0 on the table. Repeats.
        conveyor: Markers on the table move along y at this many m/s, from when the arm first moves.
        board: Where a 9x6 chessboard of 25 mm squares is, for calibration.
        objects: A heap of ten to pick, in the cell's pick area, with the camera straight above it.
        seed: Chooses that heap.
        calibration: A new folder for that camera's true pose and its reference picture.
    """
    require_loopback(host)
    if inject is not None:
        return Emulated(f"ur://{host}", press(host, inject))
    require_range("--delay-ms", delay_ms, 0, 1000)
    require_range("--lag-ms", lag_ms, 2, 1000)
    require_range("--seconds", 0 if seconds is None else seconds, 0, 1e9)
    require_range("--conveyor, in m/s,", conveyor, -0.5, 0.5)
    chosen = choose_cell(arm, cell)
    scenery: list[Scenery] = []
    if has_camera := bool(camera or marker or board):
        scenery.append(
            seen := CameraScenery(
                chosen, [Marked(*each, speed=conveyor) for each in marker], camera or "fixed", board
            )
        )
    if (objects and has_camera) or (calibration and not objects):
        raise InputError(
            "--objects brings its own camera: it goes with --calibration, not --camera, --marker or --board."
        )
    require_seed(seed)
    if pile := objects and PileScenery.heap(chosen, objects, seed, chosen.robot.places):
        scenery.append(pile)
    world = World(chosen, scenery=scenery, delay=delay_ms / 1000, lag=lag_ms / 1000)
    if pile and calibration:
        pile.save_calibration(Path(calibration))

    with contextlib.ExitStack() as stack:
        emulator = stack.enter_context(contextlib.closing(Emulator(world, host, _version(chosen))))
        controller = emulator.controller
        controller.announce = lambda event: say(f"{controller.time:9.3f} s  {event}")
        if log is not None:
            file = stack.enter_context(_new_log(Path(log)))
            controller.on_target = lambda time, target: print(time, *target.tolist(), sep=",", file=file)
        if has_camera or pile:
            source = stack.enter_context(serve_camera((pile or seen).camera, host, EMULATOR_PORT))
            say(f'Its camera: source = "{source}", under [camera] in the cell.')
        ended = _ended_by_signals(stack)
        say(f"A stand-in {chosen.arm_name} answers at ur://{host}. Ctrl-C ends it.")
        gc.freeze()
        stack.callback(gc.unfreeze)
        stack.enter_context(real_time_priority())
        emulator.serve(lambda: ended.is_set() or controller.time >= (np.inf if seconds is None else seconds))
    status = {"seconds": round(controller.time, 3), "events": dict(controller.events)}
    return Emulated(f"ur://{host}", status | ({"delivered": len(pile.delivered)} if pile else {}))


def _version(cell: Cell) -> tuple[int, int]:
    return _CB3 if cell.arm.model in ("ur3", "ur5", "ur10") else _E_SERIES


def _new_log(path: Path) -> TextIO:
    try:
        file = path.open("x", buffering=1)
    except OSError as error:
        raise InputError(f"{path}: cannot be made: {error.strerror}. Choose another --log.") from error
    print("t,c1,c2,c3,c4,c5,c6", file=file)
    return file


def _ended_by_signals(stack: contextlib.ExitStack) -> threading.Event:
    ended = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        stack.callback(signal.signal, number, signal.signal(number, lambda *_: ended.set()))
    return ended
