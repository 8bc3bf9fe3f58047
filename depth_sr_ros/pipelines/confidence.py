"""stereo_confidence_node without ROS: disparity, or a pair to match, in; confidence and depth out."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from depth_sr_ros.confidence.needs import NEEDS
from depth_sr_ros.depth.guards.veils import without_veils
from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.depth import encode_depth
from depth_sr_ros.messages.disparity import Disparity, encode_disparity
from depth_sr_ros.messages.images import decode_map, encode_image
from depth_sr_ros.messages.types import CAMERA_INFO, DISPARITY_IMAGE, IMAGE, POINT_CLOUD, Header, header_of
from depth_sr_ros.pipelines.base import Frame, Outputs, Pipeline, Warn
from depth_sr_ros.pipelines.disparity_input import read_disparity, with_scale
from depth_sr_ros.pipelines.matcher import PAIR, match_frame
from depth_sr_ros.pipelines.obstacles import ObstacleCloud
from depth_sr_ros.pipelines.rater import Rater, Readings
from depth_sr_ros.pipelines.rig import PAIR_INFOS, depth_camera
from depth_sr_ros.pipelines.settings import ConfidenceSettings

DEPTH, INFO, POINTS, OBSTACLES = (f"depth/{name}" for name in ("image", "camera_info", "points", "obstacles"))
_PLACED = {INFO: CAMERA_INFO, POINTS: POINT_CLOUD, OBSTACLES: POINT_CLOUD}  # these need the CameraInfo
_DEPTH_OUTPUTS = {DEPTH: IMAGE} | _PLACED
_FILTERED = {"disparity_filtered": DISPARITY_IMAGE} | _DEPTH_OUTPUTS


class ConfidencePipeline(Pipeline[ConfidenceSettings]):
    """Its inputs follow from the settings: only what the measure can use is asked for."""

    def __init__(self, settings: ConfidenceSettings, warn: Warn | None = None) -> None:
        super().__init__(settings, warn, settings.pairer())
        self._rater, self._obstacles = Rater(settings), ObstacleCloud()
        self.estimator, self.device = self._rater.estimator, self._rater.estimator.device
        first = PAIR if settings.matcher else ("disparity",)
        needed, usable = (
            [topic for need in needs for topic in NEEDS[need].topics if topic not in first]
            for needs in (self._rater.needs, self._rater.can_use)
        )
        self.required, self.optional = (*first, *needed), tuple(usable)
        self.inputs = dict.fromkeys([*self.required, *usable], IMAGE) | dict.fromkeys(PAIR_INFOS, CAMERA_INFO)
        self.outputs = {"confidence": IMAGE} | _FILTERED
        (self.outputs if settings.matcher else self.inputs)["disparity"] = DISPARITY_IMAGE

    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        settings, header = self.settings, header_of(frame[self.required[0]])
        filtering = not _FILTERED.keys().isdisjoint(wanted)
        if filtering and not self.estimator.can_filter(settings.threshold):
            filtering = False
            self.warn(
                f"the measure {settings.measure} only ranks the pixels of a frame, so it has no default "
                "threshold; set threshold to get disparity_filtered and depth"
            )
        if settings.matcher or not _PLACED.keys().isdisjoint(wanted):
            self.await_infos(frame, PAIR_INFOS if settings.matcher else PAIR_INFOS[:1])
        frame = self.joined(frame)
        disparity, readings = self._read(frame)
        if settings.matcher and "disparity" in wanted:
            yield "disparity", encode_disparity(disparity, header)
        if not (filtering or "confidence" in wanted):
            return

        confidence = self._rater(readings)
        if "confidence" in wanted:
            yield "confidence", encode_image(confidence, header)
        if not filtering:
            return
        kept = self.estimator.kept(confidence, settings.threshold, disparity=disparity.pixels)
        if "disparity_filtered" in wanted:
            yield "disparity_filtered", encode_disparity(disparity, header, keep=kept)
        if not _DEPTH_OUTPUTS.keys().isdisjoint(wanted):
            yield from self._depth(frame, disparity, kept, header, wanted)

    def warm_up(self) -> None:
        self.estimator.warm_up()
        metres = np.ones((2, 2), np.float32)
        encode_depth(without_veils(metres), Header())
        ObstacleCloud.warm_up()
        depth_to_points(metres, Camera.pinhole(2, 2, 1, 1, 0, 0))
        if self._rater.matcher:
            self._rater.matcher.warm_up()
        elif "cost_volume" in self.inputs:
            costs = np.random.default_rng(0).integers(0, 256, (32, 32, 16))
            image = costs[..., 0]
            for element in (np.uint8, np.float32):  # each type of volume has its own kernels
                self.estimator(
                    costs.argmin(2), costs.astype(element), left=image, right=image, confidence=image
                )

    def _read(self, frame: Frame) -> tuple[Disparity, Readings]:
        settings = self.settings
        if self._rater.matcher:
            pair = match_frame(self._rater.matcher, frame, settings.byte_order, self.warn)
            shifts, costs = pair.match
            disparity, readings = (
                pair.disparity,
                Readings(shifts, settings.min_disparity, costs, pair.left, pair.right),
            )
        else:
            disparity, readings = read_disparity(frame, settings, PAIR[0] in self.required, self.warn)
        if "external_confidence" in frame:
            readings.confidence = decode_map(frame["external_confidence"], settings.byte_order)
        return disparity, readings

    def _depth(
        self, frame: Frame, disparity: Disparity, kept: np.ndarray, header: Header, wanted: Collection[str]
    ) -> Outputs:
        try:
            metres = with_scale(disparity, frame, self.warn).metres(kept)
        except InputError as error:
            self.warn(f"{error}; {DEPTH}, {INFO} and the clouds are left out")
            return
        if DEPTH in wanted:
            yield DEPTH, encode_depth(metres, header)
        if _PLACED.keys().isdisjoint(wanted):
            return
        try:
            camera = depth_camera(frame, metres.shape)
        except InputError as error:
            self.warn(f"{error}; {INFO} and the clouds are left out")
            return
        if INFO in wanted:
            yield INFO, encode_camera(camera, header)
        settings = self.settings
        if OBSTACLES in wanted:
            points = self._obstacles(without_veils(metres), camera, "rectified", settings)
            yield OBSTACLES, encode_cloud(points, header)
        if POINTS in wanted:
            points = depth_to_points(metres, camera, "rectified", settings.cloud_stride, settings.reach)
            yield POINTS, encode_cloud(points, header)
