"""From our Z up to the Y up of glTF and BVH. X stays forward, and Blender turns both back."""

import numpy as np

from gaitwright.core.arrays import Array


def vectors(z_up: Array) -> Array:
    return z_up[..., [0, 2, 1]] * np.array([1.0, 1.0, -1.0])


def rotations(z_up: Array) -> Array:
    """Quaternions, still wxyz."""
    return np.concatenate([z_up[..., :1], vectors(z_up[..., 1:])], axis=-1)
