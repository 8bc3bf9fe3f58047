"""A DisparityImage from another node, with whatever came along with it."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.matching.brightness import explains
from depth_sr_ros.messages.disparity import Disparity, decode_disparity
from depth_sr_ros.messages.images import decode_costs, decode_grey
from depth_sr_ros.pipelines.base import Frame, Warn
from depth_sr_ros.pipelines.matcher import PAIR
from depth_sr_ros.pipelines.rater import Readings
from depth_sr_ros.pipelines.rig import Rig, rig_of
from depth_sr_ros.pipelines.settings import ConfidenceSettings


def read_disparity(
    frame: Frame, settings: ConfidenceSettings, needs_images: bool, warn: Warn
) -> tuple[Disparity, Readings]:
    disparity, rig = decode_disparity(frame["disparity"], settings.byte_order), Rig()
    with suppress(InputError):  # the message has its own f and t
        rig = rig_of(frame, disparity.pixels.shape)
    left = right = None
    if needs_images:
        left, right = (decode_grey(frame[name], settings.byte_order) for name in PAIR)
    elif all(name in frame for name in PAIR):
        try:
            left, right = _own_images(frame, disparity.pixels + np.float32(rig.offset), settings.byte_order)
        except InputError as error:
            warn(f"{error}; it is rated without the images")
    # The images' columns differ by the disparity plus the principal points' difference.
    offset = 0.0 if left is None else rig.offset
    first, costs = disparity.minimum + offset, None
    if "cost_volume" in frame:
        volume = frame["cost_volume"]
        _require_size("the cost volume is", (volume.height, volume.width), disparity.pixels.shape)
        costs = decode_costs(volume, settings.byte_order)
        if settings.volume_min_disparity != "auto":
            first = float(settings.volume_min_disparity) + offset
        offset -= first - round(first)  # a fraction, which the volume's whole channels do not have
    readings = Readings(disparity.pixels + np.float32(offset), round(first), costs, left, right)
    return disparity, readings


def with_scale(disparity: Disparity, frame: Frame, warn: Warn) -> Disparity:
    """`disparity` with the f and t that its depth is to have: its own, unless the infos show them faulty."""
    try:
        rig = rig_of(frame, disparity.pixels.shape)
    except InputError:
        return disparity
    own, stated = disparity.focal_length * disparity.baseline, rig.focal_length * abs(rig.baseline)
    # depthai divides its baseline by 100 once too often.
    if (not own > 0 and rig.baseline > 0) or math.isclose(100 * own, stated, rel_tol=0.1):
        return replace(disparity, focal_length=rig.focal_length, baseline=abs(rig.baseline))
    if own > 0 and not math.isclose(own, stated, rel_tol=0.1):
        warn(f"depth follows the disparity's f * t of {own:.4g}, but the CameraInfos give {stated:.4g}")
    return disparity


def _own_images(frame: Frame, shifts: np.ndarray, byte_order: str) -> tuple[np.ndarray, np.ndarray]:
    """Raises InputError unless the disparity was made from these images, as they are."""
    left, right = (decode_grey(frame[name], byte_order) for name in PAIR)
    for side, image in (("left", left), ("right", right)):
        _require_size(f"the {side} image is", image.shape, shifts.shape)
    if not explains(left, right, shifts):
        raise InputError("the disparity does not lead from the left image to the right one")
    return left, right


def _require_size(subject: str, shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        raise InputError(f"{subject} {shape[1]}x{shape[0]}, but its disparity is {wanted[1]}x{wanted[0]}")
