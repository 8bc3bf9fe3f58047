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
    """Defaults for a long run on a shared computer. Each takes effect only before its library is imported."""
    # An idle thread must sleep, not spin: it would hold the core that its partner, or another node, needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("NUMBA_THREADING_LAYER_PRIORITY", "omp tbb workqueue")  # TBB cannot be told so
    os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER", "0")
    os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_MAIN", "0")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its least: 2^4 cycles
    # torch keeps convolution kernels for every frame size that it has seen; a few sizes are enough.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
