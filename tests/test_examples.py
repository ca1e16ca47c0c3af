import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from piles import bench_of, item, photograph, standing, trained

import coarm
from coarm.vision.image_files import encode_png
from coarm.vision.intrinsics_file import intrinsics_json
from coarm.vision.poses import transform

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    """Runs one in an empty folder, and gives its variables and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__"), capsys.readouterr().out

    return run


def test_each_is_short_and_tested_here():
    for file in EXAMPLES.glob("*.py"):
        assert len(file.read_text().splitlines()) < 40
        assert f'example("{file.name}"' in Path(__file__).read_text()


def test_the_reward_term_slows_the_base(example):
    result = example("reward_term.py")[0]["trained"]
    coarm.eval(result.run, episodes=20, trace="trace.csv")
    base = np.loadtxt("trace.csv", delimiter=",", skiprows=1, usecols=8).reshape(20, -1)
    assert result.success_rate > 0.9
    assert np.abs(np.diff(base)).max() / 0.002 < 0.7  # without the term it uses the limit, 1 rad/s


def test_stable_baselines_learns(example):
    pytest.importorskip("stable_baselines3")
    before, after = map(float, re.findall(r": (-?\d+)", example("sb3_reach.py", 5000)[1]))
    assert after > 0.7 * before


def test_the_own_rule_learns_the_own_environment(example):
    assert float(re.search(r"mean return (\S+)", example("mixing_rule.py")[1])[1]) > -6


def test_the_camera_loop_finds_the_cube_in_each_frame(example, tmp_path, tmp_path_factory):
    expected = []
    for number, place in enumerate([(0.1, 0.05, 0.0), (-0.12, 0.0, 0.0)]):
        bench = bench_of([item()], standing(place))
        frame, pose = photograph(bench)
        (tmp_path / f"color-{number}.png").write_bytes(encode_png(frame.color))
        counts = np.nan_to_num(frame.depth * 10_000).round().astype(np.uint16)
        (tmp_path / f"depth-{number}.png").write_bytes(encode_png(counts))
        expected.append(transform(np.linalg.inv(pose), (*place[:2], 0.05)))
    (tmp_path / "camera.json").write_text(intrinsics_json(frame.intrinsics, depth_unit=0.0001))
    said = example("camera_loop.py", trained(tmp_path_factory).run, tmp_path, 2)[1]
    found = [np.array(text.split(), float) for text in re.findall(r"position \[(.*?)\]", said)]
    assert np.abs(np.subtract(found, expected)).max() < 0.013
