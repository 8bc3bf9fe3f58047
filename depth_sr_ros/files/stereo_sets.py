"""Stereo pairs with ground truth, from folders in KITTI's and Middlebury's layouts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.images import read_disparity, read_grey
from depth_sr_ros.matching.inputs import require_same_size

# Left, right and truth; KITTI 2012, then 2015. Truth without the occluded pixels comes first.
_KITTI_FOLDERS = (
    ("image_0", "image_1", "disp_noc"),
    ("image_2", "image_3", "disp_noc_0"),
    ("image_0", "image_1", "disp_occ"),
    ("image_2", "image_3", "disp_occ_0"),
)
_KITTI_LEVELS = 128
# Middlebury 2005 and 2006 store the full-size disparity at every size, and are about this wide in full.
_MIDDLEBURY_FULL_WIDTH = 1330


@dataclass(frozen=True)
class StereoPair:
    left: np.ndarray  # (H, W) grey
    right: np.ndarray
    truth: np.ndarray  # (H, W) float32 disparity of the left view in pixels, NaN where unknown
    disparities: int  # levels to search, from 0
    tolerance: int  # the benchmark's: a larger error, in pixels, makes a disparity wrong
    name: str = ""


@dataclass(frozen=True)
class PairFiles:
    """Where one pair lies. Listing a set reads no image."""

    name: str
    left: Path
    right: Path
    truth: Path
    mirrored: bool = False

    def read(self) -> StereoPair:
        left, right = read_grey(self.left), read_grey(self.right)
        if self.truth.suffix == ".pfm":
            truth, levels, tolerance = *_middlebury_v3_truth(self.truth), 1
        elif self.truth.parent == self.left.parent:
            truth = read_disparity(self.truth, 1 / max(1, round(_MIDDLEBURY_FULL_WIDTH / left.shape[1])))
            levels, tolerance = _levels_for(truth), 1
        else:
            truth, levels, tolerance = read_disparity(self.truth), _KITTI_LEVELS, 3
        require_same_size(str(self.right), right, str(self.left), left)
        require_same_size(str(self.truth), truth, str(self.left), left)
        if self.mirrored:
            left, right, truth = (np.ascontiguousarray(view[:, ::-1]) for view in (left, right, truth))
        return StereoPair(left, right, truth, levels, tolerance, self.name)

    def right_view(self) -> PairFiles | None:
        """The same scene seen in a mirror, cameras exchanged, if the right view has truth too."""
        truth = self.truth.with_name("disp5.png")
        return PairFiles(self.name, self.right, self.left, truth, True) if truth.is_file() else None


def find_pairs(folder: Path) -> list[PairFiles]:
    """The pairs in `folder` or up to two levels below it, in order of name."""
    folder = folder.expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    for pattern in ("", "*", "*/*"):
        places = sorted(place for place in folder.glob(pattern) if place.is_dir()) if pattern else [folder]
        if pairs := [pair for place in places for pair in _pairs_in(place)]:
            break
    else:
        raise InputError(
            f"{folder} holds no stereo pairs with ground truth: expected KITTI's image_0, image_1 and "
            "disp_noc (or image_2, image_3 and disp_noc_0), or Middlebury scenes with im0.png, im1.png and "
            "disp0GT.pfm (or view1.png, view5.png and disp1.png)"
        )
    for pair in pairs:
        for image in (pair.left, pair.right):
            if not image.is_file():
                raise InputError(f"{image} is missing, and {pair.truth} needs it")
    return pairs


def _pairs_in(place: Path) -> list[PairFiles]:
    for left, right, truths in _KITTI_FOLDERS:
        if (place / truths).is_dir():
            return [
                PairFiles(truth.stem, place / left / truth.name, place / right / truth.name, truth)
                for truth in sorted((place / truths).glob("[!.]*.png"))
            ]
    for left, right, truth in (
        ("im0.png", "im1.png", "disp0GT.pfm"),
        ("im0.png", "im1.png", "disp0.pfm"),
        ("view1.png", "view5.png", "disp1.png"),
    ):
        if (place / truth).is_file():
            return [PairFiles(place.resolve().name, place / left, place / right, place / truth)]
    return []


def _middlebury_v3_truth(path: Path) -> tuple[np.ndarray, int]:
    truth = read_disparity(path)
    if (mask_path := path.with_name("mask0nocc.png")).is_file():
        mask = read_grey(mask_path)
        require_same_size(str(mask_path), mask, str(path), truth)
        truth[mask != 255] = np.nan
    calibration = path.with_name("calib.txt")
    if not calibration.is_file():
        return truth, _levels_for(truth)
    stated = re.search(rb"ndisp\s*=\s*(\d+)", calibration.read_bytes())
    if stated is None:
        raise InputError(f"{calibration} has no line such as ndisp=64 in plain ASCII or UTF-8")
    return truth, _multiple_of_16(int(stated[1]))


def _levels_for(truth: np.ndarray) -> int:
    return _multiple_of_16(np.fmax.reduce(truth, None, initial=0) + 2)


def _multiple_of_16(levels: float) -> int:
    return 16 * int(np.ceil(levels / 16))
