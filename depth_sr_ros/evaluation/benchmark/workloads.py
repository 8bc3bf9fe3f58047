"""The same work, described for each interface: as a library call, as messages and as files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from depth_sr_ros.depth.scales import auto_scale
from depth_sr_ros.depth.stream import DepthStream
from depth_sr_ros.depth.thinning import at_input_size
from depth_sr_ros.evaluation.benchmark import inputs
from depth_sr_ros.evaluation.benchmark.library import warm_estimator
from depth_sr_ros.evaluation.benchmark.timing import Job, size_name
from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.cloud import depth_to_points
from depth_sr_ros.messages.depth import encode_depth
from depth_sr_ros.messages.disparity import Disparity, encode_disparity
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.types import CAMERA_INFO, DISPARITY_IMAGE, IMAGE, POINT_CLOUD, Header, Message
from depth_sr_ros.pipelines.obstacles import ObstacleCloud
from depth_sr_ros.pipelines.settings.cloud import CloudSettings

DEPTH_NODE, CONFIDENCE_NODE, MATCHER_NODE = "depth_sr_node", "stereo_confidence_node", "stereo_matcher_node"
_LARGEST_VOLUME_SENT = 64 << 20  # bytes; past this, the confidence node matches the pair itself


@dataclass(frozen=True)
class Workload:
    task: str
    size: str
    library: Job  # computes these outputs and no others
    node: str
    messages: dict[str, Message]  # one frame, by input name
    outputs: dict[str, str]  # name -> message type
    parameters: dict[str, Any]
    command: tuple[str, ...] = ()  # of `depth-sr`, if it has one; it takes `files` as IN and as options
    files: dict[str, np.ndarray] = field(default_factory=dict)


def _camera(height: int, width: int, baseline: float = 0.0) -> Camera:
    return Camera.pinhole(height, width, width, width, width / 2, height / 2, baseline)


def depth_workloads(size: tuple[int, int], device: torch.device) -> Iterator[Workload]:
    metres, scale = inputs.depth_frame(*size), auto_scale(*size)
    intrinsics = size[1], size[1], size[1] / 2, size[0] / 2
    stream = DepthStream(intrinsics, device=str(device))
    upsample = partial(stream, metres, edges=False)
    image, enlarged = encode_depth(metres, Header(), "16UC1"), _camera(*size).scaled(scale)
    plain = Workload(
        "depth",
        size_name(*size),
        upsample,
        DEPTH_NODE,
        {"camera_info": encode_camera(_camera(*size), Header()), "image": image},
        {"upsampled/image": IMAGE, "upsampled/camera_info": CAMERA_INFO},
        {"device": str(device)},
    )
    yield replace(
        plain,
        command=("upsample", "--sequence", "--intrinsics", *map(str, intrinsics)),
        files={"IN": image.data.view(np.uint16).reshape(size)},
    )
    obstacles = partial(
        ObstacleCloud(), camera=_camera(*size), geometry="rectified", settings=CloudSettings()
    )
    yield replace(
        plain,
        task="depth and obstacles",
        library=lambda: obstacles(at_input_size(upsample().depth, scale), motion=stream.motion),
        outputs=plain.outputs | {"upsampled/obstacles": POINT_CLOUD},
    )
    yield replace(
        plain,
        task="depth and cloud",
        library=lambda: depth_to_points(upsample().depth, enlarged),
        outputs=plain.outputs | {"upsampled/points": POINT_CLOUD},
    )


def stereo_workloads(size: tuple[int, int, int], device: torch.device) -> Iterator[Workload]:
    (left, right), levels = inputs.stereo_pair(*size), size[2]
    matcher, fused = Matcher(levels), warm_estimator("fused", device)
    match = matcher(left, right)
    alone = Workload(
        "confidence",
        size_name(*size[:2]),
        partial(fused, match.disparity),
        CONFIDENCE_NODE,
        {"disparity": encode_disparity(Disparity(match.disparity, 0, levels - 1), Header())},
        {"confidence": IMAGE, "disparity_filtered": DISPARITY_IMAGE},
        {"device": str(device)},
    )
    counts = (256 * np.nan_to_num(match.disparity)).clip(0).astype(np.uint16)
    yield replace(alone, command=("confidence",), files={"IN": counts})
    alone = replace(alone, size=size_name(*size))
    if match.costs.nbytes <= _LARGEST_VOLUME_SENT:
        with_volume = {"cost_volume": encode_image(match.costs, Header()), **alone.messages}
        yield replace(
            alone, task="confidence with volume", library=partial(fused, *match), messages=with_volume
        )
    pair: dict[str, Message] = {}
    for side, view, baseline in (("left", left, 0.0), ("right", right, 0.1)):
        pair[f"{side}/camera_info"] = encode_camera(_camera(*size[:2], baseline), Header())
        pair[f"{side}/image_rect"] = encode_image(view, Header(), "mono8")
    paired = replace(alone, messages=pair, parameters=alone.parameters | {"disparities": levels})
    yield replace(
        paired,
        task="match and confidence",
        library=lambda: fused(*matcher(left, right)),
        parameters=paired.parameters | {"matcher": True},
        command=("confidence", "--disparities", str(levels)),
        files={"IN": left, "--right": right},
    )
    yield replace(
        paired,
        task="match",
        library=partial(matcher, left, right),
        node=MATCHER_NODE,
        outputs={"disparity": DISPARITY_IMAGE},
    )


def all_workloads(device: torch.device) -> list[Workload]:
    """Grouped by task."""
    found = [each for size in inputs.DEPTH_SIZES for each in depth_workloads(size, device)]
    found += [each for size in inputs.STEREO_SIZES[:3] for each in stereo_workloads(size, device)]
    tasks = [each.task for each in found]
    return sorted(found, key=lambda each: tasks.index(each.task))
