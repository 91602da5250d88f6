"""A walk on the spot, as an animator would key it on the controls."""

import bpy
import numpy as np

# Half a cycle, by frame: each control's location in metres and rotation in degrees.
HALF_CYCLE = {
    1: {
        "IK hips": ((0, 0, -0.025), (0, 0, 0)),
        "IK chest": ((0, 0, 0), (-3, 0, 8)),
        "IK foot.L": ((0, 0.115, 0), (12, 0, 5)),
        "IK foot.R": ((0, -0.115, 0), (-15, 0, -5)),
        "IK hand.L": ((-0.02, -0.1, 0.03), (-20, 0, 0)),
        "IK hand.R": ((0.02, 0.14, 0.09), (50, 0, 0)),
        "IK head": ((0, 0, 0), (5, 0, -6)),
    },
    7: {
        "IK hips": ((0, 0, -0.005), (0, 0, 0)),
        "IK chest": ((0, 0, 0), (-3, -3, 0)),
        "IK foot.L": ((0, 0, 0), (0, 0, 5)),
        "IK foot.R": ((0, 0, 0.06), (-5, 0, -5)),
        "IK hand.L": ((-0.02, 0.02, 0.02), (10, 0, 0)),
        "IK hand.R": ((0.02, 0.02, 0.02), (10, 0, 0)),
        "IK head": ((0, 0, 0), (9, 0, 0)),
    },
}


def key_walk(rig):
    """A contact pose and a passing pose, each pasted flipped half a cycle later."""
    bones = rig.pose.bones

    def key(frame):
        for name in HALF_CYCLE[1]:
            for path in ("location", "rotation_euler"):
                bones[name].keyframe_insert(path, frame=frame, options={"INSERTKEY_CYCLE_AWARE"})

    bpy.ops.pose.select_all(action="SELECT")
    for frame, pose in HALF_CYCLE.items():
        for name, (location, degrees) in pose.items():
            bones[name].location, bones[name].rotation_euler = location, np.radians(degrees)
        key(frame)
        bpy.ops.pose.copy()
        bpy.ops.pose.paste(flipped=True)
        key(frame + 12)
