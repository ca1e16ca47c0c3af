import colorsys
from dataclasses import replace

import numpy as np
import pytest
from piles import UP, bench_of, item, photograph, standing

from coarm.physics.suction import Cup
from coarm.tasks.pick.bench_cell import BenchCell
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.gaps import with_gap
from coarm.tasks.pick.picks import ranked_picks, surface_at
from coarm.tasks.pick.real import free_spots
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.tasks.pick.view import Zone, look

TOP = np.array([0, 0, 0.05])


def test_a_porous_cube_gives_no_seal_and_looks_like_any_other():
    sound, porous = (
        bench_of([replace(item(), porous=leaks)], standing((0, 0, 0))) for leaks in (False, True)
    )
    np.testing.assert_array_equal(photograph(sound)[0].depth, photograph(porous)[0].depth)
    assert (sound.attempt(TOP, UP).lifted, porous.attempt(TOP, UP).sealed) == (True, False)


def test_only_porous_things_have_their_hue():
    truth = with_gap(SceneSettings(), "porous", 3)
    items = Scene(truth, np.random.default_rng(0)).bench.items
    apart = [
        abs((colorsys.rgb_to_hsv(*each.colour)[0] - truth.flaws.porous_hue + 0.5) % 1 - 0.5) for each in items
    ]
    assert [each < 0.05 for each in apart] == [each.porous for each in items]
    assert sum(each.porous for each in items) == 4


def test_gloss_spoils_the_normal_and_a_wider_fit_mends_it():
    bench, errors = bench_of([replace(item(), gloss=0.0015)], standing((0, 0, 0))), []
    for seed in range(8):
        heightmap = look(*photograph(bench, seed), Zone())[0]
        errors.append([surface_at(heightmap, (124, 124), 0.012, wider=wider)[1][2] for wider in (0, 0.014)])
    narrow, wide = np.degrees(np.arccos(errors)).mean(axis=0)
    assert wide < 3 < 4 < narrow


def test_an_eye_with_the_true_shift_sees_things_where_they_are():
    truth = replace(with_gap(SceneSettings(), "camera", 0), count=1, layout="stacked")
    scene = Scene(truth, np.random.default_rng(0))

    def error(eye):
        view = scene.view(eye=eye)
        return np.linalg.norm(
            (view.heightmap.positions(*view.cells.T).mean(axis=0) - scene.bench.data.xipos[1])[:2]
        )

    assert error(Eye()) == pytest.approx(0.016, abs=0.005)
    assert error(Eye(shift=truth.camera_shift)) < 0.005


def test_a_touch_tells_of_the_seal_and_of_a_burden_and_moves_nothing():
    bench = bench_of(
        [item(sides=(0.08, 0.08, 0.05)), item(sides=(0.03, 0.03, 0.03))],
        standing((0, 0, 0), (0.025, 0, 0.05)),
    )
    before = bench.data.qpos.copy()
    spots = np.array([(-0.015, 0, 0.05), (0.025, 0, 0.08), (-0.035, 0, 0.05)])
    touches = bench.try_seals([(spot, UP) for spot in spots])
    assert [(each.sealed, each.collided) for each in touches] == [(True, True), (True, False), (False, True)]
    np.testing.assert_array_equal(bench.data.qpos, before)


def test_objects_go_back_to_free_places_inside_the_area():
    bench = bench_of([item(), item()], standing((0, 0, 0), (0.06, 0.03, 0)))
    spots = np.array(free_spots(look(*photograph(bench), Zone())[0], Zone(), 0.08, np.random.default_rng(0)))
    assert np.abs(spots[:, :2]).max() <= 0.224 - 0.08
    assert np.abs(spots[:, None, :2] - bench.data.xipos[1:3, :2]).max(axis=-1).min() > 0.025 + 0.06
    assert np.ptp(spots[:, :2], axis=0).min() > 0.1


def test_the_bench_cell_tells_only_what_a_gripper_can_and_never_runs_out():
    cell, told = (
        BenchCell(SceneSettings("cubes", "stacked", count=2), Cup(), 0.08, np.random.default_rng(0)),
        [],
    )
    for _ in range(4):
        view = cell.look(Eye())
        middle = 1 / (1e-3 + np.abs(view.cells[:, None] - view.cells).sum(axis=-1).clip(0, 30).mean(axis=1))
        cell.attempt(view, ranked_picks(view, middle, Cup()), lambda _, attempt: told.append(attempt))
    np.testing.assert_array_equal(told, [[1, 1, np.nan, np.nan]] * 4)
