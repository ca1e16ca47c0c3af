from dataclasses import replace

import mujoco
import numpy as np
import pytest
from emulated import emulator
from piles import item, standing, trained

from coarm.cell.loading import load_cell
from coarm.cell.reachability import joints_at
from coarm.control.pick_guards import PickGuards
from coarm.control.pick_places import colour_name, places_of
from coarm.physics.camera import VGA, RayCamera
from coarm.robots.pile_scenery import PileScenery
from coarm.robots.sim import SimRobot
from coarm.runs.folder import Run
from coarm.workflows.pick_policy import pick_policy
from coarm.workflows.run_pick import clear

CELL = """
[arm]
model = "ur5e"
[tool]
kind = "epick"
[table]
height = -0.15
[robot.places]
bin = [-0.3, 0.45, 0.05]
[pick]
centre = [-0.52, 0.0]
tote_height = 0.1
"""


@pytest.fixture
def run(tmp_path_factory):
    return trained(tmp_path_factory).run


@pytest.fixture
def clearing(run, tmp_path):
    """Clears items at these positions in `sim`, and gives the result and the pile."""

    def do(positions, items=None, kind=Pile, **changes):
        (tmp_path / "cell.toml").write_text(CELL)
        cell = load_cell(tmp_path / "cell.toml").changed(**changes)
        places = places_of(cell, None, is_sim=True)
        pile = kind(cell, items or [item() for _ in positions], standing(*positions), places.points)
        return clear(pick_policy(Run.open(run)), cell, "sim", places, pile, out=tmp_path / "move"), pile

    return do


class Pile(PileScenery):
    """With a cheaper camera, and notes of what the tool did."""

    def attach(self, world):
        super().attach(world)
        self.camera.sensor = RayCamera(replace(VGA, fx=720.0, fy=720.0, cy=279.5, height=560))
        self.world, self.hardest, self.first_inside = world, 0.0, None

    def after_step(self, world):
        super().after_step(world)
        self.hardest = max(self.hardest, np.linalg.norm(world.force))
        if self.first_inside is None and world.data.site("tcp").xpos[2] < 0.05:
            self.first_inside = world.data.time


def test_a_stack_is_sorted_by_colour_and_other_colours_stay(clearing):
    places = {"left": (-0.3, 0.45, 0.05), "right": (-0.3, -0.45, -0.15)}
    red, blue, green = (item(colour=colour) for colour in ((0.9, 0.1, 0.1), (0.1, 0.2, 0.9), (0.1, 0.8, 0.1)))
    result, pile = clearing(
        [(0, 0, 0), (0, 0, 0.05), (0.1, 0.1, 0)],
        [red, blue, green],
        robot={"places": places},
        pick={"sort": {"red": "left", "blue": "right"}},
    )
    assert pile.delivered == [(1, "right"), (0, "left")]
    assert (result.places, result.empty) == ({"right": 1, "left": 1}, False)
    assert pile.hardest < 40
    assert all(words in result.report.read_text() for words in ("placed at right", "placed at left"))


@pytest.mark.parametrize("error", [-0.015, 0.015])
def test_a_depth_error_neither_rams_nor_stops_short(clearing, error):
    class Misread(Pile):
        def attach(self, world):
            super().attach(world)
            capture = self.camera.capture

            def misread():
                frame = capture()
                on_the_cube = frame.color[..., 0] > 4 * frame.color[..., 1].astype(int)
                return replace(frame, depth=frame.depth + np.float32(error) * on_the_cube)

            self.camera.capture = misread

    result, pile = clearing([(0, 0, 0)], kind=Misread)
    assert (result.reached, result.attempts, len(pile.delivered)) == (True, 1, 1)
    assert pile.hardest < 25


def test_a_lost_grip_is_noticed_and_the_pick_made_again(clearing):
    class Slips(Pile):
        slipped_at = -np.inf

        def after_step(self, world):
            if self.slipped_at < 0 and self.cup.holding and world.data.site("tcp").xpos[2] > -0.07:
                self.slipped_at = world.data.time
                self.cup.release()
            if world.data.time > self.slipped_at + 0.2:  # or it would seal again before it has fallen
                super().after_step(world)

    result, pile = clearing([(0, 0, 0)], kind=Slips)
    assert (result.reached, result.attempts, result.dropped, result.placed) == (True, 2, 1, 1)
    assert len(pile.delivered) == 1


def with_hand(where):
    class Hand(Pile):
        def furnish(self, spec):
            super().furnish(spec)
            hand = spec.worldbody.add_body(name="hand", mocap=True, pos=where(0))
            hand.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.05, 0.04, 0.01), contype=0, conaffinity=0)

        def after_step(self, world):
            world.data.mocap_pos[0] = where(world.data.time)
            super().after_step(world)

    return Hand


def test_the_arm_waits_for_a_low_hand_to_stop_moving_and_leave(clearing):
    def where(time):
        return (-0.52 + 0.1 * np.sin(time), 0.1, -0.05) if time < 3.5 else (5, 5, 5)

    result, pile = clearing([(0, -0.1, 0)], kind=with_hand(where))
    assert (result.reached, result.attempts) == (True, 1)
    assert pile.first_inside > 3.5 + 0.8


def test_the_arm_never_goes_for_a_still_hand_above_the_tallest_object(clearing):
    result, pile = clearing(
        [(0, -0.1, 0)], kind=with_hand(lambda _: (-0.6, 0.1, 0.08)), pick={"patience": 1.0}
    )
    assert "pick.tallest" in result.stop_reason
    assert (result.attempts, pile.first_inside) == (0, None)


