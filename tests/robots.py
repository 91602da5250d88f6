"""A small humanoid robot as URDF and as MJCF, for tests to spoil in every way."""

from dataclasses import dataclass, field, replace
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)


@dataclass
class Part:
    name: str
    parent: str
    pos: tuple
    axis: tuple | None
    range: tuple = (-1.5, 1.5)
    mass: float = 0.3
    centre: tuple = (0, 0, 0)
    box: tuple = (0.04, 0.04, 0.04)
    mimics: str = field(default="", kw_only=True)


def humanoid(arms=("left", "right"), fingers=False, toes=False):
    """Its arms stand out in a T."""
    parts = [
        Part("pelvis", "", (0, 0, 0), None, mass=4, box=(0.12, 0.2, 0.1)),
        Part("torso", "pelvis", (0, 0, 0.07), Z, (-1, 1), 7, (0, 0, 0.14), (0.14, 0.2, 0.26)),
        Part("neck", "torso", (0, 0, 0.3), Z),
        Part("skull", "neck", (0, 0, 0.02), Y, (-0.6, 0.6), 1, (0, 0, 0.08), (0.12, 0.12, 0.14)),
    ]
    for side, out in (("left", 1), ("right", -1)):
        long, thin = (0.07, 0.07, 0.24), (0.05, 0.17, 0.05)
        limbs = [
            Part("hip", "pelvis", (0, 0.09 * out, -0.06), Z),
            Part("socket", "hip", (0, 0, 0), X),
            Part("thigh", "socket", (0, 0, 0), Y, (-2, 1), 2, (0, 0, -0.14), long),
            Part("shin", "thigh", (0, 0, -0.28), Y, (0, 2.4), 1.4, (0, 0, -0.13), long),
            Part("ankle", "shin", (0, 0, -0.28), Y, (-0.9, 0.9)),
            Part(
                "foot", "ankle", (0, 0, 0), X, (-0.4, 0.4), 0.6, (0.03, 0, -0.03), (0.2, 0.08, 0.04)
            ),
        ]
        if toes:
            limbs.append(Part("toe", "foot", (0.13, 0, -0.03), Y, mass=0.1, centre=(0.02, 0, 0)))
        if side in arms:
            along = (0, 0.1 * out, 0)
            limbs += [
                Part("collar", "torso", (0, 0.13 * out, 0.24), Y, (-3, 3)),
                Part("shoulder", "collar", (0, 0.02 * out, 0), X, (-1.7, 1.7)),
                Part("arm", "shoulder", (0, 0, 0), Y, (-2, 2), 0.8, along, thin),
                Part("forearm", "arm", (0, 0.2 * out, 0), (0, 0, -out), (0, 2.3), 0.5, along, thin),
                Part("palm", "forearm", (0, 0.19 * out, 0), X, centre=(0, 0.03 * out, 0)),
            ]
        for digit in range(3 * (fingers and side in arms)):
            small = {"mass": 0.02, "centre": (0, 0.015 * out, 0), "box": (0.01, 0.03, 0.01)}
            limbs += [
                Part(f"finger{digit}", "palm", (0.015 * (digit - 1), 0.05 * out, 0), X, **small),
                Part(f"tip{digit}", f"finger{digit}", (0, 0.03 * out, 0), X, **small),
            ]
            limbs[-1].mimics = f"{side}_finger{digit}"
        own = {part.name for part in limbs}
        parts += [
            replace(
                part,
                name=f"{side}_{part.name}",
                parent=f"{side}_{part.parent}" if part.parent in own else part.parent,
            )
            for part in limbs
        ]
    return parts


def turned(parts, forward, up):
    """The same robot, drawn facing along one axis and standing along another."""
    matrix = np.column_stack([forward, np.cross(up, forward), up])
    return [
        replace(
            part,
            pos=matrix @ part.pos,
            axis=part.axis and tuple(matrix @ part.axis),
            centre=matrix @ part.centre,
            box=np.abs(matrix @ part.box),
        )
        for part in parts
    ]


def nameless(parts):
    names = {"": ""} | {part.name: f"n{number}" for number, part in enumerate(parts)}
    return [replace(part, name=names[part.name], parent=names[part.parent]) for part in parts]


def add(parent, tag, **attributes):
    texts = {
        name: value if isinstance(value, str) else " ".join(map(str, np.ravel(value)))
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, texts)


def moments(part):
    squares = np.square(part.box)
    return part.mass * (squares.sum() - squares) / 12


def urdf(parts):
    robot = Element("robot", name="tin")
    for part in parts:
        link = add(robot, "link", name=part.name)
        inertial = add(link, "inertial")
        add(inertial, "origin", xyz=part.centre)
        add(inertial, "mass", value=part.mass)
        xx, yy, zz = moments(part)
        add(inertial, "inertia", ixx=xx, iyy=yy, izz=zz, ixy=0, ixz=0, iyz=0)
        visual = add(link, "visual")
        add(visual, "origin", xyz=part.centre)
        add(add(visual, "geometry"), "box", size=part.box)
        if part.parent:
            joint = add(robot, "joint", name=f"{part.name}_joint", type="revolute")
            add(joint, "parent", link=part.parent)
            add(joint, "child", link=part.name)
            add(joint, "origin", xyz=part.pos)
            add(joint, "axis", xyz=part.axis)
            add(joint, "limit", lower=part.range[0], upper=part.range[1], effort=60, velocity=15)
            if part.mimics:
                add(joint, "mimic", joint=f"{part.mimics}_joint")
    return robot


def mjcf(parts):
    """Its masses are those of its geoms, and its angles are in degrees."""
    model = Element("mujoco", model="tin")
    bodies, motors = {"": add(model, "worldbody")}, add(model, "actuator")
    for part in parts:
        body = bodies[part.name] = add(bodies[part.parent], "body", name=part.name, pos=part.pos)
        add(body, "geom", type="box", pos=part.centre, size=np.divide(part.box, 2), mass=part.mass)
        if part.parent:
            name = f"{part.name}_joint"
            add(body, "joint", name=name, axis=part.axis, range=np.degrees(part.range))
            add(motors, "motor", joint=name, gear=30, ctrlrange=(-2, 2))
        else:
            add(body, "freejoint")
    return model


def named(document, name):
    return document.find(f".//*[@name='{name}']")


def save(document, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(ElementTree.tostring(document))
    return path
