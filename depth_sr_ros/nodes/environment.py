"""How a node's DDS is set up to move large messages. No rclpy."""

from __future__ import annotations

import contextlib
import fcntl
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE = "fastdds_large_images.xml"
_FILES_FOUND_BY_DDS = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_SHARED_MEMORY = Path("/dev/shm")
_SHARED_MEMORY_NEEDED = 300 << 20  # the profile's segment, for two nodes that start together
_SEGMENT_BYTES = range(128 << 20, 140 << 20)  # the profile's segment_size, and Fast DDS's bookkeeping
_LOCKING_TIME = 1.0  # seconds; a younger segment's owner may not have locked it yet


def config_file(name: str) -> Path:
    """A file of config/, in a checkout or under the prefix that pip or colcon installed to."""
    package = Path(__file__).parents[1]
    folders = [package.parent / "config", *(above / "share/depth_sr_ros/config" for above in package.parents)]
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"config/{name} is not installed beside {package}")


def profile_variable(environment: Mapping[str, str]) -> str:
    """Kilted renamed the variable. Distributions are named in alphabetical order, and Rolling comes later."""
    return PROFILE_VARIABLES[environment.get("ROS_DISTRO", "") >= "kilted"]


def large_message_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The variable that loads our Fast DDS profile; empty if there is a `reason_against_profile`."""
    if reason_against_profile(environment):
        return {}
    return {profile_variable(environment): str(config_file(_PROFILE))}


def reason_against_profile(environment: Mapping[str, str]) -> str | None:
    """Why our profile must not or cannot be loaded, if so."""
    if "fastrtps" not in (environment.get("RMW_IMPLEMENTATION") or "fastrtps"):
        return f"RMW_IMPLEMENTATION is {environment['RMW_IMPLEMENTATION']}"
    # A profile's transports would overrule FASTDDS_BUILTIN_TRANSPORTS.
    for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"):
        if environment.get(name) and not _is_our_profile(environment[name]):
            return f"your {name} is left in charge"
    for name in _FILES_FOUND_BY_DDS:
        if Path(name).exists() and environment.get("SKIP_DEFAULT_XML_FILE") != "1":
            return f"your {name} is left in charge"
    if environment.get(profile_variable(environment)):
        return None  # the user asks for it
    free = shutil.disk_usage(_SHARED_MEMORY).free if _SHARED_MEMORY.is_dir() else 0
    if free < _SHARED_MEMORY_NEEDED:
        return (
            f"{_SHARED_MEMORY} has {free >> 20} MiB free and needs {_SHARED_MEMORY_NEEDED >> 20}; "
            "enlarge it, in Docker with --shm-size=1g"
        )
    return None


def free_dead_segments() -> None:
    """Delete the shared memory that a killed node has left behind, which Fast DDS never does by itself.

    A process holds the lock beside its segment as long as it lives. Only segments of our size are touched.
    """
    for lock in _SHARED_MEMORY.glob("fast*_el"):
        segment = lock.with_name(lock.name.removesuffix("_el"))
        with contextlib.suppress(OSError):  # locked, another user's, or freed by another node meanwhile
            is_settled = time.time() - lock.stat().st_mtime > _LOCKING_TIME
            if is_settled and segment.stat().st_size in _SEGMENT_BYTES:
                with lock.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    segment.unlink()
                    lock.unlink()


def _is_our_profile(path: str) -> bool:
    return Path(path).resolve() == config_file(_PROFILE).resolve()
