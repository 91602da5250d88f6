"""The request that makes a skinned character physical."""

from msgspec import Struct

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Skeleton
from gaitwright.core.requests.base import Files, Request
from gaitwright.core.requests.rigs import Looks
from gaitwright.core.skin import Binding, Skin


class Physique(Struct, frozen=True):
    mass: float = 0.0  # kg; 0 weighs the mesh
    strength: float = 1.0  # times that of a fit person of this size and mass
    height: float = 0.0  # m; 0 keeps the character's own


class Embodied(Struct):
    rig: Files
    looks: Looks
    binding: Binding
    vertex_bodies: Array  # (V, INFLUENCES) int, the body for each of the skin's weights
    roles: dict[str, str]  # every role's bone, or ""
    height: float
    notes: list[str]


class MakePhysical(Request):
    returns = Embodied
    name: str
    skeleton: Skeleton  # in metres
    skin: Skin
    bones: dict[str, str]  # role -> bone; other roles are matched
    physique: Physique
    replaces: Files | None = None  # a rig whose name and costume the new one takes
