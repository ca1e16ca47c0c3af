"""tests/released_pick is a run that coarm 0.1 stored, without its checkpoint. picks.json is 0.1's answer."""

import json
from pathlib import Path

import numpy as np
from piles import bench_of, item, photograph, standing

import coarm
from coarm.physics import shapes
from coarm.vision.image_files import encode_png
from coarm.vision.intrinsics_file import intrinsics_json

RUN = Path(__file__).parents[1] / "released_pick"


def picks_in_a_fixed_frame(folder):
    items = [item(shapes.wedge, (0.08, 0.06, 0.06)), item(shapes.ball, (0.07,) * 3), item(shapes.can), item()]
    frame, _ = photograph(bench_of(items, standing((-0.1, 0, 0), (0, 0.1, 0), (0.1, 0, 0), (0, -0.1, 0))))
    np.save(folder / "depth.npy", frame.depth)
    (folder / "color.png").write_bytes(encode_png(frame.color))
    (folder / "lens.json").write_text(intrinsics_json(frame.intrinsics))
    picks = coarm.pick(
        RUN, depth=folder / "depth.npy", color=folder / "color.png", intrinsics=folder / "lens.json"
    )
    return [
        np.r_[each.pixel, each.position, each.normal, each.score].round(5).tolist() for each in picks.picks
    ]


def test_a_released_run_gives_the_same_picks(tmp_path):
    np.testing.assert_allclose(
        picks_in_a_fixed_frame(tmp_path), json.loads((RUN / "picks.json").read_text()), atol=2e-4
    )