def test_a_hand_that_comes_during_the_approach_stops_the_arm_until_it_has_gone(clearing):
    class Reaches(with_hand(lambda _: (5, 5, 5))):
        came_at, lowest = np.inf, np.inf

        def after_step(self, world):
            now, tip = world.data.time, world.data.site("tcp").xpos
            if abs(tip[1] + 0.1) < 0.02 and tip[2] < 0.12:
                self.came_at = min(self.came_at, now)
            Pile.after_step(self, world)
            is_there = self.came_at <= now < self.came_at + 2.5
            world.data.mocap_pos[0] = (-0.62, 0.1 + 0.06 * np.sin(3 * now), -0.08) if is_there else (5, 5, 5)
            self.lowest = min(self.lowest, tip[2]) if is_there else self.lowest

    result, pile = clearing([(0, -0.1, 0)], kind=Reaches)
    assert (result.reached, result.attempts) == (True, 1)
    assert -0.05 < pile.lowest < 0.12  # the cube's top is at -0.1


def test_a_robot_without_force_presses_only_as_far_as_a_cup_gives(clearing, monkeypatch):
    monkeypatch.setattr(SimRobot, "read", lambda robot, read=SimRobot.read: read(robot)._replace(force=None))

    class Deepest(Pile):
        lowest = np.inf

        def after_step(self, world):
            super().after_step(world)
            self.lowest = min(self.lowest, world.data.site("tcp").xpos[2])

    monkeypatch.setattr("coarm.control.picking.FAILURES_IN_A_ROW", 1)
    result, pile = clearing([(0, 0, 0)], [replace(item(), porous=True)], kind=Deepest)
    assert (result.attempts, result.placed) == (1, 0)
    assert pile.lowest == pytest.approx(-0.1 - 0.004, abs=0.001)
    assert pile.hardest < 15


def test_objects_outside_the_area_or_out_of_reach_are_left_alone(clearing):
    result, pile = clearing(
        [(-0.2, -0.2, 0), (0.05, -0.27, 0)], pick={"centre": (-0.66, 0.0), "tote_height": 0.0}
    )
    assert (result.attempts, result.fell_short, pile.first_inside) == (0, True, None)
    assert "out of reach" in result.stop_reason


def test_an_empty_table_is_exit_1(clearing):
    result, _ = clearing([(2, 2, 0)])
    assert (result.fell_short, result.empty, result.stop_reason) == (True, True, "there is nothing to pick.")


def test_the_guard_knows_the_tote_the_pile_and_the_carried_object(tmp_path):
    (tmp_path / "cell.toml").write_text(CELL)
    cell = load_cell(tmp_path / "cell.toml")
    guards = PickGuards(cell)

    def is_clear(limiter, *point):
        return bool(limiter.gaps(joints_at(cell, np.array(point))).min() > 0)

    assert [is_clear(each, -0.52, 0, 0.04) for each in (cell.limiter, guards.travel)] == [True, False]
    assert [is_clear(each, -0.52, 0, 0.1) for each in (guards.travel, guards.loaded)] == [True, False]
    assert [is_clear(each, -0.52, 0.26, -0.08) for each in (cell.limiter, guards.travel)] == [True, False]


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((200, 20, 30), "red"),
        ((90, 10, 10), "red"),
        ((250, 150, 0), "orange"),
        ((20, 60, 200), "blue"),
        ((15, 15, 20), "black"),
        ((240, 235, 230), "white"),
    ],
)
def test_colours_have_their_everyday_names(rgb, name):
    assert colour_name(rgb) == name


@pytest.mark.parametrize(
    ("more", "flags", "cause"),
    [
        ("", ("--goal", 0, 0, 0), "pick run"),
        ("", ("--place", -0.5, 0, 0.1), "inside the pick area"),
        ("", ("--place", 2, 2, 0.1), "nothing has moved"),
        ('place = "box"', (), "unknown place"),
        ("", ("--robot", "ur://127.0.0.1", "--objects", "cubes"), "coarm emulate"),
    ],
)
def test_bad_input_moves_nothing(run, cli, tmp_path, more, flags, cause):
    (tmp_path / "cell.toml").write_text(CELL + more)
    done = cli("run", run, "--cell", "cell.toml", "--out", "move", *flags)
    assert (done.code, (tmp_path / "move").exists()) == (2, False)
    assert cause in done.err


def test_through_the_emulator_it_picks_and_places_until_a_stop(run, cli, tmp_path, monkeypatch):
    cell = tmp_path / "cell.toml"
    cell.write_text(CELL.replace("ur5e", "ur5").replace("centre = [-0.52", "tallest = 0.14\ncentre = [-0.5"))
    with emulator(cell, "--objects", "cubes", "--calibration", tmp_path / "camera") as stand_in:
        camera = f'source = "stand-in://{stand_in.host}:30200"\npose = "camera/pose.json"\n'
        camera += 'reference = "camera/reference.png"'
        cell.write_text(f"{cell.read_text()}[camera]\n{camera}")
        monkeypatch.setattr("coarm.control.picking.say", lambda _: stand_in.press("protective-stop"))
        done = cli("run", run, "--cell", cell, "--robot", stand_in.address, "--speed", 1, "--yes", "--json")
    assert (done.code, done.json["attempts"], done.json["placed"]) == (1, 1, 1)
    assert "protective stop" in done.json["stop_reason"]
