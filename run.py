"""Set Gaitwright up in this folder, and run it.

python3 run.py demo [OPTIONS]   train the swagger on the mascot and film it
python3 run.py test [OPTIONS]   run the linters and the tests
python3 run.py setup            install the backend, and build the add-on into dist/
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from ctypes.util import find_library
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Blender as a module exists for these Pythons alone, and needs a NumPy of its own.
BPY = {(3, 11): "bpy==4.5.*", (3, 13): "bpy==5.2.*"}
BLENDER_LIBRARIES = ["libgl1", "libsm6", "libxfixes3", "libxi6", "libxrender1", "libxkbcommon0"]
BLENDER_LIBRARIES += ["libegl1", "libegl-mesa0", "libgl1-mesa-dri"]  # to render with no screen


def call(*command: str | Path, cwd: Path | None = None) -> None:
    process = subprocess.Popen(command, cwd=cwd)
    while process.returncode is None:
        try:
            process.wait()
        except KeyboardInterrupt:
            continue  # the child gets Ctrl-C too, and may have a policy to save
    if process.returncode:
        sys.exit(process.returncode)


def environment(name: str, *requirements: str) -> Path:
    """The Python of a virtual environment that has the requirements."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = repr((ROOT, requirements)).encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp = folder / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if not stamp.exists():
        print(f"Setting up {name}; the first time takes a few minutes.", file=sys.stderr)
        if not python.exists():
            venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        call(python, "-m", "pip", "install", "--quiet", *requirements, cwd=ROOT)
        stamp.touch()
    return python


def set_up_blender() -> None:
    if sys.version_info[:2] not in BPY:
        print("The Blender tests need Python 3.11 or 3.13, and will be skipped.", file=sys.stderr)
        return
    python = environment(".venv-blender", BPY[sys.version_info[:2]])
    loads = subprocess.run([python, "-c", "import bpy"], capture_output=True).returncode == 0
    if shutil.which("apt-get") and not (loads and find_library("EGL")):
        print("Installing the system libraries that Blender needs.", file=sys.stderr)
        sudo = ["sudo"] if os.geteuid() else []
        call(*sudo, "apt-get", "update", "-qq")
        call(*sudo, "apt-get", "install", "-y", "--no-install-recommends", *BLENDER_LIBRARIES)


def main(job: str = "", *options: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Gaitwright needs Python 3.11 or newer. Run this with one.")
    if job == "test":
        python = environment(".venv", "--editable", ".[dev]")
        set_up_blender()
        for tool in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
            call(python.parent / tool[0], *tool[1:], cwd=ROOT)
        call(python, "-m", "pytest", "--numprocesses=2", *options, cwd=ROOT)
    elif job == "demo":
        call(environment(".venv", "--editable", "."), "-m", "gaitwright", "demo", *options)
    elif job == "setup":
        python = environment(".venv", "--editable", ".")
        call(python, "-m", "gaitwright", "register")
        call(python, ROOT / "build_addon.py")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
