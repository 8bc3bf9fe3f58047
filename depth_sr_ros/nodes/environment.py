"""How a process is set up to move large messages quickly, for hours. No rclpy."""

from __future__ import annotations

import contextlib
import ctypes
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_SHARED_MEMORY = Path("/dev/shm")
_SHARED_MEMORY_NEEDED = 300 << 20  # the profile's segment, for two nodes that start together
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def config_file(name: str) -> Path:
    """A file of config/, in a checkout or under the prefix that pip or colcon installed to."""
    package = Path(__file__).parents[1]
    folders = [package.parent / "config", *(above / "share/depth_sr_ros/config" for above in package.parents)]
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"config/{name} is not installed beside {package}")


def large_message_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The variable that loads our Fast DDS profile; empty if the user has one or it cannot fit."""
    has_own = any(map(environment.get, PROFILE_VARIABLES)) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
    if (
        has_own
        or not _SHARED_MEMORY.is_dir()
        or shutil.disk_usage(_SHARED_MEMORY).free < _SHARED_MEMORY_NEEDED
    ):
        return {}
    return {PROFILE_VARIABLES[0]: str(config_file("fastdds_large_images.xml"))}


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
