import numpy as np
import pytest

from coarm import InputError
from coarm.arm.calibration import read_calibration


def test_a_flipped_elbow_is_refused(shared_data):
    with pytest.raises(InputError, match=r"BAD_ur5e.*78\d mm.*fits no UR model"):
        read_calibration(shared_data / "ur/calibration_no_licence/BAD_ur5e_elbow_flipped.yaml", "ur5e")


def test_another_models_file_is_refused_with_the_model_that_fits(shared_data):
    with pytest.raises(InputError, match=r'arm\.model = "ur10e"'):
        read_calibration(shared_data / "ur/calibration_no_licence/ur10e_sfp.yaml", "ur10")


def test_an_exponent_without_a_point_is_a_number(shared_data, tmp_path):
    text = (shared_data / "ur/ur5e/default_kinematics.yaml").read_text()
    (tmp_path / "own.yaml").write_text(text.replace("x: 0\n", "x: 1e-05\n", 1))
    assert read_calibration(tmp_path / "own.yaml", "ur5e")[0, :3, 3] == pytest.approx([1e-5, 0, 0.1625])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "section"),
        ("kinematics: {}", "kinematics.shoulder is missing"),
        ("kinematics: {shoulder: {x: .nan}}", "kinematics.shoulder.x"),
        ("kinematics: [", "not valid YAML"),
        ("kinematics: !!python/object/apply:os.getcwd []", "not valid YAML"),
        pytest.param("[" * 5000, "nest(ed too deeply|ing depth)", id="deep"),
        pytest.param("#" * 1_000_001, "over the limit", id="large"),
    ],
)
def test_a_damaged_file_names_its_fault(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_calibration(tmp_path / "own.yaml", "ur5e")


def test_calibration_moves_the_flange_by_millimetres(shared_data):
    own = read_calibration(shared_data / "ur/calibration_no_licence/ur10e_sfp.yaml", "ur10e")
    nominal = read_calibration(shared_data / "ur/ur10e/default_kinematics.yaml", "ur10e")
    assert 1e-4 < np.abs(own - nominal).max() < 1e-2
