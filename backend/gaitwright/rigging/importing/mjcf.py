"""Read MJCF into links. MuJoCo resolves its defaults, angles, frames and masses."""

from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.rigging.importing.inertias import is_possible
from gaitwright.rigging.importing.links import Hinge, Link, Pose, Repairs, Shape
from gaitwright.rigging.importing.mesh_files import MeshFiles, joined
from gaitwright.rigging.importing.mjcf_cleaning import cleaned_spec, refusal
from gaitwright.rigging.meshes import FIRST_HIDDEN_GROUP, geom_colour, geom_shape
from gaitwright.rigging.model import check_numbers

# MuJoCo refuses a moving body with no mass, so it is given this, which then counts as none.
_NO_MASS = 1e-9
_Joint = mujoco.mjtJoint


def read_mjcf(document: Element, meshes: MeshFiles, repairs: Repairs) -> Link:
    followers = {each.get("joint1") for each in document.iterfind("equality/joint")}
    spec, files = cleaned_spec(document, repairs)
    lost = _load_meshes(spec, files, meshes)
    impossible = _make_compilable(spec)
    # MuJoCo makes hulls, slowly, only of meshes that collide.
    colliding = [geom for geom in spec.geoms if geom.contype or geom.conaffinity]
    for geom in colliding:
        geom.contype = geom.conaffinity = 0
    try:
        model = spec.compile()
        check_numbers(model)
    except ValueError as error:
        raise refusal(error) from error

    solid = {geom.id for geom in colliding}
    links = [Link("world")]
    for body in range(1, model.nbody):
        link = _link(model, body, solid)
        pose = Pose(model.body_pos[body].copy(), model.body_quat[body].copy())
        parent = links[model.body_parentid[body]]
        # The joints of a body at the top place it in the world, as a free joint does.
        hinges = _hinges(model, body, repairs) if model.body_parentid[body] else []
        if not model.body_parentid[body] and model.body_jntnum[body] > 1:
            repairs.add("Replaced the joints that carry {} with a free joint.", link.name or "it")
        if len(hinges) > 1:
            repairs.add("Gave each joint of {} a body of its own.", link.name or "a body")
        for hinge, zero in hinges:
            carrier = link if hinge is hinges[-1][0] else Link(hinge.name and f"{hinge.name}_link")
            # A joint's `ref` is its angle as drawn. Turning it back keeps what its angles mean.
            carrier.hinge, carrier.pose = hinge, pose @ Pose.about(hinge.anchor, -zero * hinge.axis)
            hinge.follows = zero if hinge.name in followers else None
            parent.children.append(carrier)
            parent, pose = carrier, Pose()
        if not hinges:
            link.pose = pose
            parent.children.append(link)
        links.append(link)
    for body, mass, moments in impossible:
        links[body.id].mass, links[body.id].inertia = mass, np.diag(moments)
    for body, reference in lost:
        links[body.id].lost_meshes.append(reference)
    return links[0]


def _load_meshes(
    spec: mujoco.MjSpec, files: dict[str, str], meshes: MeshFiles
) -> list[tuple[mujoco.MjsBody, str]]:
    """Fill in the meshes, and drop the geoms of those that are lost."""
    from_geoms = spec.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    lost = []
    for name, reference in files.items():
        mesh = spec.mesh(name)
        users = [geom for geom in spec.geoms if geom.meshname == name]
        on_robot = [geom for geom in users if geom.parent.name != "world"]
        weighed = [
            geom.parent.name or "a body"
            for geom in on_robot
            if (from_geoms or not geom.parent.explicitinertial)
            and (geom.density if np.isnan(geom.mass) else geom.mass)
        ]
        shapes = meshes.shapes(reference, len(on_robot)) if on_robot else []
        if shapes and len((whole := joined(shapes)).vertices) > 3:
            mesh.uservert, mesh.userface = whole.vertices.ravel(), whole.faces.ravel()
            if not weighed:  # then it may be flat or open
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            continue
        if weighed:
            raise RigError(
                f"The mass of {weighed[0]} comes from the mesh {reference}, which is missing or "
                "damaged. Put a whole copy in the robot's own folder."
            )
        lost += [(geom.parent, reference) for geom in on_robot]
        for each in (*users, mesh):
            spec.delete(each)
    return lost


