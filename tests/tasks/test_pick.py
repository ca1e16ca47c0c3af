from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from piles import UP, bench_of, item, photograph, standing, view_of

from coarm.errors import InputError
from coarm.physics import shapes
from coarm.physics.bench import Outcome
from coarm.physics.suction import Cup
from coarm.tasks.pick.baselines import GeometricRule, at_random
from coarm.tasks.pick.oracle import oracle_pick
from coarm.tasks.pick.picks import Failures, has_changed, has_room, ranked_picks, surface_at
from coarm.tasks.pick.play import Exam, by_oracle, by_score, play
from coarm.tasks.pick.practice import Practice
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.tasks.pick.view import Zone, fit_planes, look, survey
from coarm.vision.poses import make_pose


def any_pick(view, failures=None):
    return list(ranked_picks(view, np.ones(len(view.cells)), Cup(), failures))


def test_planes_match_a_direct_fit_despite_holes():
    random = np.random.default_rng(0)
    heights = random.uniform(0, 0.01, (30, 30)).astype(np.float32)
    heights[random.random(heights.shape) < 0.2] = np.nan
    cells = random.integers(4, 26, (10, 2))
    for (row, column), plane in zip(cells, fit_planes(heights, cells, 0.012), strict=True):
        window = heights[row - 4 : row + 5, column - 4 : column + 5]
        offsets = np.argwhere(np.isfinite(window)) - 4
        design = np.column_stack([np.ones(len(offsets)), 0.002 * offsets])
        np.testing.assert_allclose(
            plane[:3], np.linalg.lstsq(design, window[np.isfinite(window)])[0], atol=1e-5
        )


