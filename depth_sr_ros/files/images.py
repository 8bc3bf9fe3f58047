"""Depth, disparity and grey images on disk: PNG, PGM, TIFF, PFM, EXR, NPY and NPZ."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from depth_sr_ros.atomic import atomic_output
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.arrays import read_array
from depth_sr_ros.files.formats import MAP_SUFFIXES, WHOLE_NUMBER_SUFFIXES
from depth_sr_ros.messages import units
from depth_sr_ros.messages.units import MILLIMETRE, SATURATED

DISPARITY_STEP = 1 / 256  # pixels per stored value in a 16-bit file, as KITTI has it
_FLOAT_SUFFIXES = (".pfm", ".exr")


def read_map(path: Path | str, what: str, eight_bits: bool = False) -> np.ndarray:
    """(H, W) stored values. Refuses pictures made for the eye, naming `what` was expected."""
    array = read_array(path, what=what)
    while array.ndim > 2 and array.shape[0] == 1:  # a batch of one, or one channel first
        array = array[0]
    if array.ndim == 3 and array.shape[0] == 3 and array.shape[2] > 4:
        array = array.transpose(1, 2, 0)
    if array.ndim == 3 and array.shape[2] <= 4:
        if not all(np.array_equal(array[..., 0], plane, True) for plane in array.transpose(2, 0, 1)[1:3]):
            raise InputError(
                f"{path} is a colour picture, and its colours no longer say what the {what} was; "
                f"save the raw {what} as a 16-bit PNG, or as floats"
            )
        array = array[..., 0]
    if array.ndim != 2:
        raise InputError(f"{path} has shape {array.shape}, but a {what} image is (height, width)")
    if array.itemsize == 1 and not eight_bits:
        raise InputError(
            f"{path} is an 8-bit picture, whose 256 grey levels are not a {what} in any known unit; "
            f"save the raw {what} as a 16-bit PNG, or as floats"
        )
    return array


def _stored_unit(stored: np.ndarray, unit: float | None) -> float:
    """Metres per stored value: `unit`, or else millimetres for integers and metres for floats."""
    return unit or (1.0 if stored.dtype.kind == "f" else MILLIMETRE)


def to_metres(stored: np.ndarray, unit: float | None, path: Path | str) -> np.ndarray:
    """(H, W) float32 metres as in REP 117: NaN for no reading, and -Inf and +Inf kept."""
    metres = units.to_metres(stored, unit)
    if unit is None and stored.dtype.kind == "f" and (median := units.implausible_median(metres)):
        raise InputError(
            f"{path} holds floats around {median:.0f}, too far to be taken for metres; "
            "pass --unit mm, or --unit m if they are"
        )
    return metres


def read_depth(path: Path | str, unit: float | None = None) -> np.ndarray:
    """(H, W) float32 metres, NaN where invalid.

    `unit` is metres per stored value; by default integers are millimetres and floats are metres.
    """
    metres = to_metres(read_map(path, "depth"), unit, path)
    metres[np.isinf(metres)] = np.nan
    return metres


def read_disparity(path: Path | str, step: float | None = None) -> np.ndarray:
    """(H, W) float32 pixels, NaN where invalid: integer 0, or a float that is not finite.

    `step` is pixels per stored value; by default 1/256 for integers and 1 for floats.
    """
    stored = read_map(path, "disparity", eight_bits=step is not None)
    whole = stored.dtype.kind != "f"
    disparity = stored.astype(np.float32) * np.float32(step or (DISPARITY_STEP if whole else 1))
    disparity[stored <= 0 if whole else ~np.isfinite(stored)] = np.nan
    return disparity


def read_grey(path: Path | str) -> np.ndarray:
    """(H, W) uint8 brightness of a camera image. Deeper images are scaled so that their peak is 255."""
    image = read_array(path, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    if image.ndim == 3 and image.shape[2] in (1, 3, 4):  # an array file, whose order of colours is unknown
        image = image[..., :3].mean(2).astype(image.dtype)
    if image.ndim != 2:
        raise InputError(f"{path} has shape {image.shape}, but a grey image is (height, width)")
    if image.dtype == np.uint8:
        return image
    levels = np.nan_to_num(image.astype(np.float32), posinf=0).clip(0)
    return np.rint(levels * (255 / (levels.max() or 1))).astype(np.uint8)


def write_depth_like(
    path: Path,
    metres: np.ndarray,
    source: Path,
    stored: np.ndarray,
    unit: float | None,
    overwrite: bool = False,
) -> int:
    """Write depth that was made from the values `stored` in `source`, which were read with `unit`.

    The source's format keeps its unit; another gets its own default. Returns how many valid
    pixels did not fit into 16 bits and became holes.
    """
    keeps_unit = path.suffix.lower() == source.suffix.lower() and (
        stored.dtype == np.uint16 or stored.dtype.kind == "f"
    )
    if not (_holds_whole_numbers(path) or (keeps_unit and stored.dtype == np.uint16)):
        write_map(path, metres / np.float32(_stored_unit(stored, unit) if keeps_unit else 1), overwrite)
        return 0
    counts = _to_whole_numbers(metres, _stored_unit(stored, unit) if keeps_unit else MILLIMETRE)
    write_map(path, counts, overwrite)
    return int(np.isfinite(metres).sum() - np.count_nonzero(counts))


def write_disparity(path: Path, disparity: np.ndarray, overwrite: bool = False) -> None:
    """Write (H, W) float32 pixels, NaN invalid, as `read_disparity` reads them by default."""
    if _holds_whole_numbers(path):
        if ((disparity < 0) | (disparity >= SATURATED * DISPARITY_STEP)).any():
            raise InputError(f"{path} can hold disparities from 0 to 255 only; use .pfm, .tif or .npy")
        disparity = _to_whole_numbers(disparity, DISPARITY_STEP)
    write_map(path, disparity, overwrite)


def write_confidence(path: Path, confidence: np.ndarray, overwrite: bool = False) -> None:
    """Write (H, W) float32 from 0 to 1, which 16-bit formats hold as 0 to 65535."""
    whole = _holds_whole_numbers(path)
    write_map(path, np.rint(confidence * SATURATED).astype(np.uint16) if whole else confidence, overwrite)


def _holds_whole_numbers(path: Path) -> bool:
    return path.suffix.lower() in WHOLE_NUMBER_SUFFIXES


def _to_whole_numbers(values: np.ndarray, step: float) -> np.ndarray:
    """uint16 multiples of `step`; 0 where a value is invalid or does not fit."""
    counts = np.rint(values / np.float32(step))
    return np.where((counts > 0) & (counts < SATURATED), counts, 0).astype(np.uint16)


def write_map(path: Path, values: np.ndarray, overwrite: bool = False) -> None:
    """Store (H, W) uint16 or float32 `values` without loss, in the format that the suffix names."""
    suffix = path.suffix.lower()
    if suffix not in MAP_SUFFIXES or (_holds_whole_numbers(path) and values.dtype != np.uint16):
        raise InputError(f"{path}: {values.dtype} values cannot be stored as {suffix or 'this'}")
    if suffix in _FLOAT_SUFFIXES:
        values = np.ascontiguousarray(values, np.float32)
    if suffix not in (".npy", ".npz", ".exr"):
        write_picture(path, values, overwrite)
        return
    with atomic_output(path, overwrite) as draft:
        if suffix == ".exr":
            import OpenEXR

            header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
            OpenEXR.File(header, {"Y": values}).write(str(draft))
            return
        with draft.open("wb") as file:
            save = np.save if suffix == ".npy" else np.savez_compressed
            save(file, values)


def write_picture(path: Path | str, picture: np.ndarray, overwrite: bool = False) -> None:
    """Write a grey (H, W) or BGR (H, W, 3) picture in the format that the suffix names."""
    path = Path(path)
    if not cv2.haveImageWriter(f"picture{path.suffix}"):
        raise InputError(f"{path}: no picture format has the suffix {path.suffix!r}; use .png")
    with atomic_output(path, overwrite) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, picture)[1])
