"""depth_sr_node without ROS: depth images in; cleaned depth, intrinsics, clouds and edges out."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.result import Upsampled
from depth_sr_ros.depth.stream import DepthStream
from depth_sr_ros.depth.thinning import at_input_size
from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.depth import DEPTH_ENCODINGS, encode_depth
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.rvl import decode_rvl
from depth_sr_ros.messages.types import CAMERA_INFO, IMAGE, POINT_CLOUD, Header, header_of, stamp_of
from depth_sr_ros.pipelines.base import Frame, Outputs, Pipeline, Warn
from depth_sr_ros.pipelines.depth_input import DepthInput
from depth_sr_ros.pipelines.lenses import LensKeeper
from depth_sr_ros.pipelines.obstacles import ObstacleCloud
from depth_sr_ros.pipelines.settings import DepthSettings

DEPTH, INFO, POINTS, OBSTACLES, EDGES = (
    f"upsampled/{name}" for name in ("image", "camera_info", "points", "obstacles", "edges")
)
_ONE_HOLE_AS_RVL = b"\1\0\0\0\1\0\0\0\0\0\0\x10"


class DepthPipeline(Pipeline[DepthSettings]):
    required = ("image",)

    def __init__(self, settings: DepthSettings, warn: Warn | None = None) -> None:
        super().__init__(settings, warn)
        self.inputs = {"image": IMAGE, "camera_info": CAMERA_INFO}
        self.outputs = {
            DEPTH: IMAGE,
            INFO: CAMERA_INFO,
            POINTS: POINT_CLOUD,
            OBSTACLES: POINT_CLOUD,
            EDGES: IMAGE,
        }
        self.stream = DepthStream(None, settings.scale, settings.model, settings.device)
        self.upsampler, self.device = self.stream.upsampler, self.stream.device
        self._lens_of = LensKeeper()
        self._obstacles = ObstacleCloud(self._lens_of)
        self._without_lens: tuple[np.ndarray, float] | None = None

    @property
    def source(self) -> DepthInput:
        """How the input is read, with the settings and the topic of this moment."""
        return DepthInput(self.settings, self.sources.get("image", ""), self.warn)

    def change_settings(self, settings: DepthSettings) -> None:
        self.upsampler.check_scale(settings.scale)
        super().change_settings(settings)

    def diagnostics(self) -> dict[str, str]:
        return {"temporal": self.stream.status if self.settings.temporal else "off"}

    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        settings, source, header = self.settings, self.source, header_of(frame["image"])
        metres, encoding = source.decode(frame["image"])
        self.upsampler.scale = settings.scale

        if any(name != INFO for name in wanted):
            lens = self.lens(metres.shape, header.frame_id) if settings.temporal else None
            result = self._cleaned(metres, stamp_of(frame["image"]) / 1e9, lens, EDGES in wanted)
        if DEPTH in wanted:
            encoding = encoding if settings.output_encoding == "same" else settings.output_encoding
            yield DEPTH, encode_depth(result.depth, header, encoding, source.output_unit)
        if EDGES in wanted and result.edges is not None:
            yield EDGES, encode_image(result.edges, header)
        if not (placed := [name for name in (INFO, OBSTACLES, POINTS) if name in wanted]):
            return

        try:
            # Looked up again, because drivers send the info just after its image.
            camera = source.camera(self._infos.get("camera_info"), metres.shape, header.frame_id)
            scale = self.upsampler.scale_for(*metres.shape)
            if INFO in placed:
                yield placed.pop(0), encode_camera(camera.scaled(scale), header)
            if placed:
                camera, geometry = source.optics(camera, header.frame_id)
            if OBSTACLES in placed:
                depth = at_input_size(result.depth, scale)
                points = self._obstacles(depth, camera, geometry, settings, self.stream.motion)
                yield OBSTACLES, encode_cloud(points, header)
            if POINTS in placed:
                points = depth_to_points(
                    result.depth, camera.scaled(scale), geometry, settings.cloud_stride, settings.reach
                )
                yield POINTS, encode_cloud(points, header)
        except InputError as error:
            self.warn(f"{error}; {' and '.join(placed)} {'are' if len(placed) > 1 else 'is'} left out")

    def lens(self, shape: tuple[int, ...], frame_id: str) -> Lens | None:
        """Of such a frame; None if the camera is not known. Depth alone needs none, so it does not warn."""
        source = DepthInput(self.settings, self.sources.get("image", ""), warn=lambda _: None)
        try:
            camera = source.camera(self._infos.get("camera_info"), shape, frame_id)
        except InputError:
            return None
        return self._lens_of(*source.optics(camera, frame_id))

    def warm_up(self) -> None:
        self.stream.warm_up()
        ObstacleCloud.warm_up()
        metres = np.ones((2, 2), np.float32)
        for encoding in DEPTH_ENCODINGS:
            encode_depth(metres, Header(), encoding)
        at_input_size(metres, 2)
        depth_to_points(metres, Camera.pinhole(2, 2, 1, 1, 0, 0))
        decode_rvl(_ONE_HOLE_AS_RVL)

    def _cleaned(self, metres: np.ndarray, stamp: float, lens: Lens | None, edges: bool) -> Upsampled:
        self.stream.intrinsics = lens
        if lens and self._without_lens:
            # The first CameraInfo can come a moment after its image. Replay has it in time, and so must we.
            self.stream(*self._without_lens, edges=False)
        result = self.stream(metres, stamp, edges)
        self._without_lens = (metres, stamp) if self.settings.temporal and not lens else None
        return result
