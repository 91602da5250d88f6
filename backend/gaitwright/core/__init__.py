"""Types and maths that need only NumPy, and so also run inside Blender."""
