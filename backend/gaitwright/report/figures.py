"""Validation's figures in an animator's words, in groups."""

import re
from dataclasses import dataclass
from typing import Any

from gaitwright.report.motors import PEAK_FIGURES
from gaitwright.report.rendering import amount, unit_suffix

# Each group's figures: what to call it, and what it means.
_GROUPS = {
    "Balance and steering": {
        "first_walk": ("Keeps going", "Calm tries in which it stays up and holds the clip's pace."),
        "survival": ("Survives shoves", "Tests with no fall, on any floor and at any speed."),
        "survival_without_pushes": ("Survives when left alone", "The same tests, with no shoves."),
        "upright_and_on_pace": ("Stays up and on pace", "With no shoves, and at the speed asked."),
        "obedience.forward": ("Forward speed is off by", "Against the speed asked for."),
        "obedience.sideways": ("Sideways speed is off by", "Against the side step asked for."),
        "obedience.turn": ("Turning is off by", "Against the turn asked for."),
        "standing.drift": ("Drift while standing", "How fast it creeps when told to stand."),
        "standing.foot_lift": ("Fidgeting while standing", "The highest that a foot lifts."),
    },
    "Likeness and polish": {
        "own_speed": ("Speed", "The clip's own, as far as the rig can go."),
        "style_error": ("Distance from your poses", "0% is the clip; 100% is one frozen pose."),
        "style_error_degrees": ("The same as an angle", "How far the average joint is off."),
        "frozen_pose_error_degrees": ("A frozen pose would be off by", "For comparison."),
        "foot_slip": ("Foot sliding", "How fast a planted foot skates."),
        "sinking": ("Feet through the floor", "The deepest that a sole sinks."),
        "jitter": ("Trembling", "The share of the movement that is too quick to be meant."),
        "shells_on_floor": ("Scraping the floor", "Frames in which more than the feet touch it."),
        "peak_foot_force": ("Hardest footfall", "The largest force on one foot."),
    },
}
# Families of figures with one for each of `_MOVEMENTS`.
_FAMILIES = {
    "liveliness": "Size of each movement",
    "half_speed": "Size of each movement at half speed",
    "turning": "Size of each movement while turning",
    "backward": "Size of each movement walking backward",
}
_MOVEMENTS = {
    "left_leg": ("Left leg swing", ""),
    "right_leg": ("Right leg swing", ""),
    "arms": ("Arm swing", ""),
    "pelvis_sway": ("Hip sway", ""),
    "pelvis_bounce": ("Hip bounce", ""),
    "chest": ("Chest twist and lean", ""),
    "head": ("Head movement", ""),
    "left_foot_lift": ("Left foot lift", ""),
    "right_foot_lift": ("Right foot lift", ""),
    "stance_difference": ("Limp", "How much longer the left foot stays down than the right."),
}
_OTHER = "Other figures"
_BARE_NUMBER = re.compile(r"\d(?=,|$| within)")


@dataclass(frozen=True)
class Row:
    label: str
    meaning: str
    value: str
    clip: str  # empty where the clip has no such figure
    limit: str  # empty for a figure that is only reported
    ok: bool


def figure_groups(figures: dict[str, Any]) -> dict[str, list[Row]]:
    """By title. A figure that has no words here is still shown, under its own name."""
    groups: dict[str, list[Row]] = {title: [] for title in (*_GROUPS, *_FAMILIES.values(), _OTHER)}
    for name, figure in figures.items():
        if name.partition(".")[0] != PEAK_FIGURES:
            title, words = _wording(name)
            groups[title].append(_row(*words, figure))
    return {title: rows for title, rows in groups.items() if rows}


def _wording(name: str) -> tuple[str, tuple[str, str]]:
    for title, known in _GROUPS.items():
        if name in known:
            return title, known[name]
    family, _, movement = name.partition(".")
    if family in _FAMILIES and movement in _MOVEMENTS:
        return _FAMILIES[family], _MOVEMENTS[movement]
    return _OTHER, (name.replace(".", ": ").replace("_", " ").capitalize(), "")


def _row(label: str, meaning: str, figure: dict[str, Any]) -> Row:
    unit, reference = figure.get("unit") or "", figure.get("reference")
    limit = _BARE_NUMBER.sub(lambda digit: digit[0] + unit_suffix(unit), figure.get("limit") or "")
    clip = "" if reference is None else amount(reference, unit)
    return Row(label, meaning, amount(figure["value"], unit), clip, limit, bool(figure.get("ok")))
