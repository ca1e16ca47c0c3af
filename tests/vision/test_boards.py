import cv2
import numpy as np
import pytest
from camera_scenes import WIDE, facing_camera, photo

from coarm.errors import InputError
from coarm.physics.camera_scene import board_sheet
from coarm.vision.boards import Board
from coarm.vision.poses import transform


@pytest.mark.parametrize("turn", [0.1, 1.7, 3.1, -1.5])
@pytest.mark.parametrize("board", [Board(9, 6, 0.025), Board(6, 7, 0.025), Board(7, 6, 0.03, 0.022)], ids=str)
def test_corners_keep_their_numbers_however_the_board_is_turned(board, turn):
    pose = facing_camera((0.02, -0.01, 0.5), (0.25, 0.1, turn))
    color = photo([board_sheet(board, pose)], rng=np.random.default_rng(0)).color
    corners = Board(board.columns, board.rows, board.square).as_pictured(color).find(color)
    middle = (np.array([*board.inner_corners, 1]) - 1) * board.square / 2
    expected = WIDE.project(transform(pose, (corners.points - middle) * (1, -1, 1)))
    assert len(corners.points) == np.prod(board.inner_corners)
    assert np.abs(corners.pixels - expected).max() < 0.4


def test_a_charuco_board_from_before_opencv_4_6():
    old = cv2.aruco.CharucoBoard((8, 6), 0.03, 0.02, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
    old.setLegacyPattern(True)
    color = cv2.cvtColor(old.generateImage((880, 680), marginSize=40), cv2.COLOR_GRAY2RGB)
    corners = Board(8, 6, 0.03).as_pictured(color).find(color)
    assert len(corners.points) == 35
    np.testing.assert_allclose(corners.pixels, 139.5 + corners.points[:, :2] / 0.03 * 100, atol=0.6)


@pytest.mark.parametrize("counts", ["9x6", " 9 X 6", "9*6", "9\u00d76", "9,6"])
def test_the_ways_that_people_type_a_size(counts):
    assert Board.parse(counts, 0.025) == Board(9, 6, 0.025)


@pytest.mark.parametrize(
    ("typed", "cause"), [(("9", 0.025), "9x6"), (("9x6", 25), "metres"), (("9x1", 0.02), "side")]
)
def test_boards_that_cannot_be(typed, cause):
    with pytest.raises(InputError, match=cause):
        Board.parse(*typed)
