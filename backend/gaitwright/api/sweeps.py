"""Train many runs, and rank them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gaitwright.api.motions import reference
from gaitwright.core.errors import RunError
from gaitwright.core.files import refuse_filled
from gaitwright.core.rig import Rig

__all__ = ["sweep"]


def sweep(
    plan: str | Path | None,
    folder: Path,
    *,
    overrides: dict[str, Any] | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] = lambda ended, trials: None,
) -> dict[str, Any]:
    """Train the trials that the folder lacks, write its report, and give the same as values.

    `plan` is a bundled sweep's name or a sweep file, and `overrides` replace or supply its keys.
    `cluster` is the address of a Ray cluster, and `jobs` the trials at once. A script that calls
    this needs `if __name__ == "__main__":`, as for any use of multiprocessing.
    """
    if jobs is not None and jobs < 1:
        raise RunError(f"Cannot run {jobs} trials at once. Give 1 or more.")
    from gaitwright.sweep.conductor import SUMMARY_FILE, Sweep
    from gaitwright.sweep.plan import read_plan

    if not (folder / SUMMARY_FILE).exists():
        refuse_filled(folder)
    planned, settings = read_plan(plan, overrides or {})
    rig = Rig.load(planned.rig)
    motions = {style: reference(style, rig) for style in planned.styles}
    return Sweep(planned, settings, rig, motions, folder).conduct(cluster, jobs, on_progress)
