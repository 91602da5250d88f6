"""The array type of all NumPy code."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
