"""depth_sr_node without ROS: depth images in; sharpened depth, intrinsics, points and edges out."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from depth_sr_ros.depth.upsampler import Upsampler
from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.depth import DEPTH_ENCODINGS, encode_depth
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.rvl import decode_rvl
from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, POINT_CLOUD, Header, header_of
from depth_sr_ros.pipelines.base import Frame, Outputs, Pipeline, Warn
from depth_sr_ros.pipelines.depth_input import DepthInput
from depth_sr_ros.pipelines.settings import DepthSettings

DEPTH, INFO, POINTS, EDGES = (f"upsampled/{name}" for name in ("image", "camera_info", "points", "edges"))
_ONE_HOLE_AS_RVL = b"\1\0\0\0\1\0\0\0\0\0\0\x10"


class DepthPipeline(Pipeline[DepthSettings]):
    required = ("image",)

    def __init__(self, settings: DepthSettings, warn: Warn | None = None) -> None:
        super().__init__(settings, warn)
        self.inputs = {"image": IMAGE, "camera_info": CAMERA_INFO}
        self.outputs = {DEPTH: IMAGE, INFO: CAMERA_INFO, POINTS: POINT_CLOUD, EDGES: IMAGE}
        self.upsampler = Upsampler(settings.scale, settings.model, settings.device)
        self.device = self.upsampler.device

    @property
    def source(self) -> DepthInput:
        """How the input is read, with the settings and the topic of this moment."""
        return DepthInput(self.settings, self.sources.get("image", ""), self.warn)

    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        source, header = self.source, header_of(frame["image"])
        metres, encoding = source.decode(frame["image"])

        result = None
        if DEPTH in wanted or EDGES in wanted:
            result = self.upsampler(metres, edges=EDGES in wanted)
            if DEPTH in wanted:
                yield DEPTH, encode_depth(result.depth, header, encoding, source.output_unit)
            if EDGES in wanted and result.edges is not None:
                yield EDGES, encode_image(result.edges, header)
        if INFO not in wanted and POINTS not in wanted:
            return

        # Looked up only now, because drivers send the info just after its image.
        try:
            camera = source.camera(self._infos.get("camera_info"), metres.shape, header.frame_id)
        except InputError as error:
            self.warn(f"{error}; {INFO} and {POINTS} are left out")
            return
        camera = camera.scaled(self.upsampler.scale_for(*metres.shape))
        if INFO in wanted:
            yield INFO, encode_camera(camera, header)
        if POINTS in wanted:
            result = result or self.upsampler(metres, edges=False)
            yield from self._cloud(result.depth, *source.optics(camera, header.frame_id), header)

    def warm_up(self) -> None:
        self.upsampler.warm_up()
        metres = np.ones((2, 2), np.float32)
        for encoding in DEPTH_ENCODINGS:
            encode_depth(metres, Header(), encoding)
        depth_to_points(metres, Camera.pinhole(2, 2, 1, 1, 0, 0))
        decode_rvl(_ONE_HOLE_AS_RVL)

    def _cloud(self, metres: np.ndarray, camera: Camera, geometry: str, header: Header) -> Outputs:
        settings = self.settings
        reach = (settings.min_range, settings.max_range or math.inf)
        try:
            points = depth_to_points(metres, camera, geometry, settings.cloud_stride, reach)
        except InputError as error:
            self.warn(f"{error}; {POINTS} is left out")
        else:
            yield POINTS, encode_cloud(points, header)
