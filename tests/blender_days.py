"""Starts the scripts in blender/, each in a clean Blender with the built add-on and a backend."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from blender.ports import free_port

ROOT = Path(__file__).resolve().parent.parent
DEFAULT = ROOT / ".venv-blender" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PYTHON = Path(os.environ.get("GAITWRIGHT_BLENDER_PYTHON", DEFAULT))

needs_blender = pytest.mark.skipif(
    not PYTHON.exists(), reason=f"needs Blender as a module: {PYTHON}"
)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


def live_day(name, addon, folder, data):
    (folder / "user").mkdir()
    env = os.environ | {
        "BLENDER_USER_RESOURCES": str(folder / "user"),
        "GAITWRIGHT_HOME": str(folder / "home"),
        "PATH": os.defpath,
    }
    run(sys.executable, "-m", "gaitwright", "register", env=env)
    script = ROOT / "tests" / "blender" / f"{name}.py"
    found = [data] if data.is_dir() else []
    run(PYTHON, script, addon, folder, free_port(), *found, env=env, cwd=folder, timeout=900)
    return folder
