"""How far a rig's limbs point from the performer's."""

from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion
from gaitwright.motion.anatomy import Anatomy
from gaitwright.motion.goals import bone_directions, own_goals
from gaitwright.motion.ik import Solver
from gaitwright.motion.performance import Performance
from gaitwright.motion.quality import MOST_UNLIKENESS, Likeness

_SAMPLES = 100


def measure_likeness(motion: Motion, performance: Performance, solver: Solver) -> Likeness:
    """`performance` has the same frames as `motion`.

    What the rig forces takes more IK, so it is worked out only where it decides the verdict: for
    sample frames, with the trunk held and the limbs free of floor, footsteps and speed limits.
    """
    anatomy = solver.anatomy
    source = {
        bone: to for bone, to in bone_directions(performance).items() if bone in anatomy.names
    }
    angles = _angles(motion, source, anatomy)
    if angles.mean() <= MOST_UNLIKENESS:
        return Likeness(list(source), angles, 0.0)
    frames = np.unique(np.linspace(0, len(motion) - 1, _SAMPLES).astype(int))
    near, source = motion[frames], {bone: to[frames] for bone, to in source.items()}
    goals = own_goals(near, np.zeros_like(near.contacts), anatomy)
    limbs = {bone: to * anatomy.lengths[bone] for bone, to in source.items()}
    best = solver.unbound(near, replace(goals, vectors=goals.vectors | limbs))
    forced = np.minimum(_angles(best, source, anatomy), angles[frames]).mean()
    return Likeness(list(source), angles, float(min(forced, angles.mean())))


def _angles(motion: Motion, source: dict[str, Array], anatomy: Anatomy) -> Array:
    vectors = anatomy.measure(*anatomy.figure.play(motion))
    own = quaternions.normalise(vectors[:, [anatomy.names.index(bone) for bone in source]])
    cosines = (own * np.stack(list(source.values()), axis=1)).sum(axis=-1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))
