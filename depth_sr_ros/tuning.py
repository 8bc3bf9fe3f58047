"""How a process is set up to compute on frames quickly, for hours."""

from __future__ import annotations

import contextlib
import ctypes
import os

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_freed_memory() -> None:
    """Have glibc reuse frame-sized buffers: faulting in fresh pages costs more than filling them."""
    with contextlib.suppress(AttributeError, TypeError):  # not glibc
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 256 << 20)
        mallopt(_M_TRIM_THRESHOLD, 512 << 20)


def tune_libraries() -> None:
    """Defaults for a long run on a shared computer. They take effect only before torch is imported."""
    # OpenMP threads spin 30 times longer by default, which on busy cores makes a frame 5 times slower.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # torch keeps convolution kernels for every frame size that it has seen; a few sizes are enough.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
