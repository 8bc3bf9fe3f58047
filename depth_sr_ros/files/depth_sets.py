"""Folders of true depth, for scoring depth models."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.formats import maps_in
from depth_sr_ros.files.images import read_disparity, read_map, to_metres

# Middlebury v3 repeats three scenes under other light or rectification, and two from older sets.
_REPEATED_SCENES = ("ArtL", "MotorcycleE", "PianoL", "PlaytableP", "Teddy")
_PUBLIC_FOLDERS = ("depth/paper", "stereo/MiddEval3/trainingQ")


@dataclass(frozen=True)
class DepthSet:
    levels: dict[str, np.ndarray] = field(default_factory=dict)  # 8-bit disparity, without holes
    metres: dict[str, np.ndarray] = field(default_factory=dict)  # NaN where unknown
    scans: dict[str, np.ndarray] = field(default_factory=dict)  # laser scans, without holes


def read_depth_set(folder: Path, unit: float | None = None) -> DepthSet:
    """The images, Middlebury v3 scenes and laser scans in `folder`, or in the public data's test folders."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    places = [folder / name for name in _PUBLIC_FOLDERS if (folder / name).is_dir()] or [folder]
    found, images = DepthSet(), {image for place in places for image in maps_in(place)}
    for path in sorted(path for place in places for path in place.glob("[!.]*")):
        if (path / "disp0GT.pfm").is_file() and path.name not in _REPEATED_SCENES:
            found.metres[path.name] = _middlebury_metres(path)
        elif path.suffix == ".mat" and not path.stem.endswith("_smNN"):
            found.scans[path.stem] = _scan(path)
        elif path in images:
            stored = read_map(path, "depth", eight_bits=True)
            if stored.itemsize == 1:
                found.levels[path.name] = stored
            else:
                found.metres[path.name] = to_metres(stored, unit, path)
    if not (found.levels or found.metres or found.scans):
        raise InputError(f"{folder} holds no depth images, 8-bit disparity maps or Middlebury v3 scenes")
    return found


def _middlebury_metres(scene: Path) -> np.ndarray:
    path = scene / "calib.txt"
    text = path.read_text("utf-8-sig", "replace")
    numbers = dict(re.findall(r"(\w+)\s*=\s*\[?\s*(-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)(?![\d.,eE])", text))
    if missing := sorted({"cam0", "baseline", "doffs"} - set(numbers)):
        raise InputError(
            f"{path} gives no number for {', '.join(missing)}; expected lines like baseline=193.001"
        )
    disparity = read_disparity(scene / "disp0GT.pfm") + float(numbers["doffs"])
    return float(numbers["cam0"]) * float(numbers["baseline"]) / 1000 / disparity


def _scan(path: Path) -> np.ndarray:
    try:
        return np.asarray(loadmat(path)["D"], np.float64)
    except (KeyError, ValueError, MatReadError, NotImplementedError) as error:
        raise InputError(f"{path} is not a MATLAB file with a depth map in its variable D") from error
