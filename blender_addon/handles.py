"""References to Blender data that survive renaming and undo, as Python's own do not."""

from typing import Any

import bpy

from gaitwright.core.errors import GaitwrightError

_COLLECTIONS = {
    "OBJECT": "objects",
    "SCENE": "scenes",
    "ACTION": "actions",
    "MATERIAL": "materials",
    "MESH": "meshes",
    "ARMATURE": "armatures",
}


class Handle:
    def __init__(self, block: Any) -> None:
        self._collection = _COLLECTIONS[block.id_type]
        self._name, self._uid = block.name, block.session_uid

    def find(self) -> Any:
        """The data-block, or None if it is gone."""
        blocks = getattr(bpy.data, self._collection)
        block = blocks.get(self._name)
        if block is None or block.session_uid != self._uid:
            block = next((each for each in blocks if each.session_uid == self._uid), None)
            self._name = block.name if block else self._name
        return block

    def get(self) -> Any:
        if (block := self.find()) is None:
            raise GaitwrightError(f"{self._name} was deleted meanwhile. Undo that and try again.")
        return block
