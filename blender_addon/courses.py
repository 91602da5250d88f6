"""Where the scene says to go: keyed commands, a curve or a target, as the rig sees them.

The rig's object stands at the origin of its own floor and faces +X.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from gaitwright.core.arrays import Array
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS
from gaitwright.core.requests.directing import MAX_SECONDS, Curve, Keyed, Target

from .character import character_of
from .handles import Handle
from .keying import frame_rate
from .playback import own_action
from .tasks import Busy, Steps

COMMAND_FIELDS = ("forward", "sideways", "turn")
NOT_FOLLOWABLE = "Choose a curve to follow, or an empty to walk to."
_CHUNK = 1000  # values read between two yields
_LEVEL = 0.1  # metres that a curve may rise and fall without a word


def is_followable(obj: Any) -> bool:
    return obj is not None and obj.type in ("CURVE", "EMPTY")


def keys_of(owner: Any, field: str) -> Any:
    """The F-curve of one of a scene's or an object's Gaitwright settings, or None."""
    if (holder := own_action(owner)) and bpy.app.version >= (4, 4):
        slot = owner.animation_data.action_slot
        strips = [strip for layer in holder.layers for strip in layer.strips]
        holder = strips[0].channelbag(slot) if strips and slot else None
    curve = holder.fcurves.find(f"gaitwright.{field}") if holder else None
    return curve if curve and not curve.mute else None


def is_keyed(scene: Any) -> bool:
    return any(keys_of(scene, field) for field in COMMAND_FIELDS)


def keyed_commands(scene: Handle, first: int, seconds: float) -> Steps[Keyed]:
    columns = []
    for field in COMMAND_FIELDS:
        columns.append((yield from over_time(scene, field, scene, first, seconds)))
    rows = np.arange(max(map(len, columns)))
    return Keyed(np.column_stack([column.take(rows, mode="clip") for column in columns]))


def way_to(
    rig: Handle, goal: Handle, scene: Handle, first: int, seconds: float | None
) -> Steps[tuple[Curve | Target, list[str]]]:
    """Along a curve or to an empty, at its speed; and what the user should know about that."""
    speeds = np.zeros(0)
    if keys_of(goal.get(), "pace") or not goal.get().gaitwright.own_pace:
        speeds = yield from over_time(goal, "pace", scene, first, seconds)
    obj = goal.get()
    bpy.context.view_layer.update()  # a script may have moved either just now
    placed = np.array(rig.get().matrix_world.inverted_safe() @ obj.matrix_world)
    if obj.type == "EMPTY":
        # A single arrow is drawn along Z, and shows the way unless it stands upright.
        lying = obj.empty_display_type == "SINGLE_ARROW" and (
            np.hypot(*placed[:2, 2]) > abs(placed[2, 2])
        )
        x, y = placed[:2, 2 if lying else 0]
        return Target((placed[0, 3], placed[1, 3], np.arctan2(y, x)), speeds.clip(0)), []
    points, closed = _line(obj)
    points = points @ placed[:3, :3].T + placed[:3, 3]
    hilly = np.ptp(points[:, 2]) > _LEVEL
    notes = ["The floor is flat, so it follows the curve as seen from above."] if hilly else []
    return Curve(points[:, :2], closed, speeds.clip(0)), notes


def on_floor(rig: Any, direction: Any, strength: float) -> tuple[float, float]:
    """A direction of the world as a velocity of that strength on the rig's floor."""
    flat = (rig.matrix_world.inverted_safe().to_3x3() @ direction).xy
    x, y = flat.normalized() * strength
    return x, y


def new_path(rig: Any) -> Any:
    line = bpy.data.curves.new("Path", "CURVE")
    line.dimensions, line.resolution_u = "3D", 24
    points = line.splines.new("BEZIER").bezier_points
    points.add(2)
    size = character_of(rig).figure.scale
    for point, (x, y) in zip(points, ((0, 0), (4, 1), (8, 0)), strict=True):
        point.handle_left, point.co, point.handle_right = (
            (size * (x + reach), size * y, 0) for reach in (-1.4, 0, 1.4)
        )
        point.handle_left_type = point.handle_right_type = "ALIGNED"
    return _placed(bpy.data.objects.new("Path", line), rig, Matrix())


def new_target(rig: Any) -> Any:
    empty, size = bpy.data.objects.new("Target", None), character_of(rig).figure.scale
    empty.empty_display_type, empty.empty_display_size = "SINGLE_ARROW", 0.6 * size
    _placed(empty, rig, Matrix.Translation((3 * size, size, 0)))
    empty.rotation_euler.y += np.pi / 2  # the arrow lies down, and Z alone still turns it
    return empty


def _placed(obj: Any, rig: Any, matrix: Any) -> Any:
    rig.users_collection[0].objects.link(obj)
    bpy.context.view_layer.update()
    obj.matrix_world = rig.matrix_world @ matrix
    return obj


def over_time(
    owner: Handle, field: str, scene: Handle, first: int, seconds: float | None
) -> Steps[Array]:
    """A setting at `FPS` from the frame `first`, until it changes no more."""
    animation = owner.get().animation_data
    if animation and animation.drivers.find(f"gaitwright.{field}"):
        raise GaitwrightError(
            f"A setting of {owner.get().name} has a driver, and only keys are read. Key it instead."
        )
    if not (curve := keys_of(owner.get(), field)):
        return np.array([getattr(owner.get().gaitwright, field)])
    rate, seconds = frame_rate(scene.get()), min(seconds or MAX_SECONDS, MAX_SECONDS)
    if not curve.modifiers and curve.extrapolation == "CONSTANT":
        seconds = min(seconds, max(curve.range()[1] - first, 0) / rate)
    frames = first + np.arange(int(seconds * FPS) + 2) * rate / FPS
    values: list[float] = []
    while len(values) < len(frames):
        if not (curve := keys_of(owner.get(), field)):
            raise GaitwrightError("The keys of a setting were removed meanwhile. Try again.")
        values += map(curve.evaluate, frames[len(values) :][:_CHUNK].tolist())
        yield Busy("Reading the keys", len(values) / len(frames))
    return np.array(values)


def _line(obj: Any) -> tuple[Array, bool]:
    """(N, 3) points of a curve as it is drawn, less any thickness; and whether it is closed."""
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    line = obj.to_curve(bpy.context.evaluated_depsgraph_get(), apply_modifiers=True).copy()
    obj.to_curve_clear()
    bare = bpy.data.objects.new(".Gaitwright", line)
    try:
        if len(line.splines) != 1:
            raise GaitwrightError(
                f"{obj.name} has {len(line.splines)} separate lines. Join them into one."
            )
        line.dimensions, line.bevel_object = "3D", None
        line.bevel_depth = line.extrude = line.offset = 0.0
        vertices = bare.to_mesh().vertices
        if len(vertices) < 2:
            raise GaitwrightError(f"{obj.name} has too few points to follow. Add some.")
        points = np.empty(3 * len(vertices), dtype=np.float32)
        vertices.foreach_get("co", points)
        return points.reshape(-1, 3), line.splines[0].use_cyclic_u
    finally:
        bpy.data.batch_remove([bare, line])
