import cv2
import numpy as np
import pytest
from piles import bench_of, item, photograph, standing, trained

from coarm.vision.image_files import encode_png
from coarm.vision.intrinsics_file import intrinsics_json
from coarm.vision.poses import make_pose, transform

BASE_FROM_BENCH = make_pose((-0.7, 0.1, 0))
CELL = '[arm]\nmodel = "ur10e"\n[pick]\ncentre = [-0.7, 0.1]\nsize = [0.2, 0.2]\n'


@pytest.fixture
def run(tmp_path_factory):
    return trained(tmp_path_factory).run


def frame_flags(folder, *positions):
    frame, pose = photograph(bench_of([item() for _ in positions], standing(*positions)))
    np.save(folder / "depth.npy", frame.depth)
    (folder / "color.png").write_bytes(encode_png(frame.color))
    (folder / "lens.json").write_text(intrinsics_json(frame.intrinsics))
    np.savetxt(folder / "pose.txt", BASE_FROM_BENCH @ pose)
    return ("--depth", "depth.npy", "--intrinsics", "lens.json", "--json"), pose


def test_the_top_of_a_stack_comes_first_in_either_frame(run, cli, tmp_path):
    flags, pose = frame_flags(tmp_path, (-0.1, 0, 0), (0.05, 0.05, 0), (0.05, 0.05, 0.05))
    top = np.array([0.05, 0.05, 0.1])
    in_base = cli("pick", run, *flags, "--color", "color.png", "--pose", "pose.txt").json["picks"][0]
    np.testing.assert_allclose(in_base["position"], transform(BASE_FROM_BENCH, top), atol=0.01)
    np.testing.assert_allclose(in_base["normal"], [0, 0, 1], atol=0.05)

    in_camera = cli("pick", run, *flags, "--picture", "q.png").json["picks"][0]  # and with no colour
    x, y, z = in_camera["position"]
    np.testing.assert_allclose(transform(pose, in_camera["position"]), top, atol=0.012)
    np.testing.assert_allclose(in_camera["normal"], [0, 0, -1], atol=0.05)
    np.testing.assert_allclose(in_camera["pixel"], [615 * x / z + 319.5, 615 * y / z + 239.5], atol=0.51)
    assert cv2.imread("q.png").shape[1] > 1000
    assert cli("pick", run, *flags, "--picture", "q.png").code == 2


def test_an_empty_table_gives_no_picks(run, cli, tmp_path):
    done = cli("pick", run, *frame_flags(tmp_path, (3, 0, 0))[0], "--picture", "q.png")
    assert (done.code, done.json["picks"]) == (1, [])


def test_a_cell_keeps_picks_inside_its_area_and_to_its_cup(run, cli, tmp_path):
    flags = (*frame_flags(tmp_path, (0.16, 0, 0))[0], "--cell", "cell.toml")
    (tmp_path / "cell.toml").write_text(CELL)
    assert "--pose" in cli("pick", run, *flags).err
    assert cli("pick", run, *flags, "--pose", "pose.txt").json["picks"] == []
    (tmp_path / "cell.toml").write_text(CELL + "cup_diameter = 0.04")
    assert "cup_diameter" in cli("pick", run, *flags, "--pose", "pose.txt").err


def test_on_a_real_tote_the_best_five_lie_well_inside_the_published_masks(run, cli, shared_data):
    folder = shared_data / "vision/rgbd/imgviz_tote"
    file = folder / "data.npz"
    picks = cli(
        "pick", run, "--depth", file, "--color", file, "--intrinsics", folder / "camera_info.yaml", "--json"
    ).json["picks"]
    published = np.load(file)
    inside = [
        cv2.distanceTransform((mask == 1).astype(np.uint8), cv2.DIST_L2, 5) for mask in published["masks"]
    ]
    assert len(picks) == 5
    for pick in picks:
        u, v = pick["pixel"]
        assert pick["position"][2] == pytest.approx(published["depth"][v, u], abs=0.004)
        assert max(each[v, u] for each in inside) * pick["position"][2] / 517.6 > 0.012  # the cup's radius


@pytest.mark.parametrize("camera", [0, 1])
@pytest.mark.parametrize("name", ["background", "input"])
def test_a_real_tote_that_is_empty_or_holds_only_thin_things_gives_no_picks(
    run, cli, shared_data, name, camera
):
    """Model-labelled: a whisk, scissors, a glass and a torch, none with a face as wide as the cup."""
    folder = shared_data / "vision/rgbd/arc_tote_two_cameras"
    files = {
        "depth": f"{name}-{camera}.depth.png",
        "color": f"{name}-{camera}.color.png",
        "intrinsics": f"camera-{camera}.intrinsics.txt",
    }
    flags = [word for flag, file in files.items() for word in (f"--{flag}", folder / file)]
    done = cli("pick", run, *flags, "--depth-unit", 0.0001, "--json")
    next_tote = 70 if (name, camera) == ("input", 0) else 0  # its packets show at the left of that picture
    assert [pick for pick in done.json["picks"] if pick["pixel"][0] >= next_tote] == []
