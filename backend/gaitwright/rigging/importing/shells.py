"""A few primitives in place of a robot's collision meshes: a box a foot, and capsules elsewhere."""

import itertools
from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.parts import ARM, LEG, SIDES
from gaitwright.rigging.importing.links import Link, Pose, Repairs, Shape
from gaitwright.rigging.importing.mesh_files import joined

_SAMPLES = 3000
_OUTLIERS = 2.0  # per cent at each end
# Of half the distance between the legs. Slim legs can pass each other in a narrow walk.
_THICKEST = {"thigh": 0.55, "shin": 0.45}
# Centre from the ankle, and half size, in leg lengths.
_USUAL_FOOT = np.array([[0.05, 0.0, -0.07], [0.17, 0.07, 0.03]])
_LEVEL = np.cos(np.radians(2))
_TILTED = np.cos(np.radians(40))
# Shares of the volume that a cut must get below.
_WORTH_A_LEVEL, _WORTH_SIDES = 0.85, 1.0


@dataclass(frozen=True)
class Capsule:
    start: Array
    end: Array
    radius: float


@dataclass(frozen=True)
class Box:
    pose: Pose
    half_size: Array


def fit_shells(
    root: Link, parts: dict[str, Link], repairs: Repairs
) -> dict[Link, list[Capsule | Box]]:
    """In the frame of each link that is a body part. `root` stands upright and faces +X."""
    poses = root.placed()
    pivots = {
        role: poses[link].apply(link.hinge.anchor if link.hinge else np.zeros(3))
        for role, link in parts.items()
    }
    leg = float(np.linalg.norm(pivots["left_thigh"] - pivots["left_foot"]))
    half_gap = abs(pivots["left_shin"][1] - pivots["right_shin"][1]) / 2
    following = {
        f"{side}_{part}": f"{side}_{after}"
        for side in SIDES
        for limb in (LEG, ARM)
        for part, after in itertools.pairwise(limb)
    }
    shells: dict[Link, list[Capsule | Box]] = {}
    for role, link in parts.items():
        back, part = poses[link].inverse(), role.split("_", 1)[-1]
        if part == "foot":
            if link.shapes:
                box = _foot(link, poses[link], leg)
            elif link.lost_meshes:
                raise RigError(
                    f"The foot {link.name} has no shape to stand on: its mesh "
                    f"{link.lost_meshes[0]} is missing or damaged. "
                    "Put a whole copy in the robot's own folder."
                )
            else:
                repairs.add("Guessed a sole for {}, which had no shape.", link.name)
                box = Box(Pose(pivots[role] + _USUAL_FOOT[0] * leg), _USUAL_FOOT[1] * leg)
            shells[link] = [Box(back @ box.pose, box.half_size)]
            continue
        points = _surface(_members(link, parts), poses)
        if following.get(role) in parts:
            thickest = _THICKEST[part] * half_gap if part in _THICKEST else 0.1 * leg
            capsules = [_bone(points, pivots[role], pivots[following[role]], thickest)]
        elif part in (*ARM, "head"):
            capsules = [_around(points, _long_axes(points))]
        else:
            top = link is parts.get("chest", parts["pelvis"])
            armless = any(f"{side}_upper_arm" not in parts for side in SIDES)
            pieces = _pieces(points, top and "head" not in parts, top and armless)
            capsules = [_around(each, np.eye(3)) for each in pieces]
        shells[link] = [
            Capsule(back.apply(each.start), back.apply(each.end), max(each.radius, 0.01 * leg))
            for each in capsules
        ]
    return shells


def _members(link: Link, parts: dict[str, Link]) -> list[Link]:
    """A part's link, and the links that only twist it further along a limb."""
    if link is parts.get("head"):
        return list(link.walk())
    members = [link]
    limbs = {each for role, each in parts.items() if role.startswith(SIDES)}
    while link in limbs and len(onward := members[-1].children) == 1 and onward[0] not in limbs:
        members += onward
    return members


def _surface(links: list[Link], poses: dict[Link, Pose]) -> Array:
    """Points spread evenly over the links' shapes, or over a box with their inertia."""
    shapes = [shape.moved(poses[link]) for link in links for shape in link.shapes]
    if not shapes:
        link = max(links, key=lambda each: each.mass)
        moments, axes = np.linalg.eigh(link.inertia)
        size = np.sqrt(6 * np.maximum(moments.sum() - 2 * moments, 1e-6 * link.mass) / link.mass)
        box = trimesh.creation.box(size)
        shapes = [Shape(poses[link].apply(link.centre + box.vertices @ axes.T), box.faces)]
    whole = joined(shapes)
    mesh = trimesh.Trimesh(whole.vertices, whole.faces, process=False)
    return np.array(trimesh.sample.sample_surface(mesh, _SAMPLES, seed=0)[0])


