"""The cell as a MuJoCo model: the same joints and capsules as the limiter's, with masses and motors."""

import mujoco
import numpy as np

from coarm.arm.models import JOINT_NAMES
from coarm.arm.shapes import BASE, SELF_PAIRS, Capsule
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell

TIMESTEP = 0.002
SERVO_STEPS = round(DECISION_PERIOD / TIMESTEP)  # in one decision
# A motor gives its full torque at this error in radians. UR publishes no gains: this is coarm's guess.
_FULL_TORQUE_ERROR = 0.003
# So is the inertia of rotor and gear, in kg m^2 for each N m of torque.
_ARMATURE_PER_TORQUE = 0.004

# The arm's parts touch each other only in the listed pairs. They touch anything else that has MuJoCo's
# default contype, so objects added to the spec need no special settings.
_ARM_CONTYPE, _ARM_CONAFFINITY = 0, 1


def cell_spec(cell: Cell) -> mujoco.MjSpec:
    """A spec to compile, or to add to first. The arm's joints and motors come first, shoulder pan first.

    Bodies are named after their joints, and "tool" has the tool's mass and the site "tcp". The first
    sensors are "contacts", which counts those of the arm and tool, "tool_position" and "tool_axis".
    """
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(
        name="table",
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=(0, 0, 1),
        pos=(0, 0, cell.table.height),
        rgba=(0.55, 0.5, 0.45, 1),
    )
    for index, box in enumerate(cell.obstacles):
        low, high = np.array(box.min), np.array(box.max)
        half_size = np.maximum((high - low) / 2, 1e-4)
        spec.worldbody.add_geom(
            name=f"obstacle_{index}", type=mujoco.mjtGeom.mjGEOM_BOX, size=half_size, pos=(low + high) / 2
        )
    _add_arm(spec, cell)
    return spec


def servo_gains(cell: Cell, lag: np.ndarray | float) -> np.ndarray:
    """The motors' `biasprm[:3]` that make each joint follow its target with this time constant."""
    stiffness = np.array(cell.model.torque) / _FULL_TORQUE_ERROR
    damping = np.asarray(lag)[..., None] * stiffness
    return np.stack(np.broadcast_arrays(0.0, -stiffness, -damping), axis=-1)


def _add_arm(spec: mujoco.MjSpec, cell: Cell) -> None:
    bodies = {BASE: spec.worldbody.add_body(name="base")}
    gains = servo_gains(cell, lag=0.03)
    for link, (name, origin) in enumerate(zip(JOINT_NAMES, cell.kinematics.origins, strict=True)):
        quaternion = np.empty(4)
        mujoco.mju_mat2Quat(quaternion, origin[:3, :3].flatten())
        bodies[link] = bodies[link - 1].add_body(name=name, pos=origin[:3, 3], quat=quaternion, gravcomp=1)
        torque = cell.model.torque[link]
        # Holding the arm up is the motors' work too, so it counts towards their limit.
        bodies[link].add_joint(
            name=name,
            axis=(0, 0, 1),
            armature=_ARMATURE_PER_TORQUE * torque,
            actfrcrange=(-torque, torque),
            actgravcomp=True,
        )
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.set_to_position(kp=-gains[link, 1], kv=-gains[link, 2])
        _set_inertia(bodies[link], cell.model.link_masses[link], *_mass_cylinder(cell, link))

    tool = bodies[5].add_body(name="tool", gravcomp=1)
    _set_inertia(tool, max(cell.tool.mass, 1e-3), np.zeros(3), np.array(cell.tool.tcp), cell.tool.radius)
    tool.add_site(name="tcp", pos=cell.tool.tcp)

    names = [capsule.name for capsule in cell.capsules]
    for capsule in cell.capsules:
        _add_capsule(tool if capsule.link == 5 else bodies[capsule.link], capsule)
    for first, second in SELF_PAIRS:
        if second in names:
            spec.add_pair(geomname1=first, geomname2=second)
    spec.add_sensor(
        name="contacts",
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_XBODY,
        objname="base",
        intprm=(1 << int(mujoco.mjtConDataField.mjCONDATA_FOUND), 0, 1),
    )
    for name, kind in (("tool_position", "mjSENS_FRAMEPOS"), ("tool_axis", "mjSENS_FRAMEZAXIS")):
        spec.add_sensor(
            name=name, type=getattr(mujoco.mjtSensor, kind), objtype=mujoco.mjtObj.mjOBJ_SITE, objname="tcp"
        )


def _add_capsule(body: mujoco.MjsBody, capsule: Capsule) -> None:
    body.add_geom(
        name=capsule.name,
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        fromto=(*capsule.start, *capsule.end),
        size=(capsule.radius, 0, 0),
        contype=_ARM_CONTYPE,
        conaffinity=_ARM_CONAFFINITY,
        rgba=(0.7, 0.75, 0.8, 1),
    )


def _mass_cylinder(cell: Cell, link: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The long links weigh as their tubes, and the others as stubs at their joints."""
    for capsule in cell.capsules:
        if capsule.link == link and capsule.name in ("upper_arm", "forearm"):
            return np.array(capsule.start), np.array(capsule.end), capsule.radius
    radius = cell.model.radii.shoulder if link == 0 else cell.model.radii.wrist
    return np.array([0, 0, -radius]), np.zeros(3), radius


def _set_inertia(
    body: mujoco.MjsBody, mass: float, start: np.ndarray, end: np.ndarray, radius: float
) -> None:
    quaternion = np.empty(4)
    mujoco.mju_quatZ2Vec(quaternion, np.asarray(end - start, float))
    across = mass * (3 * radius**2 + np.sum((end - start) ** 2)) / 12
    body.explicitinertial = True
    body.mass, body.ipos, body.iquat = mass, (start + end) / 2, quaternion
    body.inertia = (across, across, mass * radius**2 / 2)
