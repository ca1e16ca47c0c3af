import re

import numpy as np
import pytest
from PIL import Image

from coarm.vision.boards import Board
from coarm.vision.image_files import read_color


def page(path):
    return read_color(path), Image.open(path).info["dpi"][0] / 0.0254


@pytest.mark.parametrize(("kind", "counts"), [("chessboard", (9, 6)), ("charuco", (5, 7))])
def test_a_board_is_at_true_size_with_a_margin(cli, tmp_path, kind, counts):
    assert cli("board", kind, "--board", "{}x{}".format(*counts), "--out", "page.png").code == 0
    color, dots_per_metre = page(tmp_path / "page.png")
    corners = Board(*counts, 0.025).as_pictured(color[::2, ::2]).find(color[::2, ::2])
    on_paper = 2 * (corners.pixels - corners.pixels[0]) / dots_per_metre
    np.testing.assert_allclose(on_paper, corners.points[:, :2], atol=1e-4)
    edge = round(0.005 * dots_per_metre)
    assert (color < 255).sum() == (color[edge:-edge, edge:-edge] < 255).sum()


def test_a_marker_is_at_true_size_and_can_be_found(cli, tmp_path):
    assert (
        cli(
            "board", "marker", "--id", 7, "--marker-size", 0.08, "--dictionary", "5x5_50", "--out", "m.png"
        ).code
        == 0
    )
    (marker,) = cli("markers", "m.png", "--json").json["markers"]
    assert (marker["id"], marker["dictionary"]) == (7, "DICT_5X5_50")
    assert np.ptp(marker["corners"], axis=0) / page(tmp_path / "m.png")[1] == pytest.approx(
        [0.08, 0.08], abs=1e-4
    )


def test_the_pdf_is_an_a4_page(cli, tmp_path):
    assert cli("board", "--json").json["out"] == "chessboard.pdf"
    box = re.search(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", (tmp_path / "chessboard.pdf").read_bytes())
    assert [float(side) / 72 * 25.4 for side in box.groups()] == pytest.approx([297, 210], abs=0.01)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--square", 0.03), "--paper a3"),
        (("marker", "--id", 2000), "0 to 1023"),
        (("--out", "b.jpg"), ".pdf"),
    ],
)
def test_what_cannot_be_printed(cli, tmp_path, flags, cause):
    result = cli("board", *flags)
    assert result.code == 2
    assert cause in result.err
    assert not list(tmp_path.iterdir())
