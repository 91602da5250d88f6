"""Which bone of any skeleton is which body part."""

from gaitwright.core.matching.bone_map import ROLES, BoneMap, parse_preset, preset_text
from gaitwright.core.matching.matcher import match, propose

__all__ = ["ROLES", "BoneMap", "match", "parse_preset", "preset_text", "propose"]
