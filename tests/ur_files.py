"""UR's own description files, read with nothing from coarm."""

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

CALIBRATIONS = {
    "calibration/ur3e_cambel.yaml": "ur3e",
    "calibration_no_licence/ur3e_river.yaml": "ur3e",
    "calibration_no_licence/ur5e_pablotrelis.yaml": "ur5e",
    "calibration_no_licence/ur10e_sfp.yaml": "ur10e",
}


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!degrees", lambda loader, node: float(loader.construct_scalar(node)))


def read(path):
    return yaml.load(path.read_text(), Loader)


def flange_poses(path, joints):
    chain, poses = read(path)["kinematics"], np.eye(4)
    for index, name in enumerate(["shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3"]):
        x, y, z, *angles = (float(chain[name][key]) for key in ("x", "y", "z", "roll", "pitch", "yaw"))
        link = np.tile(np.eye(4), (len(joints), 1, 1))
        turn = Rotation.from_rotvec(joints[:, [index]] * [0, 0, 1])
        link[:, :3, :3], link[:, :3, 3] = (Rotation.from_euler("xyz", angles) * turn).as_matrix(), (x, y, z)
        poses = poses @ link
    return poses
