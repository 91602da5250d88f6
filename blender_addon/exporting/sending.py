"""The user's side of an export: check it, and hand a copy of the character to a second Blender."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import msgspec
import numpy as np

from gaitwright.core.errors import OutputError
from gaitwright.core.files import refuse_existing
from gaitwright.core.motion import FPS
from gaitwright.core.parts import SIDES
from gaitwright.core.requests.directing import FOOTFALL_MARKERS

from .. import errands
from ..character import is_rig, stored_character
from ..handles import Handle
from ..keying import frame_rate
from ..physical.reading import meshes_of
from ..playback import action_span, frame_span, has_animation, own_action
from ..sampling import sample_motion
from ..tasks import Steps, own_tick
from .order import PRESETS, SIDE_FILE, VIDEO, Choices, Order, Take

MAX_POSES = 3_000_000  # frames times bones


class Clip(NamedTuple):
    name: str
    action: Handle


def check_free(path: Path, choices: Choices) -> None:
    """Refuse before the work, not after it."""
    if not choices.replace:
        refuse_existing(path)
    if PRESETS[choices.preset].engine and not choices.replace_side_files:
        refuse_side_file(Path(f"{path}{SIDE_FILE}"))


def refuse_side_file(path: Path) -> None:
    if path.exists():
        raise OutputError(
            f"{path} already exists. Choose another name, or tick Replace Other Files in the "
            "file browser."
        )


def send(
    armature: Handle, scene: Handle, files: Mapping[Path, Clip | None], choices: Choices
) -> Steps[None]:
    """Write each clip to its file. None stands for what the armature plays."""
    takes = []
    for path, clip in files.items():
        check_free(path, choices)
        takes.append((yield from _take(armature, scene, clip, path, choices.preset)))
    yield own_tick("Copying the character")
    obj, render, units = armature.get(), scene.get().render, scene.get().unit_settings
    skins = _skins(obj, scene.get())
    if editing := next((each for each in (obj, *skins) if each.mode == "EDIT"), None):
        raise OutputError(f"{editing.name} is in Edit Mode. Leave that first.")
    order = Order(
        obj.name,
        [skin.name for skin in skins],
        takes,
        choices,
        (render.fps, render.fps_base),
        1.0 if is_rig(obj) or units.system == "NONE" else units.scale_length,
        _landmarks(obj),
        bpy.context.preferences.filepaths.use_scripts_auto_execute and not bpy.app.autoexec_fail,
    )
    blocks = {obj, *skins, *(clip.action.get() for clip in files.values() if clip)}
    first = next(iter(files))
    doing = f"Writing {first.name}" if len(files) == 1 else f"Writing {len(files)} clips"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        bpy.data.libraries.write(str(Path(folder, "rig.blend")), blocks, path_remap="ABSOLUTE")
        doing = "Filming" if first.suffix.lower() == VIDEO else doing
        yield from errands.run(Path(folder), doing, write=msgspec.to_builtins(order))


def _take(
    armature: Handle, scene: Handle, clip: Clip | None, path: Path, preset: str
) -> Steps[Take]:
    obj = armature.get()
    if obj.type != "ARMATURE" or not obj.data.bones:
        raise OutputError(f"{obj.name} has no bones. Choose an armature.")
    if clip is None and not has_animation(obj):
        raise OutputError(f"{obj.name} has no animation. Give it an action first.")
    action = clip.action.get() if clip else own_action(obj)
    first, last = action_span(action) if clip else frame_span(obj, scene.get())
    if (last - first) * len(obj.data.bones) > MAX_POSES:
        raise OutputError(
            f"{last - first:,.0f} frames of {len(obj.data.bones)} bones are more than "
            f"{MAX_POSES:,} poses. Give the action a shorter manual frame range."
        )
    feet = dict(zip(FOOTFALL_MARKERS, SIDES, strict=True))
    markers = action.pose_markers if action else ()
    falls = [(float(each.frame), feet[each.name]) for each in markers if each.name in feet]
    name, played = (clip.name, action.name) if clip else ((action or obj).name, "")
    # A bake with no markers takes no steps.
    baked = action and action.gaitwright.learned_from
    if PRESETS[preset].engine and not falls and not baked and is_rig(obj):
        motion = yield from sample_motion(armature, scene, clip.action if clip else None)
        earlier = np.roll(motion.contacts, 1, axis=0)
        earlier[0] |= not motion.loop
        step = frame_rate(scene.get()) / FPS
        landings = np.argwhere(motion.contacts & ~earlier).tolist()
        falls = [(first + frame * step, SIDES[foot]) for frame, foot in landings]
    return Take(name, str(path.absolute()), played, first, last, sorted(falls))


def _skins(armature: Any, scene: Any) -> list[Any]:
    """The meshes that it deforms or carries, and any others that are its children and render."""
    skins = meshes_of(armature, scene)
    loose = [obj for obj in armature.children if obj.type == "MESH" and not obj.find_armature()]
    return skins + [
        obj for obj in loose if obj not in skins and obj.users_scene and not obj.hide_render
    ]


def _landmarks(obj: Any) -> list[str]:
    if not is_rig(obj):
        return []
    character = stored_character(obj)
    bodies = [character.rig.parts[f"{side}_thigh"] for side in SIDES]
    names = character.bones.names
    return [names[0], *(names[character.figure.body_names.index(body)] for body in bodies)]
