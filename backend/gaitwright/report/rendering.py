"""What all pages share: the templates, numbers in words, and pictures inside the page."""

import base64
import io
import math

import jinja2
from PIL.Image import Image

from gaitwright import __version__

_UNITS = {"%": "%", "deg": "°"}


def amount(value: float | None, unit: str = "") -> str:
    """About three digits, and never an exponent."""
    if value is None or not math.isfinite(value):
        return "not measured"
    decimals = sum(abs(value) < bound for bound in (100, 10, 1))
    return f"{round(value, decimals) + 0.0:.12g}{unit_suffix(unit)}"


def unit_suffix(unit: str) -> str:
    return unit and _UNITS.get(unit, f"\N{NO-BREAK SPACE}{unit}")


def picture_address(picture: Image) -> str:
    """An address that holds the picture itself."""
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=88, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gaitwright.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["amount"] = amount


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(version=__version__, **values)
