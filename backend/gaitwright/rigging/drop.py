"""The drop test: let a rig fall a little in physics, with its servos only holding a pose."""

import copy

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.figure import Figure
from gaitwright.core.rig import Rig
from gaitwright.core.stance import STANDING_SECONDS, Drop
from gaitwright.rigging.floor import add_floor
from gaitwright.rigging.model import compile_spec, rig_spec

DROP_HEIGHT = 0.02  # for legs of the standard length
_TIMESTEP = 0.002
_STEPS_A_LOOK = 10
# A policy balances on soft servos. What no policy makes up for shows with servos this much stiffer.
_BRACED = 5.0
_FALLEN_TILT = np.radians(25)
_FALLEN_HEIGHT = 0.8  # of the standing height


class DropTest:
    def __init__(self, rig: Rig) -> None:
        spec = rig_spec(rig)
        add_floor(spec)
        spec.option.timestep = _TIMESTEP
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.compiler.discardvisual = True
        self._own = compile_spec(spec, rig)
        self._braced = copy.copy(self._own)
        self._braced.actuator_gainprm[:, 0] *= _BRACED
        self._braced.actuator_biasprm[:, 1:3] *= [_BRACED, np.sqrt(_BRACED)]

    def run(self, figure: Figure) -> Drop:
        """In the stance of `figure`."""
        seconds = _seconds_up(self._own, figure)
        if seconds >= STANDING_SECONDS:
            return Drop(seconds, passed=True)
        return Drop(seconds, passed=_seconds_up(self._braced, figure) >= STANDING_SECONDS)


def _seconds_up(model: mujoco.MjModel, figure: Figure) -> float:
    data = mujoco.MjData(model)
    raised = [0.0, 0.0, figure.stance_height + DROP_HEIGHT * figure.scale]
    data.qpos = np.concatenate([raised, quaternions.IDENTITY, figure.stance])
    data.ctrl = figure.stance
    for step in range(0, round(STANDING_SECONDS / _TIMESTEP), _STEPS_A_LOOK):
        mujoco.mj_step(model, data, _STEPS_A_LOOK)
        upright = data.xmat[1, 8] > np.cos(_FALLEN_TILT)
        # MuJoCo answers a blow-up by starting again, which would look like standing.
        exploded = data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number > 0
        if exploded or not upright or data.qpos[2] < _FALLEN_HEIGHT * figure.stance_height:
            return step * _TIMESTEP
    return STANDING_SECONDS
