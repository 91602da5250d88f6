"""Write runs, motions and rigs in other formats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from gaitwright.api.runs import rollout
from gaitwright.core.acting import PLAIN, Acting
from gaitwright.core.errors import MotionError, OutputError
from gaitwright.core.handover import TARGETS
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig, bundled_rigs

__all__ = ["export", "export_rig"]


def export(
    source: Path,
    format: str,
    *,
    rig: Rig | None = None,
    command: Sequence[float] | None = None,
    seconds: float = 10.0,
    acting: Acting = PLAIN,
    on_note: Callable[[str], None] = lambda _: None,
) -> bytes:
    """A motion file, a rollout of a run or a run's policy, as the content of a file.

    A motion file needs its `rig`, unless that is a bundled one.
    """
    from gaitwright.export import formats

    formats.check_format(format, formats.FORMATS | TARGETS)
    if format in formats.RIG_FORMATS:
        raise OutputError(f"A rig in {format} is several files. Use `export_rig`.")
    if format == "onnx":
        from gaitwright.export.policy import policy_onnx
        from gaitwright.task.run import Run

        return policy_onnx(Run.open(source))
    if source.is_dir():
        motion = rollout(source, command, seconds, acting=acting, on_note=on_note)
    else:
        motion = Motion.load(source)
    return formats.export_motion(motion, _rig_of(source, rig), format)


def export_rig(
    source: str | Path, format: str, name: str, *, rig: Rig | None = None
) -> dict[str, bytes]:
    """A rig, or that of a run or a motion, as the file `name` and its meshes, by relative path."""
    from gaitwright.export import formats

    path = Path(source)
    if (path / "run.json").is_file() or path.is_file():
        return formats.export_rig(_rig_of(path, rig), format, name)
    return formats.export_rig(Rig.load(path if path.exists() else str(source)), format, name)


def _rig_of(source: Path, given: Rig | None) -> Rig:
    from gaitwright.rigging.model import rig_figure

    if source.is_dir():
        return Rig.load(source / "rig")
    if given:
        return given
    joints = Motion.load(source).joint_names
    for rig in map(Rig.load, bundled_rigs()):
        if rig_figure(rig).joint_names == joints:
            return rig
    raise MotionError(f"{source} is not a motion of a bundled rig. Name its rig with --rig.")
