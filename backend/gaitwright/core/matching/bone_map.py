"""The result of matching, and its presets."""

from __future__ import annotations

import json
from dataclasses import dataclass

from gaitwright.core.errors import MatchError
from gaitwright.core.parts import PARTS

ROLES = (*PARTS, "neck", "left_toe", "right_toe")
PRESET_VERSION = 1


@dataclass(frozen=True)
class BoneMap:
    """A bone for each role that was found; its head is at that part's upper joint."""

    bones: dict[str, str]
    confidence: dict[str, float]  # 0 to 1
    problem: str | None = None  # why the map cannot be used as it is


def check_roles(bones: dict[str, str]) -> None:
    for role in bones:
        if role not in ROLES:
            raise MatchError(f"{role!r} is not a body part. Use these: {', '.join(ROLES)}.")


def preset_text(bones: dict[str, str]) -> str:
    """A preset that fixes these roles; an empty name leaves a role out."""
    check_roles(bones)
    preset = {"format_version": PRESET_VERSION, "bones": bones}
    return json.dumps(preset, indent=2, ensure_ascii=False) + "\n"


def parse_preset(text: str | bytes) -> dict[str, str]:
    """The corrections in a preset, for `match`."""
    try:
        preset = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MatchError(f"The bone preset is not JSON: {error}. Save it again.") from error
    bones = preset.get("bones") if isinstance(preset, dict) else None
    if isinstance(preset, dict) and preset.get("format_version") != PRESET_VERSION:
        raise MatchError(
            f"The bone preset has format_version {preset.get('format_version')}, not "
            f"{PRESET_VERSION}. Save it again, or update Gaitwright."
        )
    if not isinstance(bones, dict) or not all(isinstance(name, str) for name in bones.values()):
        raise MatchError('The bone preset needs "bones", a bone name for each part. Save it again.')
    check_roles(bones)
    return bones
