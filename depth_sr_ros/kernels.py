"""How the loops over cost volumes are compiled.

LLVM vectorises a numba loop only if it counts from 0 over one-dimensional views, and keeps it in narrow
lanes only if each result is cast back to the narrow type. The kernels are written that way.
"""

from __future__ import annotations

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy"}

threaded: Any = numba.njit(parallel=True, **_OPTIONS)
# Without reference counts, a view per pixel is free. Such a kernel cannot allocate or return an array.
serial: Any = numba.njit(_nrt=False, **_OPTIONS)
inlined: Any = numba.njit(_nrt=False, forceinline=True, **_OPTIONS)
prange: Any = numba.prange


@intrinsic
def bit_count(_context: Any, value: Any) -> Any:
    return value(value), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


def bands(length: int, multiple: int = 1) -> np.ndarray:
    """Bounds that split `length` rows among numba's threads, each band starting at a multiple."""
    blocks = -(-length // multiple)
    count = min(numba.get_num_threads(), blocks)
    return np.minimum(np.arange(count + 1) * blocks // count * multiple, length)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that numba types as read-only, so that message buffers need no second compilation."""
    view = array.view()
    view.flags.writeable = False
    return view
