"""Put a costume on a rig. The result is an ordinary rig, so everything downstream sees it."""

import functools
import posixpath
import tomllib
from collections.abc import Iterable
from dataclasses import replace

import mujoco
import numpy as np
import tomli_w

from gaitwright.core import costume as costumes
from gaitwright.core.arrays import Array
from gaitwright.core.costume import Costume, Shell
from gaitwright.core.errors import RigError
from gaitwright.core.figure import Figure
from gaitwright.core.rig import Rig
from gaitwright.rigging import shell_shapes
from gaitwright.rigging.model import compile_spec, rig_figure, rig_model, rig_spec, shells
from gaitwright.rigging.overlaps import Pair, shell_overlaps
from gaitwright.rigging.shell_shapes import Inertia

LEAST_MASS = 0.001  # kg, of a part
MOST_MASS = 100  # times the rig's own
MOST_TORQUE = 1e6  # N m
MOST_REACH = 10  # leg lengths from a shell's bone
_HULL_CORNERS = 128
_SHOWN_GROUP, _HIDDEN_GROUP = 2, 3


def dress(rig: Rig, costume: Costume) -> Rig:
    """The rig in this costume, in place of any that it wears. An empty one undresses it.

    Its name, bodies, joints and parts stay, so its motions and its base policy still fit.
    """
    bare = costumes.undressed(rig)
    if not costume:
        return bare
    figure = rig_figure(bare)
    _check(costume, figure)
    tidy = {name: _tidied(name, shell, figure) for name, shell in sorted(costume.shells.items())}
    costume = replace(costume, shells=tidy)

    spec = rig_spec(bare)
    compile_spec(spec, bare)  # which may fuse bodies: only now are they those of the model
    files = bare.files | {kept: bare.files[name] for name, kept in costumes.UNDRESSED.items()}
    files[costumes.TABLE] = tomli_w.dumps(costumes.costume_table(costume)).encode()
    files["rig.toml"] = _with_stance(bare, costume)
    _set_masses(spec, bare, costume)
    _set_joints(spec, figure, costume)
    for shell in costume.shells.values():
        _add_shell(spec, files, bare, shell)
    dressed = _finished(spec, files)
    if nested := _nested(bare, dressed):
        for first, second in nested:
            spec.add_exclude(
                bodyname1=figure.body_names[first], bodyname2=figure.body_names[second]
            )
        return _finished(spec, files)
    return dressed


def _check(costume: Costume, figure: Figure) -> None:
    bodies = [*costume.masses, *(shell.body for shell in costume.shells.values())]
    _check_names("body", bodies, figure.body_names)
    _check_names(
        "joint", [*costume.ranges, *costume.strengths, *costume.stance], figure.joint_names
    )
    if len(costume.shells) > costumes.MAX_SHELLS:
        raise RigError(f"A costume has at most {costumes.MAX_SHELLS} shells. Join some of them.")
    most = MOST_MASS * figure.masses.sum()
    masses = [(name, mass, LEAST_MASS) for name, mass in costume.masses.items()]
    for name, mass, least in masses + [(n, shell.mass, 0) for n, shell in costume.shells.items()]:
        if not least <= mass <= most:
            raise RigError(f"{name} cannot weigh {mass:g} kg. Give {least:g} to {most:.0f} kg.")
    for name, torque in costume.strengths.items():
        if not 0 < torque <= MOST_TORQUE:
            raise RigError(
                f"The motor of {name} cannot have {torque:g} N m. "
                f"Give more than 0, up to {MOST_TORQUE:,.0f}."
            )
    for name, (low, high) in costume.ranges.items():
        if not -2 * np.pi - 1e-6 <= low < high - 1e-4 <= 2 * np.pi:
            raise RigError(
                f"{name} cannot range from {np.degrees(low):.4g}° to {np.degrees(high):.4g}°. "
                "Give the smaller angle first, and keep both within a full turn."
            )
    for name, angle in costume.stance.items():
        if not np.isfinite(angle):
            raise RigError(f"The stance has no number for {name}. Give its angle in radians.")


def _check_names(kind: str, given: Iterable[str], known: tuple[str, ...]) -> None:
    if unknown := [name for name in given if not name or name not in known]:
        raise RigError(f"The rig has no {kind} {unknown[0]!r}. Give one of {', '.join(known)}.")


def _tidied(name: str, shell: Shell, figure: Figure) -> Shell:
    """Without loose vertices, and as exact as it is stored, so that dressing again is the same."""
    vertices, faces = np.asarray(shell.vertices), np.asarray(shell.faces)
    if len(faces) > costumes.MAX_TRIANGLES:
        raise RigError(
            f"{name} has {len(faces):,} triangles, and a shell at most "
            f"{costumes.MAX_TRIANGLES:,}. Simplify it, as with a Decimate modifier."
        )
    whole = vertices.shape[1:] == faces.shape[1:] == (3,) and faces.dtype.kind in "iu"
    if not whole or not len(faces) or faces.min() < 0 or faces.max() >= len(vertices):
        raise RigError(f"{name} has no whole triangles. Give a mesh with faces.")
    used, corners = np.unique(faces, return_inverse=True)
    # MuJoCo takes no mesh of fewer than four vertices.
    vertices = np.resize(vertices[used], (max(len(used), 4), 3)).astype(np.float32).astype(float)
    faces = corners.reshape(-1, 3)
    if not np.linalg.norm(vertices, axis=1).max() <= (most := MOST_REACH * figure.leg_length):
        raise RigError(
            f"{name} reaches more than {most:.1f} m from {shell.body}. "
            "Move and scale it to where it sits on the character."
        )
    if shell_shapes.areas(vertices[faces]).sum() < 1e-8:
        raise RigError(f"{name} has no surface. Scale it up, or give a mesh with faces.")
    return replace(shell, vertices=vertices, faces=faces)


