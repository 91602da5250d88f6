"""Copying a run from a backend on another computer, so that it plays without that."""

import shutil
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

from gaitwright.core.client import Client
from gaitwright.core.errors import OutputError, RunError
from gaitwright.core.files import leaves_folder, refuse_filled
from gaitwright.core.home import runs_folder
from gaitwright.core.keys import own_keys
from gaitwright.core.requests import Request
from gaitwright.core.requests.homecoming import FetchRunPiece, ListRunFiles

MAX_RUN_BYTES = 8 << 30


def own_runs() -> Path:
    """Where this computer's backend looks for this user's runs."""
    return runs_folder(own_keys("client").public.decode())


def fetch_run(client: Client, run: str, folder: Path) -> Generator[float, None, None]:
    """Copies an ended run, wholly or not at all. It yields the share that has come."""
    refuse_filled(folder)
    sizes = yield from _ask(client, ListRunFiles(run), 0.0)
    _check(sizes)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(".partial", ".", folder.parent))
        try:
            yield from _copy(client, run, sizes, scratch / "run")
            if folder.exists():
                folder.rmdir()
            (scratch / "run").rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise OutputError(
            f"Cannot copy the run to {folder}: {error.strerror}. Free some space and try again."
        ) from error


def _check(sizes: dict[str, int]) -> None:
    for name in filter(leaves_folder, sizes):
        raise RunError(f"The run's file {name!r} lies outside its folder. Train again.")
    if sum(max(size, 0) for size in sizes.values()) > MAX_RUN_BYTES:
        raise RunError(f"The run has over {MAX_RUN_BYTES >> 30} GB. Copy its folder by hand.")


def _copy(
    client: Client, run: str, sizes: dict[str, int], draft: Path
) -> Generator[float, None, None]:
    draft.mkdir()
    done, total = 0, sum(sizes.values())
    for name, size in sizes.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        with (draft / name).open("xb") as file:
            while file.tell() < size:
                request = FetchRunPiece(run, name, file.tell())
                piece = yield from _ask(client, request, done / max(total, 1))
                if not 0 < len(piece) <= size - file.tell():
                    raise RunError("The run changed while it was copied. Wait for it to end.")
                done += file.write(piece)


def _ask(client: Client, request: Request, share: float) -> Generator[float, None, Any]:
    job = client.submit(request)
    while not job.ending:
        yield share
        client.poll()
    return job.result()
