"""Write runs and motions in other formats."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gaitwright.api.runs import rollout
from gaitwright.core.errors import MotionError
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig, bundled_rigs

__all__ = ["export"]


def export(
    source: Path,
    format: str,
    *,
    rig: Rig | None = None,
    command: Sequence[float] | None = None,
    seconds: float = 10.0,
) -> bytes:
    """A motion file, or a rollout of a run, as the content of a file in another format.

    A motion file needs its `rig`, unless that is a bundled one.
    """
    from gaitwright.export.formats import export_motion
    from gaitwright.rigging.model import rig_figure

    if source.is_dir():
        motion = rollout(source, command, seconds)
        return export_motion(motion, Rig.load(source / "rig"), format)
    motion = Motion.load(source)
    for candidate in [rig] if rig else map(Rig.load, bundled_rigs()):
        if rig or rig_figure(candidate).joint_names == motion.joint_names:
            return export_motion(motion, candidate, format)
    raise MotionError(f"{source} is not a motion of a bundled rig. Name its rig with --rig.")
