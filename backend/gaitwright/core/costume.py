"""What a rig wears: shells, and changed masses, ranges, motors and stance.

A dressed rig carries its costume and its undressed self in its own folder, under `costume/`.
`gaitwright.rigging.dressing.dress` puts a costume on.
"""

from __future__ import annotations

import hashlib
import tomllib
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, LEG
from gaitwright.core.rig import Rig
from gaitwright.core.twins import limb_twins

FORMAT_VERSION = 1
FOLDER = "costume/"
TABLE = f"{FOLDER}costume.toml"
UNDRESSED = {name: f"{FOLDER}undressed-{name}" for name in ("model.xml", "rig.toml")}
MAX_SHELLS = 100
MAX_TRIANGLES = 200_000  # of one shell


@dataclass(frozen=True, eq=False)
class Shell:
    """A mesh that rides on one body. Its mass is spread evenly over its surface."""

    body: str
    vertices: Array  # (V, 3) in that body's frame
    faces: Array  # (F, 3) int
    mass: float
    solid: bool = True  # whether its convex hull collides
    rgba: tuple[float, float, float, float] = (0.8, 0.8, 0.8, 1.0)  # sRGB and alpha


@dataclass(frozen=True, eq=False)
class Costume:
    shells: dict[str, Shell] = field(default_factory=dict)  # by a name of the user's
    masses: dict[str, float] = field(default_factory=dict)  # body -> kg, without its shells
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # joint -> radians
    strengths: dict[str, float] = field(default_factory=dict)  # joint -> most torque, N m
    stance: dict[str, float] = field(default_factory=dict)  # joint -> radians

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __or__(self, other: Costume) -> Costume:
        """Both, and `other` where they differ."""
        return Costume(**{kind: own | vars(other)[kind] for kind, own in vars(self).items()})

    def without(self, kind: str, *names: str) -> Costume:
        """`kind` is a field's name. With no `names`, all of that kind go."""
        kept = {name: each for name, each in vars(self)[kind].items() if name not in names}
        changes: dict[str, Any] = {kind: kept if names else {}}
        return replace(self, **changes)


def on_both_sides(costume: Costume, figure: Figure) -> Costume:
    """With each mass, range and strength of an arm or a leg given to the other too."""
    joints, bodies = figure.joint_names, [figure.body_names[body] for body in figure.joint_bodies]
    other = Costume()
    for joint, (twin, sign) in (limb_twins(figure, LEG) | limb_twins(figure, ARM)).items():
        if bodies[joint] in costume.masses:
            other.masses[bodies[twin]] = costume.masses[bodies[joint]]
        if joints[joint] in costume.strengths:
            other.strengths[joints[twin]] = costume.strengths[joints[joint]]
        if joints[joint] in costume.ranges:
            low, high = costume.ranges[joints[joint]]
            other.ranges[joints[twin]] = (low, high) if sign > 0 else (-high, -low)
    return other | costume


def undressed(rig: Rig) -> Rig:
    """The rig as it was before any costume, byte for byte."""
    if TABLE not in rig.files:
        return rig
    files = {name: content for name, content in rig.files.items() if not name.startswith(FOLDER)}
    try:
        return Rig.from_files(files | {name: rig.files[kept] for name, kept in UNDRESSED.items()})
    except KeyError as error:
        raise _damaged(rig, error) from error


def worn(rig: Rig) -> Costume:
    """The costume that the rig has on, which is empty for an undressed one."""
    if TABLE not in rig.files:
        return Costume()
    try:
        table = tomllib.loads(rig.files[TABLE].decode("utf-8-sig"))
        if (version := table["format_version"]) > FORMAT_VERSION:
            raise RigError(f"This costume has the newer format {version}. Update Gaitwright.")
        for shell in table.get("shells", {}).values():
            shell["vertices"], shell["faces"] = _read_mesh(rig.files[shell["mesh"]])
        return msgspec.convert(table, Costume, dec_hook=lambda _, array: np.asarray(array))
    except (KeyError, ValueError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise _damaged(rig, error) from error


def costume_table(costume: Costume) -> dict[str, Any]:
    """What `worn` reads from `TABLE`."""
    shells = {
        name: {
            "body": shell.body,
            "mesh": mesh_file(shell.vertices, shell.faces)[0],
            "mass": float(shell.mass),
            "solid": bool(shell.solid),
            "rgba": [float(each) for each in shell.rgba],
        }
        for name, shell in costume.shells.items()
    }
    numbers = {
        kind: {name: np.asarray(each, dtype=float).tolist() for name, each in sorted(own.items())}
        for kind, own in vars(costume).items()
        if own and kind != "shells"
    }
    return {"format_version": FORMAT_VERSION, **numbers, "shells": shells}


def mesh_file(vertices: Array, faces: Array) -> tuple[str, bytes]:
    """A name and content in MuJoCo's MSH format. Equal names mean equal meshes."""
    header = np.array([len(vertices), 0, 0, len(faces)], "<i4")
    content = header.tobytes() + vertices.astype("<f4").tobytes() + faces.astype("<i4").tobytes()
    return f"{FOLDER}{hashlib.sha256(content).hexdigest()[:16]}.msh", content


def _read_mesh(content: bytes) -> tuple[Array, Array]:
    split = 16 + 12 * int(np.frombuffer(content[:16], "<i4", 4)[0])
    vertices, faces = np.frombuffer(content[16:split], "<f4"), np.frombuffer(content[split:], "<i4")
    return vertices.reshape(-1, 3), faces.reshape(-1, 3)


def _damaged(rig: Rig, error: Exception) -> RigError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
    return RigError(
        f"The costume of {rig.name!r} is damaged: {cause}. Restore its folder {FOLDER} from a "
        "copy, or delete that folder to keep the rig as it is now."
    )
