"""Writing an armature and its actions to files.

`sending` makes an `order` in the user's Blender. The rest runs in a second one (see `errands`),
which reads the poses as evaluated and exports a plain double of the armature.
"""
