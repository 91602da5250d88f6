"""What the days of sliders and of controls share."""

import bpy
import numpy as np
from session import part, rig


def seen(action=None):
    """What Train would send."""
    handle = part("handles").Handle
    chosen = action and handle(action)
    steps = part("sampling").sample_as_seen(handle(rig()), handle(bpy.context.scene), chosen)
    return part("tasks").start("test", "Sample", steps).wait()


def body_error(a, b):
    """The farthest that a body's centre of mass is from itself in two motions, in metres."""
    from gaitwright.core.quaternions import rotate

    figure = part("character").character_of(rig()).figure
    first, second = (
        pos + rotate(quat, figure.mass_centres) for pos, quat in map(figure.play, (a, b))
    )
    return np.linalg.norm(first - second, axis=-1).max()
