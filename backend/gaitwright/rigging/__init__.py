"""From a rig's files to the models that MuJoCo, Blender and the renderer use."""
