"""What to export, and the presets."""

from dataclasses import dataclass

from msgspec import Struct

from gaitwright.core.errors import OutputError

# The first suffix of each is the usual one.
FORMATS = {
    "FBX": (".fbx",),
    "glTF": (".glb",),
    "BVH": (".bvh",),
    "USD": (".usdz", ".usdc", ".usda", ".usd"),
}
SUFFIXES = tuple(suffix for suffixes in FORMATS.values() for suffix in suffixes)
VIDEO = ".mp4"
SIDE_FILE = ".footfalls.json"


@dataclass(frozen=True)
class Preset:
    about: str
    engine: bool = False  # at the origin, facing front, with a root bone and a side file
    fbx_up: str = ""  # the bones are stored with this axis up; empty leaves it to the top node
    fbx_unit: float = 1.0  # in metres
    armature_name: str = ""
    separator: str = "_"  # between a set's name and a clip's


PRESETS = {
    "plain": Preset("As it stands in the scene"),
    "unity": Preset(
        "Metres, Y up, a root bone, and footfalls in a side file", True, "Y", 1, "", "@"
    ),
    # Unreal makes a bone of the armature's own node, unless it has this name.
    "unreal": Preset(
        "Centimetres, Z up, a root bone, and footfalls in a side file", True, "Z", 0.01, "Armature"
    ),
}


class Choices(Struct):
    preset: str
    replace: bool
    replace_side_files: bool

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise OutputError(f"There is no preset {self.preset!r}. Use {', '.join(PRESETS)}.")


class Take(Struct):
    name: str
    path: str
    action: str  # empty for whatever the armature plays, NLA included
    first: float
    last: float
    footfalls: list[tuple[float, str]]  # the frame, and "left" or "right"


class Order(Struct):
    armature: str
    skins: list[str]
    takes: list[Take]
    choices: Choices
    rate: tuple[int, float]  # Blender's fps and fps_base
    metres: float  # in one of the scene's units
    landmarks: list[str]  # the bones of the hips, the left and the right thigh; empty to match
    run_scripts: bool  # in drivers
