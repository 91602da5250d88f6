"""Where each client's runs are kept, and how they ended, from one backend to the next."""

from pathlib import Path

import msgspec

from gaitwright.core import messages, wire
from gaitwright.core.errors import RunError
from gaitwright.core.files import write_file
from gaitwright.core.home import runs_folder as runs_folder
from gaitwright.core.requests import Trained
from gaitwright.report import PAGE_FILE

FORMAT_VERSION = 1
_OUTCOME = "outcome.json"


class _Outcome(msgspec.Struct):
    format_version: int
    trained: Trained


def list_runs(runs: Path) -> list[str]:
    names = (path.name for path in runs.glob("*") if path.is_dir())
    return sorted(filter(messages.is_job_id, names), reverse=True)


def find_run(runs: Path, name: str) -> Path:
    if not (runs / name).is_dir():
        raise RunError(
            f"The backend has no run {name} in {runs}. Choose the backend that trained it in the "
            "add-on's preferences, or train again."
        )
    return runs / name


def read_report(runs: Path, name: str) -> bytes:
    path = find_run(runs, name) / PAGE_FILE
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise RunError(
            "This run has no report: it has not ended, was cut short, or is from an older "
            "Gaitwright. A training that ends now will have one."
        ) from error
    except OSError as error:
        raise RunError(f"Cannot read {path}: {error.strerror}. Check the file.") from error


def list_files(folder: Path) -> dict[str, int]:
    """Each file's size, by its name within the run. Not those that are half written, nor links."""
    inside = folder.resolve()
    return {
        path.relative_to(inside).as_posix(): path.stat().st_size
        for path in sorted(inside.rglob("*"))
        if path.is_file() and path.suffix != ".partial" and path.resolve() == path
    }


def store_outcome(folder: Path, trained: Trained) -> None:
    write_file(folder / _OUTCOME, msgspec.json.encode(_Outcome(FORMAT_VERSION, trained)))


def stored_ending(runs: Path, job: str) -> messages.Ending:
    """The answer for a job that this backend does not hold in memory."""
    if not (runs / job).is_dir():
        return messages.Failed(
            job, "The backend does not know this job; it may have been restarted. Try again."
        )
    try:
        outcome = msgspec.json.decode((runs / job / _OUTCOME).read_bytes(), type=_Outcome)
    except (OSError, msgspec.DecodeError):
        return messages.Failed(
            job, "This training was cut short. Bake its last checkpoint, or continue it."
        )
    trained = msgspec.structs.replace(outcome.trained, folder=str(runs / job))  # it may have moved
    return messages.Done(job, msgspec.Raw(wire.encode(trained)))
