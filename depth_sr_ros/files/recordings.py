"""Recordings: folders with `depth/NNNN.png`, `camera.txt` and, for scoring, `reference/NNNN.png`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from depth_sr_ros.atomic import note_input
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.images import read_depth

_CAMERA = "camera.txt"
_REFERENCE_UNIT = 0.0002  # metres


@dataclass(frozen=True)
class Recording:
    """Frames are (h, w) float32 metres, NaN in holes. Consecutive numbers are consecutive frames."""

    name: str
    intrinsics: tuple[float, ...]  # fx, fy, cx, cy
    unit: float  # metres per stored value
    frames: dict[int, Path]
    references: dict[int, Path]

    def frame(self, number: int) -> np.ndarray:
        return read_depth(self.frames[number], self.unit)

    def reference(self, number: int) -> np.ndarray:
        return read_depth(self.references[number], _REFERENCE_UNIT)

    def clips(self) -> list[list[int]]:
        """The frames' numbers, in unbroken runs."""
        numbers = np.array(list(self.frames))
        return [run.tolist() for run in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)]


def is_recording(folder: Path) -> bool:
    return (folder / _CAMERA).is_file() and (folder / "depth").is_dir()


def scored_recordings(folder: Path) -> list[Recording]:
    """The recordings with references that `folder` is, or holds."""
    found = [read_recording(each) for each in [folder, *sorted(folder.glob("*/"))] if is_recording(each)]
    if found and not any(recording.references for recording in found):
        raise InputError(f"{folder} has no reference/ folder to score against; `evaluate bag` needs none")
    return [recording for recording in found if recording.references]


def read_recording(folder: Path) -> Recording:
    note_input(folder / _CAMERA)
    try:
        fx, fy, cx, cy, unit = np.loadtxt(folder / _CAMERA, encoding="utf-8-sig").ravel().tolist()
    except ValueError as error:
        raise InputError(
            f"{folder / _CAMERA} must hold five numbers with spaces between them: "
            "fx fy cx cy, and the metres per stored value"
        ) from error
    if not (np.isfinite([fx, fy, cx, cy, unit]).all() and min(fx, fy, unit) > 0):
        raise InputError(f"{folder / _CAMERA} must hold finite numbers, with fx, fy and the unit above 0")
    frames, references = (_numbered(folder / name) for name in ("depth", "reference"))
    if not frames:
        raise InputError(f"{folder / 'depth'} holds no frames with numbers for names, such as 0001.png")
    if orphans := sorted(references.keys() - frames.keys()):
        raise InputError(f"{references[orphans[0]]} has no frame of that number in {folder / 'depth'}")
    return Recording(folder.name, (fx, fy, cx, cy), unit, frames, references)


def _numbered(folder: Path) -> dict[int, Path]:
    return dict(sorted((int(path.stem), path) for path in folder.glob("*.png") if path.stem.isdecimal()))
