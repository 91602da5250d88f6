"""The bone map that the panel shows, with the user's corrections. `settings` is the scene's."""

from typing import Any

from gaitwright.core.matching import ROLES
from gaitwright.core.requests import Corrections, Survey


def show(settings: Any, survey: Survey) -> None:
    """Corrections stay for as long as the skeleton is the same."""
    before = corrections(settings)
    kept = before.bones if before.names == survey.names else {}
    settings.bones_confirmed &= bool(kept)
    settings.bone_names.clear()
    for name in survey.names:
        settings.bone_names.add().name = name
    settings.bone_map.clear()
    for role in ROLES:
        part = settings.bone_map.add()
        part.name, part.matched = role, survey.bone_map.bones.get(role, "")
        part.bone = kept.get(role, part.matched)
        part.confidence = survey.bone_map.confidence.get(role, 0.0)


def corrections(settings: Any) -> Corrections:
    chosen = {part.name: part.bone for part in settings.bone_map}
    changed = any(part.bone != part.matched for part in settings.bone_map)
    names = tuple(line.name for line in settings.bone_names)
    # Once it is touched, the map holds as it is shown; the rest must not be guessed anew.
    return Corrections(names, chosen if changed or settings.bones_confirmed else {})


def choose(settings: Any, bones: dict[str, str]) -> None:
    for part in settings.bone_map:
        part.bone = bones.get(part.name, part.matched)
