"""Compile a rig with MuJoCo, check it, and read its figure."""

import functools
import itertools
import posixpath
from collections.abc import Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.figure import Figure
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import parse_xml, plain_xml
from gaitwright.rigging.bounds import MAX_TRIANGLES, bare_name, check_bounds

# MuJoCo would leave a log in the user's folder, and mix its warnings into a command's output.
_LOGGING = mujoco.MjLogConfig.get()
_LOGGING.logto_file = _LOGGING.logto_console = False
_LOGGING.set()

_LARGEST = 1e9
_GEOMETRY = (
    *("body_pos", "body_quat", "body_ipos", "jnt_pos", "jnt_axis", "qpos0"),
    *("geom_pos", "geom_quat", "geom_size", "mesh_vert"),
)
_ASSETS = ("asset", "mesh", "texture")  # each may have a folder of its own, such as meshdir
# They run a plugin, or make bodies beyond counting.
_FORBIDDEN = ("plugin", "model", "attach", "composite", "flexcomp")


def rig_spec(rig: Rig) -> mujoco.MjSpec:
    """A fresh, editable copy of the rig's MJCF."""
    _check_xml(rig)
    text = plain_xml(rig.files["model.xml"]).decode("utf-8-sig")
    with _files(rig) as files:
        return mujoco.MjSpec.from_string(text, vfs=files)


def compile_spec(spec: mujoco.MjSpec, rig: Rig) -> mujoco.MjModel:
    """Compile an edited `rig_spec` with the rig's meshes and textures."""
    with _files(rig) as files:
        return spec.compile(vfs=files)


def _files(rig: Rig) -> mujoco.MjVfs:
    files = mujoco.MjVfs()
    for name, content in rig.files.items():
        # MuJoCo ends a comment elsewhere than we do, so it gets just the text that we have checked.
        files[name] = plain_xml(content) if _is_xml(name) else content
    return files


def _is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


@functools.lru_cache(maxsize=4)
def rig_model(rig: Rig) -> mujoco.MjModel:
    """The rig alone, with no floor. It is shared: do not change it."""
    try:
        model = compile_spec(rig_spec(rig), rig)
        check_numbers(model, "body_mass")
    except (ValueError, mujoco.FatalError) as error:
        cause = " ".join(str(error).split())
        raise _broken(rig, f"MuJoCo cannot load it ({cause})") from error
    _check(rig, model)
    return model


def check_numbers(model: mujoco.MjModel, *more: str) -> None:
    """MuJoCo lets NaN and infinity pass. Raises ValueError."""
    for field in (*_GEOMETRY, *more):
        if not (np.abs(getattr(model, field)) < _LARGEST).all():
            raise ValueError(f"a {field.replace('_', ' ')} is not a usable number")


def shells(model: mujoco.MjModel, body: int | None = None) -> Array:
    """The ids of the collision shapes: all, or those of one MuJoCo body."""
    colliding = (model.geom_contype | model.geom_conaffinity) != 0
    owned = model.geom_bodyid > 0 if body is None else model.geom_bodyid == body
    return np.flatnonzero(colliding & owned)


@functools.lru_cache(maxsize=4)
def rig_figure(rig: Rig) -> Figure:
    """Body i and joint j of the figure are body i + 1 and joint j + 1 in MuJoCo."""
    return model_figure(rig_model(rig), rig.parts, rig.stance, rig.speed_limits)


def model_figure(
    model: mujoco.MjModel,
    roles: Mapping[str, str],
    stance_angles: Mapping[str, float],
    speed_limits: Mapping[str, float],
) -> Figure:
    """`rig_figure`, for a model that is not yet in a rig."""
    joint_names = tuple(model.joint(joint).name for joint in range(1, model.njnt))
    stance = np.array([stance_angles.get(name, 0.0) for name in joint_names])
    parts = {role: model.body(name).id - 1 for role, name in roles.items()}
    feet = [parts[f"{side}_foot"] + 1 for side in SIDES]
    data = posed(model, stance)

    figure = Figure(
        body_names=tuple(model.body(body).name for body in range(1, model.nbody)),
        parents=model.body_parentid[1:] - 1,
        body_pos=model.body_pos[1:].copy(),
        body_quat=model.body_quat[1:].copy(),
        masses=model.body_mass[1:].copy(),
        mass_centres=model.body_ipos[1:].copy(),
        joint_names=joint_names,
        joint_bodies=model.jnt_bodyid[1:] - 1,
        joint_axes=model.jnt_axis[1:].copy(),
        joint_anchors=model.jnt_pos[1:].copy(),
        joint_range=np.where(model.jnt_limited[1:, None], model.jnt_range[1:], [-np.pi, np.pi]),
        speed_limits=np.array([speed_limits.get(name, np.inf) for name in joint_names]),
        torque_limits=np.where(
            model.actuator_forcelimited, model.actuator_forcerange[:, 1], np.inf
        ),
        parts=parts,
        sole_corners=np.array([sole(model, foot, data.xquat[foot]) for foot in feet]),
        stance=stance,
        stance_height=0.0,
        leg_length=0.0,
    )
    floor = float(figure.soles(data.xpos[1:], data.xquat[1:])[..., 2].min())
    leg = figure.pivots(data.xpos[1:], data.xquat[1:])[[parts[f"left_{part}"] for part in LEG]]
    leg_length = np.linalg.norm(np.diff(leg, axis=0), axis=1).sum() + leg[-1, 2] - floor
    return replace(figure, stance_height=-floor, leg_length=float(leg_length))


