"""A run that walks with no training, and so is the same every time: the base policy on a style.

As a script, it is made among the runs of this user's client, under the name that is given.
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


def base_run(folder, style="walk"):
    rig = Rig.load("mascot")
    motions = [style_motion(style, rig)]
    learner, _ = new_learner(Material.of(motions, rig), rig, Recipe(), 0, None)
    run = Run.create(folder, rig, motions, {})
    run.write(POLICY, learner.controller.to_bytes())
    return run


if __name__ == "__main__":
    base_run(runs_folder(own_keys("client").public.decode()) / sys.argv[1])
