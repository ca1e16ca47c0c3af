import numpy as np
import pytest

from coarm.cell.loading import default_cell
from coarm.physics.arms import Arms, Mismatch
from coarm.physics.model import TIMESTEP


def test_a_ramp_is_followed_a_delay_and_a_time_constant_late():
    cell, times = default_cell(), np.arange(1, 501) * TIMESTEP
    mismatch = Mismatch(np.array([0.02, 0.08]), np.array([0.01, 0.05]), np.ones((2, 6)), np.zeros(2))
    arms = Arms(cell, np.tile(cell.home, (2, 1)), mismatch)
    targets = np.tile(cell.home + 0.1 * times[:, None], (2, 1, 1))
    joints = np.concatenate([arms.follow(part).joints for part in np.split(targets, 20, axis=1)], axis=1)
    late = (targets - joints)[:, -1] / 0.1
    assert late == pytest.approx(np.tile([[0.03], [0.13]], 6), abs=0.003)


def test_only_mass_that_the_controller_does_not_know_makes_the_arm_sag():
    cell = default_cell().changed(tool={"mass": 5})
    mismatch = Mismatch(np.zeros(2), np.full(2, 0.03), np.ones((2, 6)), np.array([0, 0.5]))
    start = np.tile(cell.home, (2, 1))
    sag = (Arms(cell, start, mismatch).follow(np.tile(cell.home, (2, 300, 1))).joints[:, -1] - cell.home)[
        :, 1
    ]
    assert abs(sag[0]) < 1e-8
    # 0.5 kg, 0.69 m out, on a shoulder that gives 330 N m at 3 mrad.
    assert sag[1] == pytest.approx(0.5 * 9.81 * 0.6914 / 110_000, rel=0.02)


def test_motors_cannot_hold_more_than_their_torque():
    cell = default_cell("ur3e").changed(tool={"mass": 30})
    motion = Arms(cell, cell.home[None], Mismatch.exact(0.02, 0.02)).follow(np.tile(cell.home, (1, 500, 1)))
    assert not motion.touching[0, 0]
    assert motion.touching.any()


def test_mismatch_fills_the_ranges_of_the_exam():
    drawn = Mismatch.draw(np.random.default_rng(0), 5000)
    for values, span in zip(drawn, [(0.02, 0.08), (0.01, 0.05), (0.9, 1.1), (0, 0.5)], strict=True):
        assert (values.min(), values.max()) == pytest.approx(span, abs=1e-3)