def _with_stance(bare: Rig, costume: Costume) -> bytes:
    """rig.toml with the costume's stance, inside the costume's ranges."""
    stance = bare.stance | costume.stance
    for joint, (low, high) in costume.ranges.items():
        if not low <= (angle := stance.get(joint, 0.0)) <= high:
            stance[joint] = min(max(angle, low), high)
    if stance == bare.stance:
        return bare.files["rig.toml"]
    table = tomllib.loads(bare.files["rig.toml"].decode("utf-8-sig"))
    angles = {joint: float(angle) for joint, angle in sorted(stance.items())}
    return tomli_w.dumps(table | {"stance": angles}).encode()


def _set_masses(spec: mujoco.MjSpec, bare: Rig, costume: Costume) -> None:
    """Every body is given its inertia outright, so that MuJoCo derives none from the shells."""
    model = rig_model(bare)
    spec.compiler.inertiafromgeom, spec.compiler.settotalmass = False, -1
    for index, body in enumerate(spec.bodies[1:], 1):
        own = model.body(index)
        mass, centre, moments, axes = own.mass[0], own.ipos, own.inertia, own.iquat
        if body.name in costume.masses:
            # A body that weighed nothing has no distribution to keep, and becomes a small ball.
            spread = moments / mass if mass else np.full(3, 1e-4)
            mass = costume.masses[body.name]
            moments = mass * spread
        if worn := [
            each for each in costume.shells.values() if each.body == body.name and each.mass
        ]:
            pieces = (shell_shapes.surface_inertia(each) for each in worn)
            whole = functools.reduce(Inertia.plus, pieces, Inertia.of(mass, centre, moments, axes))
            mass, centre, (moments, axes) = whole.mass, whole.centre, whole.principal()
        body.mass, body.ipos, body.inertia, body.iquat = mass, centre, moments, axes
        body.fullinertia, body.explicitinertial = np.full(6, np.nan), True
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def _set_joints(spec: mujoco.MjSpec, figure: Figure, costume: Costume) -> None:
    limited = mujoco.mjtLimited.mjLIMITED_TRUE
    for name, motor in zip(figure.joint_names, spec.actuators, strict=True):
        joint = spec.joint(name)
        if (span := costume.ranges.get(name)) is not None:
            joint.range, joint.limited = np.degrees(span) if spec.compiler.degree else span, limited
            if motor.ctrlrange.any():
                motor.ctrlrange = span
        if (torque := costume.strengths.get(name)) is not None:
            motor.forcerange, motor.forcelimited = [-torque, torque], limited
            if joint.actfrcrange.any():
                joint.actfrcrange = [-torque, torque]


def _add_shell(spec: mujoco.MjSpec, files: dict[str, bytes], bare: Rig, shell: Shell) -> None:
    figure, model, body = rig_figure(bare), rig_model(bare), spec.body(shell.body)

    def mesh(vertices: Array, faces: Array) -> dict[str, object]:
        path, files[path] = costumes.mesh_file(vertices, faces)
        if spec.mesh(path) is None:
            spec.add_mesh(
                name=path,
                file=posixpath.relpath(path, spec.meshdir or "."),
                scale=[1, 1, 1],
                inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
                maxhullvert=_HULL_CORNERS,
            )
        return {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": path}

    # A rig with no looks is drawn by its shells, which one geom for show would hide.
    for_show = np.delete(model.geom_group, shells(model)) < _HIDDEN_GROUP
    shown = _SHOWN_GROUP if for_show.any() else _HIDDEN_GROUP
    looks = mesh(shell.vertices, shell.faces)
    body.add_geom(**looks, rgba=shell.rgba, group=shown, contype=0, conaffinity=0)
    if not shell.solid:
        return
    if (index := figure.body_names.index(shell.body)) in figure.feet:
        shape = shell_shapes.boot(shell, figure.sole_corners[figure.feet.index(index)])
    else:
        shape = mesh(*shell_shapes.hull(shell, figure.scale))
    # It meets whatever the rig's own shells meet, and as hard as a sole does.
    own, sole = shells(model), model.geom(int(shells(model, figure.feet[0] + 1)[0]))
    body.add_geom(
        **shape,
        rgba=shell.rgba,
        group=_HIDDEN_GROUP,
        contype=np.bitwise_or.reduce(model.geom_contype[own]),
        conaffinity=np.bitwise_or.reduce(model.geom_conaffinity[own]),
        condim=sole.condim[0],
        friction=sole.friction,
        solref=sole.solref,
    )


def _finished(spec: mujoco.MjSpec, files: dict[str, bytes]) -> Rig:
    spec.assets = files
    try:
        spec.compile()
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise RigError(f"MuJoCo cannot use this costume ({cause}). Simplify it.") from error
    return Rig.from_files(files | {"model.xml": spec.to_xml().encode()})


def _nested(bare: Rig, dressed: Rig) -> list[Pair]:
    """Neighbours whose shells the costume sets inside one another, as a collar holds a head."""
    figure = rig_figure(dressed)
    solid = set(rig_model(bare).geom_bodyid[shells(rig_model(bare))] - 1)

    def lineage(body: int) -> set[int]:
        return {body} | lineage(figure.parents[body]) if body >= 0 else set()

    def neighbours(upper: int, lower: int) -> bool:
        between = lineage(lower) - lineage(upper) - {lower}
        return upper in lineage(lower) and not between & solid

    before = shell_overlaps(bare, figure.stance[None])
    now = shell_overlaps(dressed, figure.stance[None])
    return sorted(pair for pair in now if pair not in before and neighbours(*pair))
