"""depth_sr_node without ROS: depth images in; sharpened depth, intrinsics, points and edges out."""

from __future__ import annotations

import math
import re
from collections.abc import Collection

import numpy as np

from depth_sr_ros.depth.upsampler import Upsampler
from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera, decode_camera, encode_camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.depth import DEPTH_ENCODINGS, decode_depth, encode_depth
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.rvl import decode_rvl
from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, POINT_CLOUD, Header, header_of
from depth_sr_ros.pipelines.base import Frame, Outputs, Pipeline, Warn
from depth_sr_ros.pipelines.cameras import CAMERAS
from depth_sr_ros.pipelines.settings import DepthSettings

DEPTH, INFO, POINTS, EDGES = (f"upsampled/{name}" for name in ("image", "camera_info", "points", "edges"))
_RECTIFIED_NAME = re.compile(r"(^|[/_])rect(ified)?($|[/_])")
_ONE_HOLE_AS_RVL = b"\1\0\0\0\1\0\0\0\0\0\0\x10"


class DepthPipeline(Pipeline[DepthSettings]):
    required = ("image",)

    def __init__(self, settings: DepthSettings, warn: Warn | None = None) -> None:
        super().__init__(settings, warn)
        self.inputs = {"image": IMAGE, "camera_info": CAMERA_INFO}
        self.outputs = {DEPTH: IMAGE, INFO: CAMERA_INFO, POINTS: POINT_CLOUD, EDGES: IMAGE}
        self.upsampler = Upsampler(settings.scale, settings.model, settings.device)
        self.device = self.upsampler.device

    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        settings, header = self.settings, header_of(frame["image"])
        metres, encoding = decode_depth(frame["image"], settings.depth_unit, settings.byte_order)
        scale = self.upsampler.scale_for(*metres.shape)
        if DEPTH in wanted or EDGES in wanted or (POINTS in wanted and self._camera(metres.shape)):
            result = self.upsampler(metres, edges=EDGES in wanted)
        else:
            result = None
        if result and DEPTH in wanted:
            yield DEPTH, encode_depth(result.depth, header, encoding, settings.depth_unit)
        # Looked up only now, because drivers send the info just after its image.
        camera = self._camera(metres.shape) if INFO in wanted or (result and POINTS in wanted) else None
        if camera and INFO in wanted:
            yield INFO, encode_camera(camera.scaled(scale), header)
        if result and result.edges is not None:
            yield EDGES, encode_image(result.edges, header)
        if result and camera and POINTS in wanted:
            yield from self._cloud(result.depth, camera.scaled(scale), header)

    def warm_up(self) -> None:
        self.upsampler.warm_up()
        metres = np.ones((2, 2), np.float32)
        for encoding in DEPTH_ENCODINGS:
            encode_depth(metres, Header(), encoding)
        depth_to_points(metres, Camera.pinhole(2, 2, 1, 1, 0, 0))
        decode_rvl(_ONE_HOLE_AS_RVL)

    def _camera(self, shape: tuple[int, ...]) -> Camera | None:
        info = self._infos.get("camera_info")
        try:
            if info is None:
                raise InputError("no CameraInfo has come")
            return decode_camera(info, shape)
        except InputError as error:
            self.warn(f"{error}; {INFO} and {POINTS} are left out")
            return None

    def _cloud(self, metres: np.ndarray, camera: Camera, header: Header) -> Outputs:
        settings = self.settings
        reach = (settings.min_range, settings.max_range or math.inf)
        try:
            points = depth_to_points(metres, camera, self._geometry(camera), settings.cloud_stride, reach)
        except InputError as error:
            self.warn(f"{error}; {POINTS} is left out")
        else:
            yield POINTS, encode_cloud(points, header)

    def _geometry(self, camera: Camera) -> str:
        if self.settings.geometry != "auto":
            return self.settings.geometry
        if self.settings.camera in CAMERAS:
            return CAMERAS[self.settings.camera].geometry
        has_lens = any(camera.d) or camera.distortion_model == "equidistant"
        named_rectified = _RECTIFIED_NAME.search(self.sources.get("image", ""))
        return "distorted" if has_lens and not (camera.is_rotated or named_rectified) else "rectified"
