"""`DepthStream` on a moving camera's frames, beside librealsense's own filters."""

from __future__ import annotations

import math
from itertools import cycle

import numpy as np
import torch

from depth_sr_ros.depth.stream import DepthStream
from depth_sr_ros.depth.thinning import at_input_size
from depth_sr_ros.evaluation.benchmark import inputs
from depth_sr_ros.evaluation.benchmark.timing import Job, Table, figure, side_by_side, size_name
from depth_sr_ros.messages.camera import Camera
from depth_sr_ros.pipelines.obstacles import ObstacleCloud
from depth_sr_ros.pipelines.settings.cloud import CloudSettings
from depth_sr_ros.scoring.peers import RealSenseFilters, librealsense


def _row(height: int, width: int, scale: int, device: torch.device) -> list[str]:
    frames, intrinsics = inputs.moving_frames(height, width), inputs.intrinsics(height, width)
    stream, cloud = DepthStream(intrinsics, scale, device=str(device)), ObstacleCloud()
    camera, settings = Camera.pinhole(height, width, *intrinsics), CloudSettings()
    cleaned = [stream(frame, edges=False).depth for frame in frames]
    ours, theirs = cycle(frames), cycle(frames)
    jobs: list[Job] = [
        lambda: stream(next(ours), edges=False),
        lambda: stream.upsampler(frames[0], edges=False),
        lambda: cloud(at_input_size(cleaned[-1], scale), camera, "rectified", settings, np.eye(4)),
    ]
    if librealsense():
        filters = RealSenseFilters((height, width), intrinsics[0])
        jobs.append(lambda: filters(next(theirs)))
    streamed, single, obstacles, peer = [*side_by_side(*jobs), math.nan][:4]
    return [
        size_name(height, width),
        f"x{scale}",
        *map(figure, (streamed, single, obstacles, peer, streamed / peer)),
    ]


def streams_table(device: torch.device) -> Table:
    header = [
        "Input",
        "Scale",
        "Stream (ms)",
        "One frame (ms)",
        "Obstacles (ms)",
        "librealsense (ms)",
        "Stream over it",
    ]
    return header, [_row(*stream, device) for stream in inputs.STREAMS]
