"""Turn each joint through its range from a standing pose, and watch the shells and the balance."""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.balance import convex_hull, margin
from gaitwright.core.clipping import ALLOWED_OVERLAP
from gaitwright.core.figure import Figure
from gaitwright.core.parts import LEG
from gaitwright.core.rig import Rig
from gaitwright.core.stance import Sweep
from gaitwright.core.twins import limb_twins
from gaitwright.rigging.overlaps import GapFinder, Pair

_STEP = np.radians(3)
_HALVINGS = 4  # of the step in which shells meet


def sweep_joints(rig: Rig, figure: Figure) -> list[Sweep]:
    """From the stance of `figure`.

    For the shells a joint moves alone. For the balance the feet stay on the floor, so a leg's joint
    takes the other leg's along, in mirror image.
    """
    pose, finder = figure.stance, GapFinder(rig)
    standing = finder.depths(pose[None])
    _, rest = figure.poses(np.zeros(3), quaternions.IDENTITY, pose)
    twins = limb_twins(figure, LEG)

    def blocker(joint: int, angle: float) -> Pair | None:
        turned = pose.copy()
        turned[joint] = angle
        # An overlap that the pose itself has counts only as it deepens.
        excess = {
            pair: depth - standing.get(pair, 0.0)
            for pair, depth in finder.depths(turned[None]).items()
        }
        worst = max(excess, key=excess.__getitem__, default=None)
        return worst if worst and excess[worst] > ALLOWED_OVERLAP * figure.scale else None

    def reach(joint: int, limit: float) -> tuple[float, str]:
        free = pose[joint]
        for stopped in _steps(free, limit)[1:]:
            if pair := blocker(joint, stopped):
                for _ in range(_HALVINGS):
                    middle = (free + stopped) / 2
                    free, stopped = (free, middle) if blocker(joint, middle) else (middle, stopped)
                return free, " and ".join(figure.body_names[body] for body in pair)
            free = stopped
        return limit, ""

    sweeps = []
    for joint, (low, high) in enumerate(figure.joint_range.tolist()):
        own = pose[joint]
        least, below = reach(joint, np.clip(low, own - 2 * np.pi, own))
        most, above = reach(joint, np.clip(high, own, own + 2 * np.pi))
        down = _steps(own, least)[:0:-1]
        angles = np.concatenate([down, _steps(own, most)])
        poses = np.tile(pose, (len(angles), 1))
        if joint in twins:
            twin, sign = twins[joint]
            poses[:, twin] = np.clip(pose[twin] + sign * (angles - own), *figure.joint_range[twin])
        poses[:, joint] = angles
        centres, margins = _planted_balance(figure, poses, rest, joint in twins)
        sweeps.append(
            Sweep(
                joint=figure.joint_names[joint],
                in_leg=joint in twins,
                limits=(low, high),
                blockers=(below, above),
                angles=angles,
                start=len(down),
                deviations=np.linalg.norm(centres - centres[len(down)], axis=1),
                margins=margins,
            )
        )
    return sweeps


def _steps(first: float, last: float) -> Array:
    return np.linspace(first, last, int(np.ceil(abs(last - first) / _STEP)) + 1)


def _planted_balance(
    figure: Figure, poses: Array, rest: Array, feet_move: bool
) -> tuple[Array, Array]:
    """Centres of mass (N, 3) and margins (N,), with the feet on average turned as at `rest`."""
    pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, poses)
    soles, centres = figure.soles(pos, quat).reshape(-1, 8, 3), figure.centre_of_mass(pos, quat)
    turns = quaternions.multiply(rest[figure.feet], quaternions.inverse(quat[:, figure.feet]))
    back = quaternions.normalise(quaternions.continuous(turns.swapaxes(0, 1)).sum(axis=0))
    middle = soles.mean(axis=1)
    centres = quaternions.rotate(back, centres - middle)
    soles = quaternions.rotate(back[:, None], soles - middle[:, None])
    if feet_move:
        polygons = [convex_hull(corners[:, :2]) for corners in soles]
    else:
        polygons = [convex_hull(soles[0, :, :2])] * len(poses)
    margins = [margin(at[:2], polygon) for at, polygon in zip(centres, polygons, strict=True)]
    return centres, np.array(margins)
