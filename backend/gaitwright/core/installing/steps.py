"""The set-up, as a generator that never waits: each step is another process.

Every set-up makes a new environment, which becomes the backend only once it works. So a failure
or a cancel, at any moment, leaves the one from before as it was.
"""

import contextlib
import os
import re
import shutil
import sqlite3
import sys
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from gaitwright.core import launch
from gaitwright.core.errors import BackendError
from gaitwright.core.home import data_folder, environments_root
from gaitwright.core.installing import pip_output
from gaitwright.core.installing.systems import GIGABYTES, System, torch_for_driver

Progress = tuple[str, float]

_CONDA_SOLVER = "py-rattler==0.28.*"
# With MKL there would be a second OpenMP beside torch's, which ends the process.
_CONDA_BASE = ("python 3.13.*", "libblas * *openblas")
_WORKS = "works"  # a file in each environment that was completed
_TRIAL = "import gaitwright.service.handlers, gaitwright.api, torch; print(torch.__version__)"
_REMOVE = "import shutil, sys; [shutil.rmtree(path, ignore_errors=True) for path in sys.argv[1:]]"


def log_path() -> Path:
    return data_folder() / "set-up.log"


def wheel_version(wheel: Path) -> str:
    return wheel.name.split("-")[1]


def set_up(
    wheel: Path, pip: Path, torch: str = "auto", system: System | None = None
) -> Generator[Progress, None, None]:
    """Install `wheel` with the pip in the wheel `pip`, and register it. Closing cancels."""
    system = system or System()
    system.check(torch)
    try:
        with _alone():
            log_path().write_bytes(b"")
            yield from _remove([each for each in _environments() if not (each / _WORKS).exists()])
            folder = Path(tempfile.mkdtemp(prefix="", dir=environments_root()))
            try:
                python, build = yield from _build(folder, wheel, pip, torch, system)
            except BaseException:
                _start_removing([folder])
                raise
            (folder / _WORKS).touch()
            launch.register_backend(str(python), wheel_version(wheel), build)
            _start_removing([folder / "tmp"])
    except OSError as error:
        raise BackendError(
            f"Cannot set up the backend in {environments_root()}: {error.strerror}. "
            "Free some space or allow writing there, and try again."
        ) from error


def remove_replaced() -> None:
    """Call it only while no backend runs from them. It does not wait."""
    if record := launch.registered():
        working = [each for each in _environments() if (each / _WORKS).exists()]
        _start_removing([each for each in working if each not in Path(record.python).parents])


def _build(
    folder: Path, wheel: Path, pip: Path, torch: str, system: System
) -> Generator[Progress, None, tuple[Path, str]]:
    """Gives the environment's Python, and the version of its torch."""
    scratch, home = folder / "tmp", folder / "env"
    scratch.mkdir()

    def run(
        doing: Progress, *command: object, follow: Callable[[str], Progress] | None = None
    ) -> Generator[Progress, None, str]:
        return _run(scratch, doing, list(map(str, command)), follow)

    if torch == "auto":
        torch = "cpu"
        if tool := shutil.which("nvidia-smi"):
            query = ("--query-gpu=driver_version", "--format=csv,noheader")
            with contextlib.suppress(BackendError):  # a driver with no card
                torch = torch_for_driver((yield from run(("Looking for CUDA", 0.0), tool, *query)))
    if (free := shutil.disk_usage(folder).free / 1e9) < GIGABYTES[torch]:
        raise BackendError(
            f"The backend needs {GIGABYTES[torch]} GB in {environments_root()}, where "
            f"{free:.1f} GB are free. Free some space, and try again."
        )

    install = (pip / "pip", "install", "--only-binary=:all:", "--no-user", "--no-input")
    making = ("Making an environment", 0.0)
    if system.needs_conda:
        tools, script = scratch / "tools", Path(__file__).with_name("conda.py")
        yield from run(making, sys.executable, "-I", *install, f"--target={tools}", _CONDA_SOLVER)
        specs = (*_CONDA_BASE, f"pinocchio-python {_wanted_pinocchio(wheel)}")
        fetching = ("Fetching Python and Pinocchio", 0.0)
        yield from run(fetching, sys.executable, "-I", script, tools, home, *specs)
    else:
        yield from run(making, sys.executable, "-I", "-m", "venv", "--without-pip", home)
    python = home / ("python.exe" if os.name == "nt" else "bin/python")

    config = yield from run(making, python, pip / "pip", "config", "list")
    log_path().write_bytes(b"")  # an index's address may hold a password
    yield from run(
        ("Installing the libraries", 0.0),
        *(
            python,
            "-u",
            *install,
            "--progress-bar=raw",
            "--no-warn-script-location",
            "--no-compile",
        ),
        *system.torch_options(torch, config),
        f"{wheel}[gpu]" if torch == "cuda" else wheel,
        follow=lambda output: pip_output.progress(output, home),
    )
    said = yield from run(("Starting it once", 0.95), python, "-c", _TRIAL)
    return python, said.split()[-1]


def _run(
    scratch: Path, doing: Progress, command: list[str], follow: Callable[[str], Progress] | None
) -> Generator[Progress, None, str]:
    """Gives what the command has printed."""
    log, seen, state = scratch / "output", 0, doing
    # Downloads go beside the environment: /tmp may be small, and a cancel would leave them there.
    variables = {"TMPDIR": str(scratch), "PYTHONNOUSERSITE": "1", "PIP_REQUIRE_VIRTUALENV": "0"}
    process = launch.start_process(command, log, scratch, **variables)
    try:
        while process.poll() is None:
            if follow and ((size := log.stat().st_size) != seen or "Installing" in state[0]):
                seen, state = size, follow(log.read_text("utf-8", errors="replace"))
            yield state
    finally:
        process.kill()
        process.wait()
        output = log.read_text("utf-8", errors="replace")
        with log_path().open("a", encoding="utf-8") as kept:
            kept.write(f"{doing[0]}\n{output}\n")
    if process.returncode:
        raise BackendError(f"{doing[0]} failed. {pip_output.cause(output)} See {log_path()}.")
    return output


def _wanted_pinocchio(wheel: Path) -> str:
    """The versions that the wheel asks for, such as ">=4.1". pip knows conda's as `pin` too."""
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        found = re.search(r"^Requires-Dist: pin([<>=][^;\s]+)", archive.read(name).decode(), re.M)
    return found[1] if found else "*"


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    """SQLite's lock works on every system, and ends with its process."""
    environments_root().mkdir(parents=True, exist_ok=True)
    path = environments_root() / "lock"
    path.touch()
    with contextlib.closing(sqlite3.connect(path, timeout=0)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise BackendError("Another Blender is setting up the backend. Wait for it.") from error
        yield


def _environments() -> list[Path]:
    return [each for each in environments_root().glob("*") if each.is_dir()]


def _start_removing(folders: list[Path]) -> Callable[[], int | None]:
    """Tens of thousands of files take seconds. Gives the process's `poll`."""
    if not folders:
        return lambda: 0
    command = [sys.executable, "-I", "-c", _REMOVE, *map(str, folders)]
    return launch.start_process(command, Path(os.devnull), environments_root()).poll


def _remove(folders: list[Path]) -> Iterator[Progress]:
    poll = _start_removing(folders)
    while poll() is None:
        yield "Tidying up", 0.0
