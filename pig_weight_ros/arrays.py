"""The array type used in annotations. Shapes and units are given where an array is declared."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
