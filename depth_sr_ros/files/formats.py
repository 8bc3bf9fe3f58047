"""Which file is what, by its name. Imports nothing slow, so that commands can use it for --help."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from depth_sr_ros.errors import InputError

WHOLE_NUMBER_SUFFIXES = (".png", ".pgm")
MAP_SUFFIXES = (*WHOLE_NUMBER_SUFFIXES, ".tif", ".tiff", ".pfm", ".npy")
CAMERA_SUFFIXES = (*MAP_SUFFIXES, ".jpg", ".jpeg", ".bmp", ".ppm")
BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd", ".mcap.zst", ".db3.zst", ".bag.active")


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The folder's own files with these suffixes, hidden ones aside; frame2 comes before frame10."""
    endings = tuple(suffixes)
    found = [
        path
        for path in folder.iterdir()
        if path.name.lower().endswith(endings) and not path.name.startswith(".") and path.is_file()
    ]
    return sorted(found, key=lambda path: (re.sub(r"\d+", lambda run: run[0].zfill(24), path.name), path))


def image_files(path: Path, suffixes: Collection[str] = MAP_SUFFIXES) -> list[Path]:
    """`path` itself if it is a file, or else the images in that folder. Never empty."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    found = files_in(path, suffixes) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no {', '.join(suffixes)} files")
    return found


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag file or a folder with bag files in it."""
    return bool(files_in(path, BAG_SUFFIXES)) if path.is_dir() else path.name.lower().endswith(BAG_SUFFIXES)
