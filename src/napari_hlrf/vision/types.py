"""The array types that the groups of this package hand to each other."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Labels = NDArray[np.uint32]
Mask = NDArray[np.bool_]


class Frames(Protocol):
    """A video, one frame at a time. Any thread may read it."""

    @property
    def rgb(self) -> bool:
        """Whether the three channels are red, green and blue."""

    def __len__(self) -> int: ...

    def read(self, t: int) -> Array:
        """Frame `t` as (Y, X, C) at its own bit depth, in native byte order. Grey has C = 1."""