def test_the_normal_of_a_slope_is_found_within_the_rims_give():
    view = view_of(bench_of([item(shapes.wedge, (0.08, 0.06, 0.06))], standing((0, 0, 0))))
    position, normal = surface_at(view.heightmap, np.array(view.heightmap.heights.shape) // 2, 0.012)
    assert position[2] == pytest.approx(0.06 - 0.4 * (0.04 + position[0]), abs=5e-4)
    assert np.degrees(np.arccos(normal @ [0.4, 0, 1] / np.hypot(0.4, 1))) < 2


def test_only_objects_inside_the_area_offer_cells():
    bench = bench_of([item(), item()], standing((0, 0, 0), (0.15, 0, 0)))
    view = view_of(bench, size=(0.2, 0.2))
    assert len(view.cells) > 100
    assert np.abs(view.heightmap.positions(*view.cells.T) - [0, 0, 0.05]).max() < 0.025


@pytest.mark.parametrize(
    "error", [make_pose(), make_pose((0.003, 0, 0.009), (0.03, 0, 0))], ids=["true", "off"]
)
def test_an_empty_tote_offers_nothing_even_to_a_camera_out_of_true(error):
    frame, pose = photograph(bench_of([item()], standing((2, 0, 0)), tote_height=0.1))
    assert not len(survey(*look(frame, error @ pose, Zone(tote_height=0.1)), 0.012).cells)


@pytest.mark.parametrize("seed", range(3))
def test_room_for_the_tool_agrees_with_mujoco(seed):
    scene = Scene(SceneSettings(zone=Zone(size=(0.25, 0.25), tote_height=0.1)), np.random.default_rng(seed))
    view, bench, verdicts = scene.view(), scene.bench, []
    for cell in view.cells[::8]:
        position, normal = surface_at(view.heightmap, cell, 0.012)
        if (touch := bench.touch(position, normal)).seals:
            free = not bench.obstructed(position, normal, touch.body)
            verdicts.append((has_room(view.heightmap, position, normal, bench.cup), free))
    claimed, free = np.array(verdicts).T
    assert (claimed == free).mean() > 0.85
    assert free[claimed].mean() > 0.95


def test_a_wall_beside_a_low_object_leaves_no_room_for_an_upright_tool():
    beside, clear = (
        view_of(bench_of([item()], standing((x, 0, 0)), 0.12), tote_height=0.12) for x in (0.198, 0.1)
    )
    assert all(pick.normal[0] < -0.25 for pick in any_pick(beside))  # only a tool that leans away fits
    assert any_pick(clear)


def test_a_failed_pick_is_not_repeated_until_the_pile_changes():
    bench = bench_of([item(), item(), item()], standing((0, 0, 0), (0.055, 0, 0), (-0.15, 0, 0)))
    view, failures = view_of(bench), Failures()
    nearness = 1 / (1e-3 + np.linalg.norm(view.heightmap.positions(*view.cells.T) - [0, 0, 0.05], axis=1))
    failed = next(ranked_picks(view, nearness, Cup()))
    failures.add(view, failed, sealed=False)

    def nearest(seed):
        return min(
            np.linalg.norm(p.position - failed.position) for p in any_pick(view_of(bench, seed), failures)
        )

    assert nearest(seed=1) > 0.025
    assert bench.attempt(np.array([0.055, 0, 0.05]), UP).lifted
    assert failures.weights(view_of(bench)).min() == 1


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_a_change(seed):
    scene = Scene(SceneSettings(zone=Zone(tote_height=0.1)), np.random.default_rng(seed))
    assert not has_changed(scene.view().heightmap.heights, scene.view().heightmap.heights)


def test_the_oracle_takes_the_top_first_and_leaves_what_cannot_be_picked():
    thin = item(sides=(0.08, 0.02, 0.02))
    bench = bench_of([item(), item(), thin], standing((0, 0, 0), (0, 0, 0.05), (0.1, 0, 0)))
    heights = []
    while pick := oracle_pick(bench):
        assert bench.attempt(*pick).lifted
        heights.append(pick[0][2])
    assert heights == pytest.approx([0.1, 0.05], abs=0.001)


def test_a_scene_ends_after_three_failures_in_a_row():
    lifts = [False, False, True, False, False, False, True]
    assert len(list(play(None, lambda _: (Outcome(lift, lift, False, 0) for lift in lifts)))) == 6


def test_easy_picks_alone_do_not_count():
    exam = Exam(SceneSettings("cubes", "stacked"), 0)
    rates = exam.take(lambda scene: [next(by_oracle(scene))], 3)
    assert (rates.success_rate, rates.cleared_rate, rates.counted_success_rate) == (1, 0.1, 0.1)
    assert exam.take(lambda _: [], 3).attempts == 0


def test_the_baselines_rank_as_they_should():
    exam = Exam(SceneSettings("cubes"), 0)
    random, rule = exam.take(at_random(0), 20), exam.take(by_score(GeometricRule()), 20)
    assert random.success_rate < 0.6 < 0.9 < rule.counted_success_rate


def test_practice_returns_to_its_place():
    def step(practice):
        view = practice.view()
        return practice.attempt(practice.best(1.0 + np.arange(len(view.cells)) % 7))

    first, second = (Practice(replace(SceneSettings(), count=4), 0) for _ in range(2))
    for _ in range(9):
        step(first)
    second.go_to(first.place)
    assert [step(first) for _ in range(4)] == [step(second) for _ in range(4)]


@pytest.mark.filterwarnings("ignore:.*unconventional shape")
def test_the_environment_passes_gymnasiums_checks():
    check_env(gymnasium.make("coarm/Pick-v0", objects="cubes").unwrapped, skip_render_check=True)


def test_the_environment_pays_for_a_lift_and_ends_on_failures():
    env = gymnasium.make("coarm/Pick-v0", objects="cubes", scene="stacked")
    heights = env.reset(seed=0)[0]["heights"]
    top = np.argwhere(heights > 0.14)
    middle = top[np.linalg.norm(top - top[0], axis=1) < 40].mean(axis=0).round().astype(int)
    _, reward, ended, _, info = env.step(middle)
    assert (reward, ended, info["objects_left"]) == (1, False, 9)
    assert [env.step(np.array([0, 0]))[1:3] for _ in range(3)] == [(0, False), (0, False), (0, True)]
    with pytest.raises(InputError, match="row"):
        env.unwrapped.step(np.array([0, 999]))
    with pytest.raises(InputError, match="cubes"):
        gymnasium.make("coarm/Pick-v0", objects="cube")
