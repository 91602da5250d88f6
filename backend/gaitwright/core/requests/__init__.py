"""What the backend can be asked to do. A request carries content, never a path."""

import functools
import importlib
import operator
import pkgutil
from collections.abc import Iterator
from typing import Any

from gaitwright.core.requests.base import Files as Files
from gaitwright.core.requests.base import Request as Request
from gaitwright.core.requests.directing import *
from gaitwright.core.requests.motions import *
from gaitwright.core.requests.rigs import *
from gaitwright.core.requests.training import *


@functools.cache
def any_request() -> Any:
    """The union of all kinds of request, to decode by."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return functools.reduce(operator.or_, _leaves(Request))


def _leaves(kind: type[Request]) -> Iterator[type[Request]]:
    for child in kind.__subclasses__():
        yield from _leaves(child) if child.__subclasses__() else [child]
