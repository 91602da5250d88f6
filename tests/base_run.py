"""A run that walks with no training, and so is the same every time: the base policy on a style.

As a script, it is made among the runs of this user's client, under the name that is given,
and with any styles that follow it.
"""

import sys

from gaitwright.core.keys import own_keys
from gaitwright.core.rig import Rig
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.styles import style_motion
from gaitwright.service.runs import runs_folder
from gaitwright.task.material import Material
from gaitwright.task.run import POLICY, Run


def base_run(folder, *styles):
    rig = Rig.load("mascot")
    names = list(styles or ["walk"])
    motions = [style_motion(name, rig) for name in names]
    learner, _ = new_learner(Material.of(motions, rig, names), rig, Recipe(), 0, None)
    run = Run.create(folder, rig, motions, {"names": names})
    run.write(POLICY, learner.controller.to_bytes())
    return run


if __name__ == "__main__":
    base_run(runs_folder(own_keys("client").public.decode()) / sys.argv[1], *sys.argv[2:])
