"""Checks on what users hand to the matchers and the confidence measures."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

import cv2
import numpy as np
from numpy.typing import ArrayLike

from depth_sr_ros.errors import InputError

MAX_PIXELS = 1 << 25
MAX_LEVELS = 1024
MAX_VOLUME_CELLS = 1 << 32
MAX_DISPARITY = 1 << 15
_COST_TYPES = (np.uint8, np.uint16, np.float32)
_ROUNDED_OFFSET = 16  # times the costs' span: beyond it, an offset is removed before rounding to float32


@dataclass(frozen=True)
class StereoFrame:
    """One checked input of a confidence measure. Arrays are C-contiguous and must not be written to."""

    disparity: np.ndarray  # (H, W) float32 pixels, NaN where invalid, never infinite
    costs: np.ndarray | None = None  # (H, W, D) uint8, uint16 or float32, which may hold NaN or Inf
    left: np.ndarray | None = None  # (H, W) float32 grey at the caller's scale, finite
    right: np.ndarray | None = None
    min_disparity: int = 0  # the disparity of cost channel 0
    confidence: np.ndarray | None = None  # (H, W) float32 from elsewhere, which may hold NaN or Inf


def checked_frame(
    disparity: ArrayLike,
    costs: ArrayLike | None = None,
    *,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    min_disparity: int = 0,
    confidence: ArrayLike | None = None,
) -> StereoFrame:
    """Raises InputError unless the inputs fit together.

    A disparity is invalid if it is not finite or lies more than half a pixel below `min_disparity`,
    which is how OpenCV and stereo_image_proc mark a failed match.
    """
    min_disparity = checked_integer("min_disparity", min_disparity, -MAX_DISPARITY, MAX_DISPARITY)
    pixels = checked_map("disparity", disparity)
    valid = (pixels >= min_disparity - 0.5) & (pixels <= 2 * MAX_DISPARITY)
    frame = StereoFrame(
        np.where(valid, pixels, np.float32(np.nan)),
        None if costs is None else _volume(costs),
        None if left is None else grey_image("left", left),
        None if right is None else grey_image("right", right),
        min_disparity,
        None if confidence is None else checked_map("confidence", confidence),
    )
    for name in ("costs", "left", "right", "confidence"):
        if (array := getattr(frame, name)) is not None:
            require_same_size(name, array, "disparity", pixels)
    return frame


def checked_integer(name: str, value: float, low: int, high: int) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float | np.floating) and value % 1 == 0)
    if not whole or isinstance(value, bool) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


def grey_image(name: str, image: ArrayLike) -> np.ndarray:
    """(H, W) float32 from a grey, BGR or BGRA image of any number type."""
    array = _numbers(name, image)
    if array.ndim == 3 and array.shape[2] in (3, 4):
        _require_pixels(name, array)
        array = cv2.cvtColor(_float32(array[..., :3]), cv2.COLOR_BGR2GRAY)
    grey = checked_map(name, array)
    if array.dtype.kind == "f" and not np.isfinite(grey).all():
        raise InputError(f"the {name} image holds NaN or Inf")
    return grey


def require_same_size(name: str, array: np.ndarray, other_name: str, other: np.ndarray) -> None:
    if array.shape[:2] != other.shape[:2]:
        raise InputError(
            f"{name} has shape {array.shape} but {other_name} has {other.shape}: "
            "their heights and widths must agree"
        )


def require_volume_within_limit(height: int, width: int, levels: int) -> None:
    if height * width * levels > MAX_VOLUME_CELLS:
        raise InputError(f"a {width}x{height}x{levels} cost volume is over {MAX_VOLUME_CELLS:,} cells")


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers ({error})") from error
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} must be an array of real numbers, not of {array.dtype}")
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        return np.where(values.mask, np.float32(np.nan), array)
    return array


def _require_pixels(name: str, array: np.ndarray) -> None:
    height, width = array.shape[:2]
    if not 0 < height * width <= MAX_PIXELS:
        raise InputError(f"{name} is {width}x{height}; it must have from 1 to {MAX_PIXELS:,} pixels")


def _float32(array: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, np.float32)


def checked_map(name: str, values: ArrayLike) -> np.ndarray:
    """(H, W) float32, NaN where `values` is masked."""
    array = _numbers(name, values)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2:
        raise InputError(f"{name} must have shape (height, width), not {array.shape}")
    _require_pixels(name, array)
    return _float32(array)


def _volume(costs: ArrayLike) -> np.ndarray:
    array = _numbers("costs", costs)
    if array.ndim != 3 or not 2 <= array.shape[2] <= MAX_LEVELS:
        raise InputError(
            f"costs must have shape (height, width, levels) with 2 to {MAX_LEVELS} levels, not {array.shape}"
        )
    require_volume_within_limit(*array.shape)
    if array.dtype in _COST_TYPES:
        return np.ascontiguousarray(array)
    sample = array[:: len(array) // 8 + 1, :: array.shape[1] // 8 + 1].astype(np.float64)
    finite = sample[np.isfinite(sample)]
    if not finite.size or np.ptp(finite) * _ROUNDED_OFFSET >= abs(finite.min()):
        return _float32(array)
    with np.errstate(over="ignore"):
        return np.subtract(array, finite.min(), out=np.empty(array.shape, np.float32))
