"""The limits of a model's XML, checked before MuJoCo sets memory aside for what it asks."""

import math
import re
from xml.etree.ElementTree import Element

from gaitwright.core.robot_files import MAX_DEPTH

MAX_LINKS = 2000
MAX_SHAPES = 20_000
MAX_TRIANGLES = 10_000_000  # of all meshes, as often as each is used
MAX_PIXELS = 1 << 27  # of all textures and height fields
_MOST_ELEMENTS = 200_000
_MOST_SEGMENTS = 500  # of a mesh that MuJoCo generates
_MOST_RESERVED = 1 << 30  # bytes of working memory
_MOST_SLOTS = 10_000  # of anything else that <size> reserves
_PNG = b"\x89PNG"


def check_bounds(root: Element, files: dict[str, bytes]) -> None:
    """For URDF, or MJCF with all that it includes. Raises ValueError."""
    for tags, most, things in (
        (("body", "link"), MAX_LINKS, "links"),
        (("geom", "geometry"), MAX_SHAPES, "shapes"),
        ((), _MOST_ELEMENTS, "elements"),
    ):
        if _count(root, tags) > most:
            raise ValueError(f"it has more than {most:,} {things}")
    grids = [each for tag in ("texture", "hfield") for each in root.iter(tag)]
    if sum(_pixels(each, files) for each in grids) > MAX_PIXELS:
        raise ValueError(f"its textures have more than {MAX_PIXELS:,} pixels")
    segments = [max(_numbers(each, "params"), default=0) for each in root.iter("mesh")]
    if max(segments, default=0) > _MOST_SEGMENTS or 2 * sum(n**2 for n in segments) > MAX_TRIANGLES:
        raise ValueError("it asks for generated meshes that are too fine")
    for size in root.iter("size"):
        for key, text in size.items():
            unit = 1024 ** ("KMGTPE".find(text.strip()[-1:].upper() or "?") + 1)
            most = _MOST_RESERVED if key in ("memory", "nstack") else _MOST_SLOTS
            if unit * max(_numbers(size, key), default=0) > most:
                raise ValueError(f"its <size> reserves too much with {key}")
    for numeric in root.iter("numeric"):
        if max(_numbers(numeric, "size"), default=0) > _MOST_SLOTS:
            raise ValueError("a <numeric> reserves too much")


def _count(element: Element, tags: tuple[str, ...], depth: int = 0) -> float:
    """Of the elements with these tags, or of all, once each <replicate> is written out."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    copies = max([1, *_numbers(element, "count")]) if element.tag == "replicate" else 1
    own = element.tag in tags or not tags
    return copies * (own + sum(_count(child, tags, depth + 1) for child in element))


def _pixels(grid: Element, files: dict[str, bytes]) -> float:
    width, height, rows, columns = (
        max(_numbers(grid, key), default=0) for key in ("width", "height", "nrow", "ncol")
    )
    names = [bare_name(path) for key, path in grid.items() if key.startswith("file")]
    headers = [
        content[16:24]
        for name, content in files.items()
        if bare_name(name) in names and content.startswith(_PNG)
    ]
    read = sum(math.prod(map(int.from_bytes, (each[:4], each[4:]))) for each in headers)
    return read + width * (height if grid.get("type") == "2d" else 6 * width) + rows * columns


def bare_name(path: str) -> str:
    """MuJoCo falls back on a file's bare name, in any case."""
    return path.rpartition("/")[2].lower()


def _numbers(element: Element, key: str) -> list[float]:
    return [float(each) for each in re.findall(r"\d+\.?\d*(?:[eE][-+]?\d+)?", element.get(key, ""))]
