"""Find the backend's command, and start it so that it outlives its caller."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from gaitwright.core.errors import BackendError
from gaitwright.core.files import write_file
from gaitwright.core.home import config_folder, data_folder

FORMAT_VERSION = 1
IDLE_MINUTES = 5


def register_backend() -> Path:
    """Record this Python environment as the backend that the add-on starts for this user."""
    record = {"format_version": FORMAT_VERSION, "python": sys.executable}
    write_file(_record_path(), json.dumps(record).encode(), overwrite=True)
    return _record_path()


def find_backend(preferred: str = "") -> list[str]:
    """The `gaitwright` command: the preferred one, else on PATH, else the registered one."""
    if preferred:
        if command := shutil.which(preferred):
            return [command]
        raise BackendError(
            f"There is no program at {preferred}. "
            "Correct or clear Backend Command in the add-on's preferences."
        )
    if command := shutil.which("gaitwright"):
        return [command]
    try:
        if python := shutil.which(json.loads(_record_path().read_bytes())["python"]):
            return [python, "-m", "gaitwright"]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise BackendError(
        "The Gaitwright backend is not installed. Run `python3 run.py setup` in Gaitwright's "
        "folder, or set Backend Command in the add-on's preferences."
    )


def log_path(port: int) -> Path:
    return data_folder() / f"backend-{port}.log"


def start_backend(port: int, preferred: str = "") -> subprocess.Popen[bytes]:
    """It ends by itself after `IDLE_MINUTES` with no client and no job."""
    command = find_backend(preferred)
    # These would point the backend's Python at Blender's.
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "PYTHONPATH")}
    try:
        data_folder().mkdir(parents=True, exist_ok=True)
        with log_path(port).open("wb") as log:
            return subprocess.Popen(
                [*command, "serve", f"--port={port}", f"--idle-minutes={IDLE_MINUTES}"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=data_folder(),
                env=inherited | {"PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise BackendError(
            f"Cannot start the backend {command[0]}: {error.strerror}. Install it again."
        ) from error


def last_words(log: Path) -> str:
    """The last line of a process's log, which is where its refusal or its exception stands."""
    return log.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]


def _record_path() -> Path:
    return config_folder() / "backend.json"
