"""How a node's DDS is set up to move large messages. No rclpy."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_SHARED_MEMORY = Path("/dev/shm")
_SHARED_MEMORY_NEEDED = 300 << 20  # the profile's segment, for two nodes that start together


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
