"""From a 24 fps cycle of four hand-set poses, on the spot, to the verdict of the Train button.

Run it with the backend's Python. Like `addon.py`, it runs itself again in Blender's.
"""

import sys
import tempfile
from pathlib import Path

from in_blender import from_tests, installed, part, prepare, run_in_blender


def inside(folder: Path) -> None:
    import bpy

    with installed(folder) as studio:
        bpy.context.scene.render.fps = 24
        rig = studio.add_rig().wait()
        bpy.ops.gaitwright.new_cycle(frames=24)
        from_tests("cycle").key_walk(rig)
        bpy.ops.gaitwright.train()
        trained = part("tasks").latest["train"].wait()
        outcome = "Finished" if trained.ready else "Not finished"
        print(f"{outcome} after {trained.seconds:.0f} s and {trained.samples:,} samples.")
        print(trained.verdict)


if __name__ == "__main__":
    if sys.argv[1:]:
        inside(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as name:
        prepare(name)
        run_in_blender(__file__, name)
