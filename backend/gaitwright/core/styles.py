"""The names of the bundled styles, for menus that have no backend at hand."""

from gaitwright.core.files import BUNDLED_STYLES


def bundled_styles() -> list[str]:
    return sorted(path.stem for path in BUNDLED_STYLES.glob("*.toml"))
