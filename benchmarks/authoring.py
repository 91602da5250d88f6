"""How long an animator waits from moving a slider until its keys are on the rig.

Run it with the backend's Python. Like `addon.py`, it runs itself again in Blender's.
"""

import itertools
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from addon import BLENDER, ROOT, _part, _time


def outside() -> None:
    from gaitwright.core.rig import Rig
    from gaitwright.motion.styles import style_motion

    walk = style_motion("swagger", Rig.load("mascot")).lasting(60)
    with tempfile.TemporaryDirectory() as name:
        for seconds in (5, 60):
            walk[: seconds * 50].save(Path(name, f"{seconds}.npz"))
        env = os.environ | {"GAITWRIGHT_HOME": name, "BLENDER_USER_RESOURCES": name}
        blender = os.environ.get("GAITWRIGHT_BLENDER_PYTHON", str(BLENDER))
        for command in (
            [sys.executable, "-m", "gaitwright", "register"],
            [sys.executable, str(ROOT / "build_addon.py"), "-o", name],
            [blender, __file__, name],
        ):
            subprocess.run(command, env=env, check=True)


def inside(folder: Path) -> None:
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    archive = str(next(folder.glob("*.zip")))
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default")
    studio, link = _part("studio"), _part("link")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link.preferences().port = listener.getsockname()[1]
    shares = itertools.cycle((0.7, 1.2, 0.9, 1.4, 1.1, 0.8))

    def drag() -> Any:
        return studio.restyle(rig, attitude=next(shares))

    print(f"{'':<44}{'to preview':>14}{'longest tick':>14}")
    try:
        rig = studio.add_rig().wait()
        studio.retarget(rig, "swagger").wait()
        _time("Attitude on a style", drag)
        _time("Take it over with the controls", lambda: studio.take_over(rig, 6))
        _time("Attitude on those keys, the first time", drag, 1)
        _time("Attitude on those keys", drag)
        studio.add_to_mix(rig, "sneak").wait()
        _time("A weight in a mix of two", lambda: studio.weigh_mix(rig, [next(shares), 1.0]))
        _time("Attitude on that mix", drag)
        for seconds in (5, 60):
            studio.retarget(rig, folder / f"{seconds}.npz").wait()
            _time(f"Attitude on a take of {seconds} s", drag)
    finally:
        link.client().process.kill()
    sys.stdout.flush()
    os._exit(0)  # Blender as a module can hang while Python shuts down


if __name__ == "__main__":
    inside(Path(sys.argv[1])) if sys.argv[1:] else outside()
