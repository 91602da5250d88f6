"""Sliders, mixes, and what Train samples."""

import bpy
import numpy as np
from session import finish, live, ops, part, rig, sampled


def seen():
    handle = part("handles").Handle
    steps = part("sampling").sample_as_seen(handle(rig()), handle(bpy.context.scene))
    return part("tasks").start("test", "Sample", steps).wait()


def a_clean_action_is_trained_as_it_is():
    ops.add_rig()
    finish("rig")
    assert not part("sampling").has_animation(rig())
    ops.retarget()
    assert finish("motion").gaitwright.sliders.attitude == 1
    assert part("sampling").has_animation(rig())
    assert seen().loop and np.allclose(seen().joint_pos, sampled().joint_pos)
    ops.mirror()
    finish("motion")


STAGES = [a_clean_action_is_trained_as_it_is]

if __name__ == "__main__":
    live(STAGES)
