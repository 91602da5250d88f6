"""How long an animator waits from moving a slider until its keys are on the rig.

Run it with the backend's Python. Like `addon.py`, it runs itself again in Blender's.
"""

import itertools
import sys
import tempfile
from pathlib import Path
from typing import Any

from in_blender import installed, prepare, run_in_blender, timed


def outside() -> None:
    from gaitwright.core.rig import Rig
    from gaitwright.motion.styles import style_motion

    walk = style_motion("swagger", Rig.load("mascot")).lasting(60)
    with tempfile.TemporaryDirectory() as name:
        for seconds in (5, 60):
            walk[: seconds * 50].save(Path(name, f"{seconds}.npz"))
        prepare(name)
        run_in_blender(__file__, name)


def inside(folder: Path) -> None:
    shares = itertools.cycle((0.7, 1.2, 0.9, 1.4, 1.1, 0.8))

    def drag() -> Any:
        return studio.restyle(rig, attitude=next(shares))

    print(f"{'':<44}{'to preview':>14}{'longest tick':>14}")
    with installed(folder) as studio:
        rig = studio.add_rig().wait()
        studio.retarget(rig, "swagger").wait()
        timed("Attitude on a style", drag)
        timed("Take it over with the controls", lambda: studio.take_over(rig, 6))
        timed("Attitude on those keys, the first time", drag, 1)
        timed("Attitude on those keys", drag)
        studio.add_to_mix(rig, "sneak").wait()
        timed("A weight in a mix of two", lambda: studio.weigh_mix(rig, [next(shares), 1.0]))
        timed("Attitude on that mix", drag)
        for seconds in (5, 60):
            studio.retarget(rig, folder / f"{seconds}.npz").wait()
            timed(f"Attitude on a take of {seconds} s", drag)


if __name__ == "__main__":
    inside(Path(sys.argv[1])) if sys.argv[1:] else outside()
