"""`coarm run --marker ID --follow`."""

import contextlib
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coarm.control.aim import Aim
from coarm.control.camera_lookout import Lookout, lookout_for
from coarm.control.marker_follow import Following
from coarm.control.marker_sighting import marker_position
from coarm.control.marker_watch import MarkerWatch
from coarm.control.motion.route_reacher import RouteReacher
from coarm.control.motion.tracking import LEARNED_GAIN, Steering, Tracker, tuned_baseline
from coarm.control.mover import Mover
from coarm.control.session import Session, open_session
from coarm.errors import InputError, require_range
from coarm.robots.cameras.protocol import next_frame
from coarm.robots.cameras.scenery import CameraScenery, conveyed_marker
from coarm.robots.connect import SIM
from coarm.workflows.moved import Moved, conclude, rehearsing
from coarm.workflows.reach_policy import ReachPolicy

ABOVE = 0.25  # lower, and the arm hides the marker from most cameras
SECONDS = 20.0
KEPT_UP = 0.01  # metres RMS, which take in the camera's own noise


@dataclass(frozen=True, kw_only=True)
class FollowRun(Moved):
    """`error_mm` is the RMS of the last second, from the tool to the goal as the camera saw it."""

    marker: int
    position: np.ndarray | None  # where it was last seen
    seconds_followed: float

    def __str__(self) -> str:
        lines = []
        if self.error_mm is not None:
            lines.append(
                f"Followed marker {self.marker} for {self.seconds_followed:.1f} s, "
                f"{self.error_mm:.1f} mm RMS from the goal in the last second."
            )
            if not (self.reached or self.stop_reason):
                lines.append(
                    "It did NOT KEEP UP. Check --speed and camera.latency, and that nothing is in the way."
                )
        return "\n".join([*lines, super().__str__()])


def run_follow(
    marker: int,
    policy: ReachPolicy,
    robot: str | None,
    above: float | None,
    seconds: float | None,
    ik: bool,
    **session_options: Any,
) -> FollowRun:
    above, seconds, cell = (
        ABOVE if above is None else above,
        SECONDS if seconds is None else seconds,
        policy.cell,
    )
    require_range("--above, in metres,", above, 0.02, 0.5)
    require_range("--seconds", seconds, 0.1, 3600)
    steering = tuned_baseline() if ik else Steering(policy.predictor(), LEARNED_GAIN)
    is_sim = (robot or cell.robot.address) == SIM
    stand_ins = [CameraScenery(cell, [conveyed_marker(cell, marker)])] if is_sim else []
    following = None
    with (
        open_session(robot, cell, scenery=stand_ins, **session_options) as session,
        session.noting_a_stop(),
        lookout_for(session.robot, session.cell, stand_ins) as lookout,
    ):
        router = None if ik else policy.in_cell(session.cell).router()
        following = _prepare(
            session, lookout, marker, Tracker(session.cell, steering, router), above, seconds
        )
        go_home = RouteReacher(router, Aim()).go_home if router else Mover.go_home
        with rehearsing():
            session.rehearse(go_home)
        mover = session.start(
            f"go home, then for up to {seconds:g} s follow marker {marker} from {above:g} m above.\n"
            "It sets off without warning when the marker comes into the workspace."
        )
        go_home(mover)
        _follow(session, lookout, mover, following, marker)
    fault = session.stop_reason or (following.fault if following else None)
    session.rehearsal = None  # the twin cannot know where the marker will go, so there is nothing to compare
    error = following.error if following else None
    kept_up = not fault and error is not None and error <= KEPT_UP
    return FollowRun(
        **vars(replace(conclude(session, [], fault), reached=kept_up, error_mm=error and 1000 * error)),
        marker=marker,
        position=following.position if following else None,
        seconds_followed=round(following.seconds_followed, 2) if following else 0.0,
    )


def _prepare(
    session: Session, lookout: Lookout, marker: int, tracker: Tracker, above: float, seconds: float
) -> Following:
    if lookout.pose.mount != "fixed":
        raise InputError(
            "--follow needs a fixed camera: one on the wrist moves between exposure and arrival."
        )
    frames, _ = lookout.look(session.robot.read().joints)
    marker_position(lookout, frames[-1], marker)  # a wrong size or a second copy is refused before motion
    real, last = session.robot.identity.real, frames[-1].require_color()
    clock = time.monotonic if real else lambda: session.robot.read().time

    def look() -> tuple[float, np.ndarray | None]:
        nonlocal last
        frame, moment = next_frame(lookout.camera), clock()
        # A frozen picture would show a marker at rest for ever.
        frozen, last = np.array_equal(frame.require_color(), last), frame.require_color()
        return moment, None if frozen else marker_position(lookout, frame, marker)

    latency = session.cell.camera.latency if real else 0.0
    return Following(tracker, MarkerWatch(marker, look), above, latency, seconds, clock)


def _follow(session: Session, lookout: Lookout, mover: Mover, following: Following, marker: int) -> None:
    assert session.trace is not None
    mover.begin(f"follow marker {marker}", mover.tool_pose[:3, 3])
    lookout.look(mover.state.joints)  # checks the camera again, and reads past what it has queued
    following.on_goal = session.trace.aim
    real = session.robot.identity.real
    if not real:  # MuJoCo's clock stands still while its camera draws
        following.before_decision = following.watch.poll
    with following.watch.in_background() if real else contextlib.nullcontext():
        following.do(mover)
