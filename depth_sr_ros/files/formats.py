"""Which file is what, by its name. Imports nothing slow, so that commands can use it for --help."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from depth_sr_ros.errors import InputError

WHOLE_NUMBER_SUFFIXES = (".png", ".pgm")
MAP_SUFFIXES = (*WHOLE_NUMBER_SUFFIXES, ".tif", ".tiff", ".pfm", ".exr", ".npy", ".npz")
CAMERA_SUFFIXES = (*MAP_SUFFIXES, ".jpg", ".jpeg", ".bmp", ".ppm")
BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd", ".mcap.zst", ".db3.zst", ".bag.active")
_USE_INSTEAD = "save the depth as a 16-bit PNG, or as floats in TIFF or NPY"
UNREADABLE = {
    **dict.fromkeys(
        (".raw", ".z16", ".bin"),
        "holds bare pixels, and does not say their width, height or type; convert it with those, as in "
        "numpy.save('a.npy', numpy.fromfile('a.raw', 'uint16').reshape(480, 848))",
    ),
    **dict.fromkeys((".ply", ".pcd"), f"is a point cloud, not an image; {_USE_INSTEAD}"),
    **dict.fromkeys((".csv", ".txt"), f"is text, not an image; {_USE_INSTEAD}"),
    **dict.fromkeys((".mat", ".h5", ".hdf5"), f"is a MATLAB or HDF5 file, which is not read; {_USE_INSTEAD}"),
    **dict.fromkeys((".mkv", ".svo", ".svo2", ".oni"), "is a camera SDK's recording; record a bag instead"),
}


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The folder's own files with these suffixes, hidden ones aside; frame2 comes before frame10."""
    endings = tuple(suffixes)
    found = [
        path
        for path in folder.iterdir()
        if path.name.lower().endswith(endings) and not path.name.startswith(".") and path.is_file()
    ]
    return sorted(found, key=lambda path: (re.sub(r"\d+", lambda run: run[0].zfill(24), path.name), path))


def maps_in(folder: Path, suffixes: Collection[str] = MAP_SUFFIXES) -> list[Path]:
    """As `files_in`, without NPZ files that lie beside images: those hold poses or a calibration."""
    found = files_in(folder, suffixes)
    return [file for file in found if file.suffix.lower() != ".npz"] or found


def image_files(path: Path, suffixes: Collection[str] = MAP_SUFFIXES) -> list[Path]:
    """`path` itself if it is a file, or else the images in that folder. Never empty."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    found = maps_in(path, suffixes) if path.is_dir() else [path]
    if not found:
        for file in files_in(path, (".raw", ".z16"))[:1]:
            raise InputError(f"{file} {UNREADABLE[file.suffix.lower()]}")
        raise InputError(f"{path} holds no {', '.join(suffixes)} files")
    return found


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag file or a folder with bag files in it."""
    return bool(files_in(path, BAG_SUFFIXES)) if path.is_dir() else path.name.lower().endswith(BAG_SUFFIXES)
