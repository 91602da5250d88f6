"""What all requests share."""

from typing import Any, ClassVar

from msgspec import Struct

Files = dict[str, bytes]


class Request(Struct, tag=True):
    returns: ClassVar[Any]
