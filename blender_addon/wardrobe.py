"""The steps that dress a rig and analyse its stance. The rig's own files say what it wears."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mathutils import Matrix, Quaternion

from gaitwright.core.costume import Costume, undressed, worn
from gaitwright.core.home import runs_root
from gaitwright.core.requests.costume import AnalyseStance, Dress, Stances
from gaitwright.core.rig import Rig

from . import link, shell_objects
from .character import character_of, replace_body, stored_character
from .handles import Handle
from .sampling import own_action
from .shell_objects import Mount
from .tasks import Steps, own_tick


@dataclass
class Known:
    """What has been found out about one body. Undo brings it back with that body."""

    costume: Costume
    faults: list[str] = field(default_factory=list)
    stances: Stances | None = None


@functools.lru_cache(maxsize=16)
def _known(rig: Rig) -> Known:
    return Known(worn(rig))


def known(obj: Any) -> Known:
    return _known(stored_character(obj).rig)


def dress(
    rig: Handle, costume: Costume, mount: Mount | None = None, *, stand: bool = False
) -> Steps[list[str]]:
    """Gives the faults of its stance. With `stand`, a rig with no action takes that pose."""
    bare = undressed(character_of(rig.get()).rig).files
    yield own_tick("Dressing the rig")
    dressed = yield from link.ask(Dress(bare, costume), "Dressing the rig")
    body = Rig.from_files(bare | dressed.changed)
    before = known(rig.get()).costume
    # The rest is of its last step, so that no undo or save comes between.
    yield from replace_body(rig, body, dressed.figure)
    obj = rig.get()
    known(obj).faults = dressed.faults
    for shell in before.shells.keys() - costume.shells.keys():
        shell_objects.release(obj, shell)
    if mount:
        shell_objects.mount(obj, mount)
    if stand and own_action(obj) is None:
        _stand(obj)
    obj.update_tag()
    return dressed.faults


def analyse(rig: Handle) -> Steps[Stances]:
    body = character_of(rig.get()).rig
    stances = yield from link.ask(AnalyseStance(body.files), "Sweeping the joints")
    _known(body).stances = stances
    return stances


def run_is_of_another_body(obj: Any) -> bool:
    return _trained_otherwise(stored_character(obj).rig, Path(obj.gaitwright.folder))


@functools.lru_cache(maxsize=16)
def _trained_otherwise(rig: Rig, folder: Path) -> bool:
    # The file may be from someone else, and name any folder.
    paths = [folder / "rig" / name for name in ("model.xml", "rig.toml")]
    return folder.parent.parent == runs_root() and any(
        path.is_file() and path.read_bytes() != rig.files[path.name] for path in paths
    )


def _stand(obj: Any) -> None:
    bones = stored_character(obj).bones
    figure, standing = bones.figure, bones.figure.standing()
    location, turn = bones.root_channels(standing.root_pos[0], standing.root_quat[0])
    obj.pose.bones[bones.names[0]].matrix_basis = Matrix.LocRotScale(
        location, Quaternion(turn), None
    )
    for body, turn in zip(figure.joint_bodies, bones.hinge_rotations(figure.stance), strict=True):
        obj.pose.bones[bones.names[body]].matrix_basis = Quaternion(turn).to_matrix().to_4x4()