def posed(model: mujoco.MjModel, joint_pos: Array) -> mujoco.MjData:
    """Its kinematics, with the root upright at the origin."""
    data = mujoco.MjData(model)
    data.qpos = np.concatenate([np.zeros(3), quaternions.IDENTITY, joint_pos])
    mujoco.mj_kinematics(model, data)
    return data


def sole(model: mujoco.MjModel, foot: int, flat: Array) -> Array:
    """The underside of the box around the shells of a foot turned by `flat`, in its own frame."""
    signs = np.array(list(itertools.product((-1, 1), repeat=3)))
    corners = [
        model.geom_pos[geom]
        + quaternions.rotate(
            model.geom_quat[geom], model.geom_aabb[geom, :3] + signs * model.geom_aabb[geom, 3:]
        )
        for geom in shells(model, foot)
    ]
    turned = quaternions.rotate(flat, np.concatenate(corners))
    (back, right, bottom), (front, left, _) = turned.min(axis=0), turned.max(axis=0)
    outline = ((front, left), (back, left), (back, right), (front, right))
    underside = np.array([[x, y, bottom] for x, y in outline])
    return quaternions.rotate(quaternions.inverse(flat), underside)


@functools.lru_cache(maxsize=4)
def _check_xml(rig: Rig) -> None:
    roots = {name: parse_xml(text, name) for name, text in rig.files.items() if _is_xml(name)}
    _check_paths(rig, roots)
    whole = roots.pop("model.xml")
    for element in whole.iter():  # which goes on into what is included here
        if element.tag in _FORBIDDEN:
            raise _broken(rig, f"it uses <{element.tag}>, which a rig may not")
        if element.tag == "include":
            # Once each, and failing its path by its bare name, as in MuJoCo.
            path = element.get("file", "")
            alike = [name for name in roots if bare_name(name) == bare_name(path)]
            if not (names := [path] if path in roots else alike):
                raise _broken(rig, f"it includes {path!r} twice, or that is not an .xml file")
            element[:] = [roots.pop(name) for name in names]
    try:
        check_bounds(whole, rig.files)
    except ValueError as error:
        raise _broken(rig, str(error)) from error


def _check_paths(rig: Rig, roots: dict[str, Element]) -> None:
    """MuJoCo would look on this machine's disk for any file that the rig does not bring."""
    elements = [each for root in roots.values() for each in root.iter()]
    any_folder = {"", *_folders(elements, _ASSETS)}
    # Once the model names a folder for its meshes, their paths start there and may lead up.
    model, for_meshes = roots["model.xml"], ("asset", "mesh")
    moved = set(model.iter("mesh")) if _folders(model.findall("compiler"), for_meshes) else set()
    mesh_folders = _folders(elements, for_meshes)
    for element in elements:
        folders = mesh_folders if element in moved else any_folder
        for path in (path for key, path in element.items() if key.startswith("file") and path):
            places = {posixpath.normpath(posixpath.join(folder, path)) for folder in folders}
            astray = any(each.startswith(("/", "..")) or {*each} & {*":\\"} for each in places)
            if astray or not places & rig.files.keys():
                raise _broken(rig, f"it needs the file {path!r}, which is not in its folder")


def _folders(elements: list[Element], kinds: tuple[str, ...]) -> set[str]:
    keys = [f"{kind}dir" for kind in kinds]
    return {each.attrib[key] for each in elements for key in keys if key in each.attrib}


def _check(rig: Rig, model: mujoco.MjModel) -> None:
    kinds = mujoco.mjtJoint
    if model.njnt < 2 or model.jnt_type[0] != kinds.mjJNT_FREE or model.jnt_bodyid[0] != 1:
        raise _broken(rig, "its first body must have the free joint")
    if (model.jnt_type[1:] != kinds.mjJNT_HINGE).any() or model.body_jntnum.max() > 1:
        raise _broken(rig, "every other joint must be a hinge, one to a body")
    if (model.body_rootid[1:] != 1).any() or model.qpos0[7:].any():
        raise _broken(rig, "it must hold one character, with no `ref` on its joints")
    driven = model.actuator_trnid[:, 0].tolist() == list(range(1, model.njnt))
    if not driven or (model.actuator_biasprm[:, 1] >= 0).any():
        raise _broken(rig, "each hinge needs one position actuator, in the order of the joints")
    meshes = model.geom_dataid[model.geom_type == mujoco.mjtGeom.mjGEOM_MESH]
    if model.mesh_facenum[meshes].sum() > MAX_TRIANGLES:
        raise _broken(rig, f"its meshes have more than {MAX_TRIANGLES:,} triangles")
    for role, name in rig.parts.items():
        body = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, name)
        if body < 1:
            raise _broken(rig, f"it has no body {name!r}, which rig.toml names as {role}")
        if role.endswith("foot") and not len(shells(model, body)):
            raise _broken(rig, f"the foot {name!r} has no collision shape")
    for name in (*rig.stance, *rig.speed_limits):
        if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, name) < 1:
            raise _broken(rig, f"it has no joint {name!r}, which rig.toml names")


def _broken(rig: Rig, cause: str) -> RigError:
    return RigError(f"The model of rig {rig.name!r} cannot be used: {cause}. Correct model.xml.")
