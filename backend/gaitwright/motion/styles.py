"""Styles: small TOML files of gait parameters, bundled or the user's own."""

from pathlib import Path

import msgspec

from gaitwright.core.errors import ClipError
from gaitwright.core.files import BUNDLED_STYLES, parse_toml, read_file
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.core.styles import bundled_styles
from gaitwright.motion.gait import Gait
from gaitwright.motion.generator import generate
from gaitwright.motion.move import Move

__all__ = ["bundled_styles", "parse_style", "read_style", "style_motion"]

FORMAT_VERSION = 1


def style_motion(name: str | Path, rig: Rig) -> Motion:
    """The cycle or move of a bundled style, or of the style file at a path."""
    return generate(read_style(name), rig)


def read_style(name: str | Path) -> Gait | Move:
    path = BUNDLED_STYLES / f"{name}.toml" if name in bundled_styles() else Path(name)
    try:
        return parse_style(read_file(path), str(name))
    except OSError as error:
        raise ClipError(
            f"Cannot read the style {name}: {error.strerror}. Give a style's .toml file, "
            f"or a bundled style: {', '.join(bundled_styles())}."
        ) from error


def parse_style(content: bytes, name: str = "The file") -> Gait | Move:
    try:
        table = parse_toml(content)
        version = table.pop("format_version", None)
        if not isinstance(version, int):
            raise ValueError(f"it lacks the line `format_version = {FORMAT_VERSION}`")
        if version > FORMAT_VERSION:
            raise ClipError(
                f"{name} has format {version}, from a newer Gaitwright. Update Gaitwright."
            )
        if {"seconds", "pose", "leap"} & set(table):
            return msgspec.convert(table, Move)
        return msgspec.convert(table, Gait)
    except (ValueError, msgspec.ValidationError) as error:
        raise ClipError(
            f"{name} is not a usable style: {str(error).replace('$.', '')}. "
            "See docs/styles.md for its parameters."
        ) from error
