"""stereo_matcher_node without ROS: a rectified pair in; disparity and cost volume out."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from depth_sr_ros.confidence.needs import NEEDS
from depth_sr_ros.errors import InputError
from depth_sr_ros.matching.matcher import Match, Matcher
from depth_sr_ros.messages.disparity import Disparity, encode_disparity
from depth_sr_ros.messages.images import decode_grey, encode_image
from depth_sr_ros.messages.types import CAMERA_INFO, DISPARITY_IMAGE, IMAGE, header_of
from depth_sr_ros.pipelines.base import Frame, Outputs, Pipeline, Warn
from depth_sr_ros.pipelines.rig import PAIR_INFOS, Rig, rig_of
from depth_sr_ros.pipelines.settings import MatcherSettings

PAIR = NEEDS["images"].topics
_SUBPIXEL_STEP = 1 / 16
_NO_DEPTH = "the disparity's t is 0, so it gives no depth"


@dataclass(frozen=True)
class MatchedPair:
    left: np.ndarray
    right: np.ndarray
    match: Match  # its disparity is left x minus right x, in image columns
    disparity: Disparity  # that less the principal points' difference, as messages carry it


def open_matcher(settings: MatcherSettings) -> Matcher:
    model = settings.matcher_model or None
    return Matcher(settings.disparities, settings.method, settings.min_disparity, settings.device, model)


def match_frame(matcher: Matcher, frame: Frame, byte_order: str, warn: Warn) -> MatchedPair:
    left, right = (decode_grey(frame[name], byte_order) for name in PAIR)
    match = matcher(left, right)
    try:
        rig = rig_of(frame, left.shape)
    except InputError as error:
        warn(f"{error}; {_NO_DEPTH}")
        rig = Rig()
    # Some drivers write Tx with the wrong sign. The images tell that from swapped cameras.
    if rig.baseline < 0 and not matcher.fits_in_order(left, right):
        warn(f"left and right are swapped, by both the images and their CameraInfos; {_NO_DEPTH}")
        rig = replace(rig, baseline=0.0)
    offset = np.float32(rig.offset)
    lowest = float(np.float32(matcher.min_disparity) - offset)
    bounds, step = (
        (lowest, lowest + matcher.disparities - 1),
        _SUBPIXEL_STEP if matcher.method == "sgm" else 1.0,
    )
    disparity = Disparity(match.disparity - offset, *bounds, rig.focal_length, abs(rig.baseline), step)
    return MatchedPair(left, right, match, disparity)


class MatcherPipeline(Pipeline[MatcherSettings]):
    required = PAIR

    def __init__(self, settings: MatcherSettings, warn: Warn | None = None) -> None:
        super().__init__(settings, warn, settings.pairer())
        self.inputs = dict.fromkeys(PAIR, IMAGE) | dict.fromkeys(PAIR_INFOS, CAMERA_INFO)
        self.outputs = {"disparity": DISPARITY_IMAGE, "cost_volume": IMAGE}
        self.matcher = open_matcher(settings)
        self.device = self.matcher.device

    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        self.await_infos(frame, PAIR_INFOS)
        pair = match_frame(self.matcher, self.joined(frame), self.settings.byte_order, self.warn)
        header = header_of(frame[PAIR[0]])
        if "disparity" in wanted:
            yield "disparity", encode_disparity(pair.disparity, header)
        if "cost_volume" in wanted:
            yield "cost_volume", encode_image(pair.match.costs, header)

    def warm_up(self) -> None:
        self.matcher.warm_up()
