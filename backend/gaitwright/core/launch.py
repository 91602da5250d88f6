"""Find the backend's command, and start it so that it outlives its caller."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from gaitwright.core.errors import BackendError
from gaitwright.core.files import write_file
from gaitwright.core.home import config_folder, data_folder

FORMAT_VERSION = 1
IDLE_MINUTES = 5


class Record(msgspec.Struct, omit_defaults=True):
    """The environment that is this user's backend."""

    format_version: int
    python: str
    # Only of one that the add-on has set up:
    build: str = ""
    torch: str = ""


def register_backend(python: str = sys.executable, build: str = "", torch: str = "") -> Path:
    """Record a Python environment as the backend that the add-on starts for this user."""
    record = Record(FORMAT_VERSION, python, build, torch)
    write_file(_record_path(), msgspec.json.encode(record), overwrite=True)
    return _record_path()


def registered() -> Record | None:
    """None too if its Python is gone, as when the Blender that set it up was removed."""
    try:
        record = msgspec.json.decode(_record_path().read_bytes(), type=Record)
    except (OSError, msgspec.DecodeError):
        return None
    return record if shutil.which(record.python) else None


def find_backend(preferred: str = "") -> list[str]:
    """The preferred command, else the add-on's own, else the one on PATH or registered."""
    if preferred:
        if command := shutil.which(preferred):
            return [command]
        raise BackendError(
            f"There is no program at {preferred}. "
            "Correct or clear Backend Command in the add-on's preferences."
        )
    record = registered()
    if not (record and record.build) and (command := shutil.which("gaitwright")):
        return [command]
    if record:
        return [record.python, "-m", "gaitwright"]
    raise BackendError(
        "The Gaitwright backend is not installed. Press Set Up Backend at the top of the "
        "Gaitwright tab, or run `python3 run.py setup` in a checkout."
    )


def same_version(one: str, other: str) -> bool:
    """Each zip stamps its build after `.post`. A checkout has no stamp, and fits any of them."""
    return one == other or one.partition(".post")[0] == other or other.partition(".post")[0] == one


def log_path(port: int) -> Path:
    return data_folder() / f"backend-{port}.log"


def start_backend(port: int, preferred: str = "") -> subprocess.Popen[bytes]:
    """It ends by itself after `IDLE_MINUTES` with no client and no job."""
    command = find_backend(preferred)
    try:
        data_folder().mkdir(parents=True, exist_ok=True)
        return start_process(
            [*command, "serve", f"--port={port}", f"--idle-minutes={IDLE_MINUTES}"],
            log_path(port),
            data_folder(),
        )
    except OSError as error:
        raise BackendError(
            f"Cannot start the backend {command[0]}: {error.strerror}. Install it again."
        ) from error


def start_process(
    command: list[str], log: Path, folder: Path, **variables: str
) -> subprocess.Popen[bytes]:
    """With no console, and none of the settings that would point its Python at Blender's."""
    env = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "PYTHONPATH")}
    # What activating it would do for a conda environment on Windows.
    if (libraries := Path(command[0]).parent / "Library" / "bin").is_dir():
        env["PATH"] = f"{libraries}{os.pathsep}{env.get('PATH', '')}"
    with log.open("wb") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=env | {"PYTHONIOENCODING": "utf-8"} | variables,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def last_words(log: Path) -> str:
    """The last line of a process's log, which is where its refusal or its exception stands."""
    return log.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]


def _record_path() -> Path:
    return config_folder() / "backend.json"
