"""stereo_msgs/DisparityImage, as real drivers fill it, to an array and back."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.images import decode_map, encode_image
from depth_sr_ros.messages.types import DisparityImage, Header, Message, RegionOfInterest, field_of

_PLAUSIBLE = (2.0**-8, 2.0**14)  # pixels; floats read in the wrong byte order mostly fall outside
_PLAUSIBLE_PRODUCT = (1e-6, 1e9)  # of f and t


@dataclass(frozen=True)
class Disparity:
    """A disparity map in the standard form: left x minus right x, so that Z = f * t / pixels."""

    pixels: np.ndarray  # (H, W) float32, NaN invalid
    minimum: float
    maximum: float
    focal_length: float = 0.0  # pixels; 0 if unknown
    baseline: float = 0.0  # metres; 0 if unknown
    step: float = 0.0  # the smallest increment; 0 if unknown

    def metres(self, keep: np.ndarray) -> np.ndarray:
        """(H, W) float32 depth; NaN outside the mask `keep`, and where the disparity is not above 0."""
        product = self.focal_length * self.baseline
        if not (self.baseline > 0 and _PLAUSIBLE_PRODUCT[0] < product < _PLAUSIBLE_PRODUCT[1]):
            raise InputError(
                f"the disparity's f ({self.focal_length:g}) and t ({self.baseline:g}) give no depth"
            )
        return np.float32(product) / np.where(
            keep & (self.pixels >= _PLAUSIBLE[0]), self.pixels, np.float32(np.nan)
        )


def decode_disparity(message: Message, byte_order: str = "auto") -> Disparity:
    if message.image.encoding != "32FC1":
        raise InputError(f"a disparity image must be 32FC1, not {message.image.encoding[:40]!r}")
    pixels = decode_map(message.image, byte_order)
    if byte_order == "auto" and message.image.is_bigendian:
        # depthai flags little-endian floats as big-endian.
        pixels = max(pixels, pixels.byteswap(), key=_plausible_count)
    low, high, baseline = message.min_disparity, message.max_disparity, field_of(message, "t")
    if low > high > 0 or max(baseline, low, high) < 0:
        # ZED swaps the bounds and measures right x minus left x.
        low, high = sorted((abs(low), abs(high)))
        if _plausible_count(pixels[pixels < 0]) > _plausible_count(pixels[pixels > 0]):
            pixels = -pixels
    low = low if math.isfinite(low) else 0.0
    invalid = ~(pixels >= low) | np.isinf(pixels)
    if not low < high < math.inf:
        invalid |= pixels == 0  # depth_image_proc, which searched no range, marks holes so
    _apply_window(message.valid_window, pixels, invalid)
    pixels[invalid] = np.nan
    return Disparity(pixels, low, high, message.f, abs(baseline), message.delta_d)


def encode_disparity(disparity: Disparity, header: Header, keep: np.ndarray | None = None) -> DisparityImage:
    """The message for `disparity`, with the pixels outside the mask `keep` made invalid too."""
    valid = np.isfinite(disparity.pixels)
    # stereo_image_proc's point cloud drops the image's lowest value; others drop what is not positive.
    marker = np.float32(min(disparity.minimum, 0) - 1)
    pixels = np.where(valid if keep is None else valid & keep, disparity.pixels, marker)
    return DisparityImage(
        header=header,
        image=encode_image(pixels, header),
        f=float(disparity.focal_length),
        t=float(disparity.baseline),
        valid_window=RegionOfInterest(0, 0, *pixels.shape),
        min_disparity=float(disparity.minimum),
        max_disparity=float(disparity.maximum),
        delta_d=float(disparity.step),
    )


def _plausible_count(pixels: np.ndarray) -> int:
    size = np.abs(pixels)
    return int(np.count_nonzero((size >= _PLAUSIBLE[0]) & (size <= _PLAUSIBLE[1])))


def _apply_window(window: Message, pixels: np.ndarray, invalid: np.ndarray) -> None:
    height, width = pixels.shape
    bottom, right = window.y_offset + window.height, window.x_offset + window.width
    if window.width >= 2**31:
        # Only stereo_image_proc's window wraps. Its marker, which fills the first column, is shifted
        # by the principal points' difference and can lie above min_disparity.
        marker = pixels[0, 0]
        if (pixels[:, 0] == marker).all() and marker == pixels.min() < pixels.max():
            invalid |= pixels == marker
    elif window.height and window.width and bottom <= height and right <= width:
        outside = np.ones_like(invalid)
        outside[window.y_offset : bottom, window.x_offset : right] = False
        invalid |= outside
