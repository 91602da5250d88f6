"""Make rigs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gaitwright.core.files import refuse_filled
from gaitwright.core.robot_files import gather_robot

if TYPE_CHECKING:
    from gaitwright.rigging.importing import Imported


__all__ = ["import_rig"]


def import_rig(file: str | Path, folder: Path | None = None) -> Imported:
    """The `rig` of a URDF or MJCF robot, and its `repairs`. Saves it in a new or empty `folder`."""
    if folder is not None:
        refuse_filled(folder)
    files = gather_robot(Path(file))
    from gaitwright.rigging.importing import import_robot

    imported = import_robot(files)
    if folder is not None:
        imported.rig.save(folder)
    return imported
