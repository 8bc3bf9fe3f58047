"""The largest messages that are decoded. Anything larger is refused before memory is allocated."""

from __future__ import annotations

from depth_sr_ros.errors import InputError

MAX_PIXELS = 4096 * 4096
MAX_FILE_PIXELS = 1 << 25  # a camera's stills are larger than its video
MAX_CHANNELS = 1024
UNIT_LIMITS = (1e-6, 1.0)  # metres per stored value of depth


def check_size(height: int, width: int, most: int = MAX_PIXELS) -> None:
    if height == 0 or width == 0:
        raise InputError(f"the image is empty ({width}x{height})")
    if height * width > most:
        raise InputError(f"the image is {width}x{height}, over the limit of {most:,} pixels")
