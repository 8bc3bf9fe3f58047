"""`depth-sr demo`: generated scenes through the live nodes, scored against their truth."""

from __future__ import annotations

import statistics
from collections.abc import Mapping

import numpy as np

from depth_sr_ros.evaluation.depth_baselines import BASELINES
from depth_sr_ros.evaluation.depth_metrics import depth_errors
from depth_sr_ros.evaluation.pictures import colour_map, depth_span, shaded_relief, side_view
from depth_sr_ros.evaluation.sparsification import scored_pixels
from depth_sr_ros.evaluation.tables import markdown_table
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.depth import decode_depth, encode_depth
from depth_sr_ros.messages.disparity import decode_disparity
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.types import DISPARITY_IMAGE, IMAGE, Header, Message
from depth_sr_ros.nodes.loopback import Loopback, loopback
from depth_sr_ros.nodes.timing import LiveNode
from depth_sr_ros.training.depth.showcase import FOCAL_LENGTH, showcase
from depth_sr_ros.training.stereo.pairs import PairSource

_SCALE = 4
_DISPARITIES = 128
_TOLERANCE = 3
_STEREO_SEED = 0
_HEADER = Header(frame_id="camera")


def demonstrate(device: str, frames: int) -> list[np.ndarray]:
    """Print the figures. Returns pictures of depth before and after, then disparity before and after."""
    with loopback() as network:
        print(f"Starting two nodes in {network.namespace}, on loopback. The first start compiles kernels.")
        children = [
            network.start("depth_sr_node", {"scale": _SCALE, "device": device}),
            network.start(
                "stereo_confidence_node", {"matcher": True, "disparities": _DISPARITIES, "device": device}
            ),
        ]
        for child in children:
            network.wait_ready(child)
        return [*_depth(network, frames), *_stereo(network, frames)]


def _serve(
    network: Loopback, frame: Mapping[str, Message], outputs: Mapping[str, str], count: int
) -> tuple[dict[str, Message], str]:
    node = LiveNode(network, frame, outputs)
    seconds = statistics.median(node(frame)[1] for _ in range(count))
    return node(frame)[
        0
    ], f"{1 / seconds:.0f} frames a second ({1000 * seconds:.1f} ms from publish to receive)"


def _depth(network: Loopback, count: int) -> list[np.ndarray]:
    seen, truth = showcase(_SCALE)
    outputs, rate = _serve(
        network, {"image": encode_depth(seen, _HEADER, "16UC1")}, {"upsampled/image": IMAGE}, count
    )
    results = {
        "before (nearest)": BASELINES["nearest"](seen, _SCALE),
        "bicubic": BASELINES["bicubic"](seen, _SCALE),
        "after": decode_depth(outputs["upsampled/image"])[0],
    }
    errors = {name: depth_errors(metres, truth, _SCALE) for name, metres in results.items()}
    rows = [[name, f"{error.mae_mm:.1f}", f"{error.flying_percent:.2f}"] for name, error in errors.items()]
    print(f"\ndepth_sr_node, simulated ToF camera, {_size(seen)} to {_size(truth)}: {rate}")
    print(markdown_table(["depth", "mean error (mm)", "flying pixels (%)"], rows))
    span, focal_length = depth_span(truth), FOCAL_LENGTH * _SCALE
    return [
        np.hstack(
            [shaded_relief(metres, span, focal_length), side_view(metres, span, focal_length=focal_length)]
        )
        for metres in (results["before (nearest)"], results["after"])
    ]


def _stereo(network: Loopback, count: int) -> list[np.ndarray]:
    pair = PairSource(seed=_STEREO_SEED).draw(np.random.default_rng(_STEREO_SEED))
    height, width = pair.truth.shape
    frame: dict[str, Message] = {}
    for side, pixels, baseline in (("left", pair.left, 0.0), ("right", pair.right, 0.1)):
        camera = Camera.pinhole(height, width, width, width, width / 2, height / 2, baseline)
        frame[f"{side}/camera_info"] = encode_camera(camera, _HEADER)
        frame[f"{side}/image_rect"] = encode_image(pixels, _HEADER, "mono8")
    topics = {"before": "disparity", "after": "disparity_filtered"}
    outputs, rate = _serve(network, frame, dict.fromkeys(topics.values(), DISPARITY_IMAGE), count)
    results = {name: decode_disparity(outputs[topic]).pixels for name, topic in topics.items()}
    rows = []
    for name, disparity in results.items():
        scored, wrong = scored_pixels(disparity, pair.truth, _TOLERANCE)
        rows.append([name, f"{100 * scored.mean():.1f}", f"{100 * wrong.sum() / max(len(wrong), 1):.2f}"])
    print(f"\nstereo_confidence_node with its matcher, generated {_size(pair.truth)} pair: {rate}")
    print(markdown_table(["disparity", "pixels kept (%)", f"of those, over {_TOLERANCE} px off (%)"], rows))
    span = (0.0, float(np.nanmax(pair.truth)))
    left = np.dstack([pair.left] * 3)
    return [np.hstack([left, colour_map(disparity, span)]) for disparity in results.values()]


def _size(pixels: np.ndarray) -> str:
    return f"{pixels.shape[1]}x{pixels.shape[0]}"