def _make_compilable(spec: mujoco.MjSpec) -> list[tuple[mujoco.MjsBody, float, Array]]:
    """Set aside impossible masses and moments, to be repaired as those of any format are."""
    settings = spec.compiler
    settings.autolimits, settings.fusestatic, settings.discardvisual = True, False, False
    settings.alignfree = False
    settings.boundmass = max(settings.boundmass, _NO_MASS)
    settings.boundinertia = max(settings.boundinertia, _NO_MASS**1.5)
    for joint in spec.joints:
        joint.align = False
        if not joint.range[0] < joint.range[1]:
            joint.limited, joint.range = mujoco.mjtLimited.mjLIMITED_FALSE, [0, 0]
    for motor in spec.actuators:
        motor.inheritrange = 0
        motor.ctrllimited = motor.forcelimited = mujoco.mjtLimited.mjLIMITED_FALSE

    impossible = []
    for body in spec.bodies[1:]:
        if not body.explicitinertial:
            continue
        moments = np.array(body.inertia)
        if np.isfinite(body.fullinertia).all():
            moments = np.linalg.eigvalsh(body.fullinertia[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]])
        if not (body.mass >= 0 and moments.min() > 0 and is_possible(moments, slack=0)):
            impossible.append((body, body.mass, moments))
            body.mass, body.inertia = max(0.0, body.mass), [_NO_MASS] * 3
            body.fullinertia[0] = np.nan
    return impossible


def _link(model: mujoco.MjModel, body: int, solid: set[int]) -> Link:
    link = Link(model.body(body).name)
    if model.body_mass[body] > 10 * _NO_MASS:
        axes = quaternions.to_matrix(model.body_iquat[body])
        link.mass, link.centre = float(model.body_mass[body]), model.body_ipos[body].copy()
        link.inertia = axes * model.body_inertia[body] @ axes.T
    shown = []
    for geom in np.flatnonzero(model.geom_bodyid == body).tolist():
        rgba = geom_colour(model, geom)
        shape = Shape(*geom_shape(model, geom), (*rgba[:3].round(3).tolist(), 1.0))
        if geom in solid:
            link.solids.append(shape)
        if model.geom_group[geom] < FIRST_HIDDEN_GROUP and rgba[3] > 0:
            place = (*model.geom_pos[geom], *model.geom_quat[geom], *model.geom_size[geom])
            shown.append((geom in solid, (model.geom_dataid[geom], *place), shape))
    # Converters write each mesh twice, and put crude colliding shapes beside it.
    for_show = [each for each in shown if not each[0]]
    link.looks = list({place: shape for _, place, shape in for_show or shown}.values())
    return link


def _hinges(model: mujoco.MjModel, body: int, repairs: Repairs) -> list[tuple[Hinge, float]]:
    """With the angle of each as the body is drawn."""
    hinges = []
    for joint in np.flatnonzero(model.jnt_bodyid == body).tolist():
        name, dof = model.joint(joint).name, model.jnt_dofadr[joint]
        label = name or model.body(body).name or "a joint"
        low, high = model.jnt_range[joint].tolist()
        axes, zero = {name: model.jnt_axis[joint].copy()}, model.qpos0[model.jnt_qposadr[joint]]
        if model.jnt_type[joint] == _Joint.mjJNT_SLIDE:
            repairs.add("Locked {}: a rig's joints turn, and do not slide.", label)
            continue
        if model.jnt_type[joint] == _Joint.mjJNT_BALL:
            repairs.add("Made three hinges of the ball joint {}.", label)
            axes = {f"{label}_{'xyz'[axis]}": np.eye(3)[axis] for axis in (1, 0, 2)}
            low, zero = -high, 0.0
        hinges += [
            (
                Hinge(
                    each,
                    axis,
                    model.jnt_pos[joint].copy(),
                    range=(low, high) if model.jnt_limited[joint] else None,
                    torque=_torque(model, joint),
                    armature=float(model.dof_armature[dof]),
                    damping=float(model.dof_damping[dof]),
                ),
                float(zero),
            )
            for each, axis in axes.items()
        ]
    return hinges


def _torque(model: mujoco.MjModel, joint: int) -> float | None:
    """The least of the limits on the joint, on its strongest motor's force and on its control."""

    def reach(bounds: Array) -> float:
        return float(np.abs(bounds).max()) or np.inf

    motors = []
    for motor in np.flatnonzero(model.actuator_trnid[:, 0] == joint):
        force = reach(model.actuator_forcerange[motor])
        if model.actuator_biastype[motor] == mujoco.mjtBias.mjBIAS_NONE:
            control = model.actuator_ctrlrange[model.actuator_ctrladr[motor]]
            force = min(force, reach(control * model.actuator_gainprm[motor, 0]))
        motors.append(force * reach(model.actuator_gear[motor]))
    torque = min(reach(model.jnt_actfrcrange[joint]), max(motors, default=np.inf))
    return torque if np.isfinite(torque) else None
