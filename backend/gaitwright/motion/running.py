"""Make a stride of a human's run one that a rig's stiff feet and its motors can make."""

from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP
from gaitwright.motion.dynamics import FootPlan, feasible
from gaitwright.rigging.model import rig_figure

_HEEL_STRIKE = 0.07  # radians at most; from a steeper landing a rigid sole slaps down
_ROLLING_OFF = 6  # frames
_HIGHEST_HERTZ = 8
_LEEWAY = 0.08  # radians
_CLEARANCE = 0.005  # metres under a swinging foot, for standard legs


def runnable(cycle: Motion, rig: Rig) -> Motion:
    """A straight loop with flatter feet, and a bounce and sway that gravity allows."""
    figure = rig_figure(rig)
    pos, quat = figure.play(cycle)
    soles = figure.soles(pos, quat)
    toes, heels = soles[:, :, [0, 3]].mean(axis=2), soles[:, :, [1, 2]].mean(axis=2)
    along = quaternions.normalise(toes - heels)
    raised = np.arcsin(along[..., 2:])
    # A human rises onto the toes under twice the body's weight, which no ankle motor carries.
    loaded = cycle.contacts & np.roll(cycle.contacts, -1, axis=0)
    since = signals.frames_to(np.tile(loaded, (3, 1)))[len(cycle) : -len(cycle), :, None]
    tipped = raised * signals.smoothstep(since / _ROLLING_OFF)
    kept = np.where(raised > 0, _HEEL_STRIKE * np.tanh(raised / _HEEL_STRIKE), tipped)
    hinge = quaternions.normalise(np.cross(UP, along))
    flatten = quaternions.from_rotation_vector(hinge * (raised - kept))
    pivot = np.where(raised > 0, heels, toes)
    foot_pos = pivot + quaternions.rotate(flatten, pos[:, figure.feet] - pivot)
    foot_quat = quaternions.multiply(flatten, quat[:, figure.feet])
    least = np.tile([-np.inf, -np.inf, _CLEARANCE * figure.scale], (len(cycle), 1))
    run = feasible(
        cycle, FootPlan(foot_pos, foot_quat, least, np.full_like(least, np.inf)), rig, _LEEWAY
    )
    # So short a stance puts kinks into the knees, which would come out as a tremble.
    spectrum = np.fft.rfft(run.joint_pos, axis=0)
    spectrum[np.fft.rfftfreq(len(run), 1 / FPS) > _HIGHEST_HERTZ] = 0
    return replace(run, joint_pos=np.fft.irfft(spectrum, len(run), axis=0))
