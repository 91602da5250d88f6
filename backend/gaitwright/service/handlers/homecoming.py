"""Handing a run's files to their owner."""

from gaitwright.core.errors import RunError
from gaitwright.core.requests.homecoming import PIECE_BYTES, FetchRunPiece, ListRunFiles
from gaitwright.service import runs
from gaitwright.service.handlers.base import handle
from gaitwright.service.worker import Work


@handle.register
def _list_run_files(request: ListRunFiles, work: Work) -> dict[str, int]:
    return runs.list_files(runs.find_run(work.runs, request.run))


@handle.register
def _fetch_run_piece(request: FetchRunPiece, work: Work) -> bytes:
    folder = runs.find_run(work.runs, request.run)
    if request.name not in runs.list_files(folder):
        raise RunError(f"The run {request.run} has no file {request.name!r}. Fetch it again.")
    with (folder / request.name).open("rb") as file:
        file.seek(request.offset)
        return file.read(PIECE_BYTES)
