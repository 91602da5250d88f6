"""What an action's keys were made from, kept in `action.gaitwright.sliders`."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaitwright.core.errors import MotionError
from gaitwright.core.motion import Motion
from gaitwright.core.requests import Ingredient
from gaitwright.core.sliders import AT_REST, SLIDERS, Values

from .character import FORMAT_VERSION
from .handles import Handle
from .playback import curves_of
from .tasks import Busy, Steps


@dataclass(frozen=True)
class Recipe:
    clips: list[Ingredient]
    values: Values = field(default_factory=AT_REST.copy)
    # Where the sliders stood when the clip was taken from keys that they had already changed.
    start: Values = field(default_factory=AT_REST.copy)


def values_of(action: Any) -> Values:
    return {name: getattr(action.gaitwright.sliders, name) for name in SLIDERS}


def read(action: Any) -> Recipe:
    if action.gaitwright.format_version > FORMAT_VERSION:
        raise MotionError(f"{action.name} is from a newer Gaitwright. Update the add-on.")
    kept = action.gaitwright.sliders
    clips = [Ingredient(c.name, c.is_style, c["content"], c.weight) for c in kept.clips]
    return Recipe(clips, values_of(action), AT_REST | dict(kept.get("start", {})))


def write(action: Handle, recipe: Recipe, motion: Motion) -> Steps[None]:
    kept = action.get().gaitwright.sliders
    for name, value in recipe.values.items():
        setattr(kept, name, value)
    for clip in recipe.clips:
        row = kept.clips.add()
        row.name, row.is_style, row.weight = clip.name, clip.is_style, clip.weight
        row["content"] = clip.content
    kept["start"], kept.pace = recipe.start, _pace(motion)
    digest = yield from _digest(action)
    action.get().gaitwright.sliders.digest = digest


def untouched(action: Handle) -> Steps[bool]:
    """Whether it is still just what its recipe made."""
    digest = action.get().gaitwright.sliders.digest
    return bool(digest) and digest == (yield from _digest(action))


def _digest(action: Handle) -> Steps[str]:
    block = action.get()
    digest = hashlib.sha256(f"{len(block.pose_markers)} {block.use_frame_range}".encode())
    done = 0
    while done < len(curves := curves_of(action.get())):
        curve, points = curves[done], curves[done].keyframe_points
        keys, easing = np.empty(2 * len(points), np.float32), np.empty(len(points), np.int32)
        points.foreach_get("co", keys)
        points.foreach_get("interpolation", easing)
        kinds = [modifier.type for modifier in curve.modifiers if not modifier.mute]
        digest.update(f"{curve.data_path} {curve.array_index} {curve.mute} {kinds}".encode())
        digest.update(keys.tobytes() + easing.tobytes())
        done += 1
        yield Busy("Looking at the keys", done / len(curves))
    return digest.hexdigest()


def _pace(motion: Motion) -> str:
    whole = motion.tiled(2)[: len(motion) + 1] if motion.loop else motion
    steps = (np.diff(whole.contacts.astype(int), axis=0) == 1).sum()
    # From second to second, so that its sway does not count as travel.
    places = whole.root_pos[np.linspace(0, len(whole) - 1, int(motion.seconds) + 1, dtype=int)]
    places = whole.root_pos[[0, -1]] if motion.loop else places
    speed = np.linalg.norm(np.diff(places[:, :2], axis=0), axis=1).sum() / motion.seconds
    return f"{speed:.2f} m/s, {60 * steps / motion.seconds:.0f} steps a minute"
