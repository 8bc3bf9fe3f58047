"""stereo_matcher_node without ROS: a rectified pair in; disparity and cost volume out."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.messages.camera import decode_camera
from depth_sr_ros.messages.disparity import Disparity, encode_disparity
from depth_sr_ros.messages.images import decode_grey, encode_image
from depth_sr_ros.messages.types import CAMERA_INFO, DISPARITY_IMAGE, IMAGE, header_of
from depth_sr_ros.pipelines.base import Frame, Outputs, Pipeline, Warn
from depth_sr_ros.pipelines.settings import MatcherSettings

PAIR = ("left/image_rect", "right/image_rect")
PAIR_INFOS = ("left/camera_info", "right/camera_info")
_SUBPIXEL_STEP = 1 / 16


@dataclass(frozen=True)
class MatchedPair:
    left: np.ndarray
    right: np.ndarray
    shifts: np.ndarray  # left x minus right x, in image columns
    costs: np.ndarray
    disparity: Disparity  # the shifts less the principal points' difference, as messages carry them


class MatcherPipeline(Pipeline[MatcherSettings]):
    required = PAIR

    def __init__(self, settings: MatcherSettings, warn: Warn | None = None) -> None:
        super().__init__(settings, warn)
        self.inputs = dict.fromkeys(PAIR, IMAGE) | dict.fromkeys(PAIR_INFOS, CAMERA_INFO)
        self.outputs = {"disparity": DISPARITY_IMAGE, "cost_volume": IMAGE}
        self.matcher = Matcher(
            settings.disparities,
            settings.method,
            min_disparity=settings.min_disparity,
            device=settings.device,
            model=settings.matcher_model or None,
        )
        self.device = self.matcher.device

    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        pair, header = self.match(frame), header_of(frame[PAIR[0]])
        if "disparity" in wanted:
            yield "disparity", encode_disparity(pair.disparity, header)
        if "cost_volume" in wanted:
            yield "cost_volume", encode_image(pair.costs, header)

    def warm_up(self) -> None:
        self.matcher.warm_up()

    def match(self, frame: Frame) -> MatchedPair:
        settings = self.settings
        left, right = (decode_grey(frame[name], settings.byte_order) for name in PAIR)
        match = self.matcher(left, right)
        focal_length, baseline, offset = self._rig(left.shape)
        lowest = float(np.float32(settings.min_disparity) - offset)
        step = _SUBPIXEL_STEP if settings.method == "sgm" else 1.0
        disparity = Disparity(
            match.disparity - offset, lowest, lowest + settings.disparities - 1, focal_length, baseline, step
        )
        return MatchedPair(left, right, match.disparity, match.costs, disparity)

    def _rig(self, shape: tuple[int, ...]) -> tuple[float, float, np.float32]:
        """Focal length, baseline and the principal points' difference; zeros where unknown."""
        infos = [self._infos.get(name) for name in PAIR_INFOS]
        try:
            if any(info is None for info in infos):
                raise InputError(f"no CameraInfo has come on {' and '.join(PAIR_INFOS)}")
            left, right = (decode_camera(info, shape).projection for info in infos)
        except InputError as error:
            self.warn(f"{error}; the disparity's f and t are 0, so it gives no depth")
            return 0.0, 0.0, np.float32(0)
        baseline = left[0, 3] / left[0, 0] - right[0, 3] / right[0, 0]
        if baseline <= 0:
            self.warn(f"the CameraInfos give a baseline of {baseline:g} m; are left and right swapped?")
        return right[0, 0], max(baseline, 0.0), np.float32(left[0, 2] - right[0, 2])
