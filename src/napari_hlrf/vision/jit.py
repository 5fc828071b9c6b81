"""The one way this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` to run without the GIL.

    Kernels are serial: numba's own parallel loops abort the process when two threads enter them.
    """
    compile_ = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
    return cast(Function, compile_(function))
