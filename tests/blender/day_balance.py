"""The stability preview."""

import bpy
from session import blender_stays_light, live, part, rig


def balance_overlay():
    part("studio").add_rig().wait()
    bpy.context.view_layer.update()
    assert part("overlay").rig_balance(rig()).margin > 0.03
    rig().pose.bones["pelvis"].rotation_quaternion = (0.97, 0.25, 0, 0)
    bpy.context.view_layer.update()
    assert part("overlay").rig_balance(rig()).margin < 0


STAGES = [balance_overlay, blender_stays_light]


if __name__ == "__main__":
    live(STAGES)
