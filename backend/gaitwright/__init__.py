"""Gaitwright: a walk with attitude, learned under real physics. See `gaitwright.api`.

Blender imports this package too, so this file imports nothing.
"""

__version__ = "0.3.0"
