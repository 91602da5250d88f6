"""Bring a tree of links into the form of a rig: one free root, and a hinge to every other link."""

import itertools

import numpy as np

from gaitwright.core.errors import RigError
from gaitwright.rigging.importing.inertias import reach
from gaitwright.rigging.importing.layout import Layout
from gaitwright.rigging.importing.links import Link, Pose, Repairs

MAX_JOINTS = 100
_DUMMY_SHARE = 1e-3  # of the whole mass
_FULL_TURN = (-np.pi, np.pi)


def free_base(world: Link, repairs: Repairs) -> Link:
    """The robot's first real link, with its pose in the world."""
    root = world
    total = np.nansum([link.mass for link in world.walk()])
    while root.children:
        jointed = [child for child in root.children if child.count_hinges()]
        dummy = not root.shapes and not root.mass > _DUMMY_SHARE * total and len(jointed) == 1
        if root.name != "world" and not dummy:
            break
        base = max(root.children, key=Link.count_hinges)
        root.children.remove(base)
        in_world = root.pose @ base.pose
        if root.name == "world":
            for other in root.children:
                if other.name != "world":
                    repairs.add("Left out {}: not part of the robot.", other.name or "a body")
        else:
            repairs.add("Made the base free, in place of {}.", root.name or "a fixed body")
            root.pose = base.pose.inverse()
            base.children.append(root)
        base.pose, base.hinge, root = in_world, None, base
    return root


def name_all(root: Link, repairs: Repairs) -> None:
    """Give every link and every hinge a name of its own."""
    links = list(root.walk())
    hinges = [link.hinge for link in links if link.hinge]
    for kind, things in (("body", links), ("joint", hinges)):
        given, taken = {thing.name for thing in things}, {"", "world"}
        for thing in things:
            if thing.name in taken:
                names = (f"{thing.name or kind}_{number}" for number in itertools.count(1))
                thing.name = next(name for name in names if name not in given | taken)
                repairs.add("Named parts that had no name of their own: {}.", thing.name)
            taken.add(thing.name)


def rescale_meshes(root: Link, repairs: Repairs) -> None:
    """CAD programs write millimetres, and the scale is easily forgotten."""
    too_large = 10 * reach(root) or np.inf
    for link in root.walk():
        for shapes in (link.looks, link.solids):
            for index, shape in enumerate(shapes):
                if np.ptp(shape.vertices, axis=0).max() > too_large:
                    repairs.add("Read the meshes of {} as millimetres.", link.name)
                    shapes[index] = shape.scaled(np.full(3, 1e-3))


def weld(link: Link) -> None:
    """Merge each link that has no hinge into its parent, which simulates faster."""
    for child in list(link.children):
        weld(child)
        if child.hinge is None:
            link.absorb(child)


def face_forward(root: Link, layout: Layout, repairs: Repairs) -> None:
    """Make the root's frame the layout's."""
    if not np.allclose(layout.frame.matrix, np.eye(3), atol=1e-6):
        repairs.add("Turned the frame of {} to stand upright and face +X.", root.name)
    if layout.frame.pos.any():
        repairs.add("Moved the origin of {} to between the hips.", root.name)
    root.move_contents(layout.frame.inverse())
    root.pose = Pose()


def lock_extras(root: Link, layout: Layout, repairs: Repairs) -> None:
    """Weld the joints that a gait has no use for, and give each of the others a range."""
    for link in root.walk():
        if (hinge := link.hinge) is None:
            continue
        low, high = hinge.range or (0.0, 0.0)
        if low > high:
            repairs.add("Swapped the limits of {}, which were back to front.", hinge.name)
            low, high = high, low
        ranged = 1e-6 < high - low < 2 * np.pi + 0.1
        hinge.range = (low, high) if ranged else _FULL_TURN
        if link in layout.extras or (hinge.follows is not None and link not in layout.needed):
            if hinge.follows is None:
                repairs.add("Locked {}: fingers, toes and linkages are rigid in a rig.", hinge.name)
            else:
                repairs.add("Locked the mimic joint {}.", hinge.name)
            angle = np.clip(np.nan_to_num(hinge.follows or 0.0), *hinge.range)
            link.pose, link.hinge = link.pose @ Pose.about(hinge.anchor, angle * hinge.axis), None
            if link.guessed:  # as part of another link, it needs none
                link.mass, link.inertia = 0.0, np.zeros((3, 3))
            continue
        if hinge.follows is not None:
            repairs.add("Gave the mimic joint {} a motor of its own.", hinge.name)
        if not ranged:
            repairs.add("Limited {} to half a turn each way.", hinge.name)
    weld(root)
    if (joints := root.count_hinges()) > MAX_JOINTS:
        raise RigError(f"It has {joints} joints. Fix some, to leave at most {MAX_JOINTS}.")