def _extent(points: Array) -> tuple[Array, Array]:
    """Centre and half size of the box around nearly all of them."""
    low, high = np.percentile(points, [_OUTLIERS, 100 - _OUTLIERS], axis=0)
    return (low + high) / 2, (high - low) / 2


def _long_axes(points: Array) -> Array:
    return np.linalg.eigh(np.cov(points.T))[1].T


def _around(points: Array, axes: Array) -> Capsule:
    """Along whichever of the rows of `axes` the points are longest."""
    centre, half = _extent(points @ axes.T)
    radius = float(np.sqrt(np.prod(np.sort(half)[:2])))
    reach = (half.max() - radius) * axes[half.argmax()]
    return Capsule(centre @ axes - reach, centre @ axes + reach, radius)


def _bone(points: Array, start: Array, end: Array, thickest: float) -> Capsule:
    """From joint to joint, but short of both, so that a bent limb does not meet itself."""
    length = float(np.linalg.norm(end - start))
    along = (end - start) / length
    across = np.linalg.svd(along[None])[2][1:]
    centre, half = _extent((points - start) @ across.T)
    radius = min(float(half.mean()), thickest, 0.3 * length)
    shift = np.clip(centre, -radius / 3, radius / 3) @ across * [1, 0, 1]
    inset = min(1.3 * radius, 0.45 * length) * along
    return Capsule(start + shift + inset, end + shift - inset, radius)


def _pieces(points: Array, has_head: bool, has_arms: bool) -> list[Array]:
    """Cut a trunk into two levels, and each into a middle and two sides, where that fits better.

    A head and arms that are welded to it so get shells of their own.
    """

    def volume(pieces: list[Array]) -> float:
        enough = min(map(len, pieces)) > _SAMPLES // 50
        return sum(float(np.prod(_extent(each)[1])) for each in pieces) if enough else np.inf

    def best(whole: Array, cuts: list[list[Array]], worth: float) -> list[Array]:
        least = min(cuts, key=volume)
        return least if volume(least) < worth * volume([whole]) else [whole]

    def sides(level: Array) -> list[Array]:
        centre, half = _extent(level)
        y = level[:, 1] - centre[1]
        widths = half[1] * np.linspace(0.4, 0.8, 9)
        cuts = [[level[y < -at], level[np.abs(y) <= at], level[y > at]] for at in widths]
        return best(level, cuts, _WORTH_SIDES) if has_arms and half[1] > 1.5 * half[0] else [level]

    z = points[:, 2]
    levels = [[points[z < at], points[z >= at]] for at in np.linspace(z.min(), z.max(), 20)[2:-2]]
    chosen = best(points, levels, _WORTH_A_LEVEL) if has_head else [points]
    return [piece for level in chosen for piece in sides(level)]


def _foot(foot: Link, pose: Pose, leg: float) -> Box:
    """On the underside of its collision shapes, or of its looks where those are mere tokens."""
    points = pose.apply(joined(foot.shapes).vertices)
    if foot.solids:
        solid = pose.apply(joined(foot.solids).vertices)
        if (np.ptp(solid, axis=0)[:2] > 0.5 * np.ptp(points, axis=0)[:2]).all():
            points = solid
    turn = Pose(quat=_sole_turn(points))
    points = turn.inverse().apply(points)
    bottom = points[:, 2].min()
    underside = points[points[:, 2] < bottom + 0.03 * leg]
    low, high = underside.min(axis=0), underside.max(axis=0)
    high[2] = bottom + 0.06 * leg
    return Box(turn @ Pose((low + high) / 2), np.maximum((high - low) / 2, 0.015 * leg))


def _sole_turn(points: Array) -> Array:
    """The tilt of the broadest flat side that faces down; none if it is level or there is none."""
    hull = ConvexHull(points, qhull_options="QJ")
    normals = -hull.equations[:, :3]
    areas = trimesh.triangles.area(points[hull.simplices])
    downward = np.flatnonzero(normals[:, 2] > _TILTED)
    if not len(downward):
        return quaternions.IDENTITY
    largest = downward[np.argsort(-areas[downward])[:200]]
    sides = (normals[largest] @ normals.T > _LEVEL) @ areas
    up = normals[largest[sides.argmax()]]
    if up[2] > _LEVEL or sides.max() < 0.4 * areas[downward].sum():
        return quaternions.IDENTITY
    return quaternions.normalise(np.array([1 + up[2], -up[1], up[0], 0.0]))
