"""`coarm view`."""

import contextlib
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from coarm.cell.loading import choose_cell, read_cell
from coarm.errors import InputError, import_extra, require_range, require_seed
from coarm.progress import say
from coarm.runs.folder import Run
from coarm.workflows import view_stagings as stagings
from coarm.workflows.result import Result


@dataclass(frozen=True)
class Viewed(Result):
    url: str

    def __str__(self) -> str:
        return f"Closed {self.url}."


def view(
    run: Path,
    /,
    *,
    trace: Path | None = None,
    cell: Path | None = None,
    objects: Literal["cubes", "mixed", "novel"] | None = None,
    depth: Path | None = None,
    intrinsics: Path | None = None,
    color: Path | None = None,
    pose: Path | None = None,
    depth_unit: float | None = None,
    seed: int = 0,
    port: int = 8080,
    seconds: float | None = None,
) -> Viewed:
    """Show a cell or a trained policy in 3D in your browser, until Ctrl-C. It never connects to a robot.

    Args:
        run: A reach run, whose goal you drag; a pick run, with its Q map; or a cell file.
        trace: Replay this trace, or the one in this folder, with the MuJoCo twin beside the arm.
        cell: Show a run in this cell, not in its own.
        objects: Pick: what the simulated scenes hold. Left out: the kind that it was trained on.
        depth: Pick: show your own frame. This flag and the next four are those of `coarm pick`.
        intrinsics: The camera's file.
        color: The picture that the depth is registered to.
        pose: Camera to base.
        depth_unit: Metres a count of the depth.
        seed: Chooses the random goals and scenes.
        port: On 127.0.0.1. If it is taken, the next free one; with 0, any.
        seconds: End after this long.
    """
    require_seed(seed)
    require_range("--port", port, 0, 64_000)
    require_range("--seconds", seconds or 0, 0, 1e9)
    import_extra("viser", "view")
    from coarm.report.viewer.server import HOST, local_server, play

    path = Path(run)
    if (path / "trace.csv").is_file() and not (path / "run.json").exists():
        raise InputError(f"{path}: holds a trace, which needs its cell: coarm view RUN --trace {path}")
    if path.suffix == ".toml" and not path.is_dir() and cell is not None:
        raise InputError("--cell goes with a run folder, and this is a cell file already.")
    trained = None if path.suffix == ".toml" and not path.is_dir() else Run.open(path)
    if trained:
        trained.require_kind("reach", "pick")
    shown = read_cell(path) if trained is None else trained.cell() if cell is None else choose_cell(cell=cell)
    of_frame = (depth, intrinsics, color, pose, depth_unit)
    has_frame, picks = of_frame != (None,) * 5, trained and trained.kind == "pick" and trace is None
    if (has_frame or objects) and not picks:
        raise InputError("--objects and a frame's flags go with a pick run, and not with --trace.")

    if trace is not None:
        stage = stagings.of_trace(shown, Path(trace))
    elif trained is None:
        stage = stagings.of_cell(path)
    elif not picks:
        stage = stagings.of_reach(trained, shown, seed)
    elif not has_frame:
        stage = stagings.of_scenes(trained, shown, objects, seed)
    elif depth is None or intrinsics is None or objects:
        raise InputError("your own frame needs --depth and --intrinsics, and no --objects.")
    else:
        stage = stagings.of_frame(
            trained, None if cell is None else shown, pose, (depth, intrinsics, color, depth_unit)
        )

    with local_server(port, path.resolve().name) as server:
        show, url = stage(server), f"http://{HOST}:{server.get_port()}"
        with contextlib.suppress(KeyboardInterrupt):
            say(f"Open {url} in a browser. Ctrl-C ends it.")
            play(server, show, math.inf if seconds is None else seconds)
    return Viewed(url)
