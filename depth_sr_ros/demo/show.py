"""`depth-sr demo`: generated scenes through the live nodes, scored against their truth."""

from __future__ import annotations

import statistics
from collections.abc import Mapping

import cv2
import numpy as np

from depth_sr_ros.demo.live_node import LiveNode
from depth_sr_ros.demo.loopback import Loopback, loopback
from depth_sr_ros.evaluation.tables import markdown_table
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.depth import decode_depth, encode_depth
from depth_sr_ros.messages.disparity import decode_disparity
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.messages.types import DISPARITY_IMAGE, IMAGE, Header, Message
from depth_sr_ros.scoring.depth_baselines import BASELINES
from depth_sr_ros.scoring.depth_metrics import depth_errors
from depth_sr_ros.scoring.pictures import colour_map, depth_span, shaded_relief, side_view
from depth_sr_ros.scoring.sparsification import scored_pixels
from depth_sr_ros.simulation.showcase import FOCAL_LENGTH, showcase

_SCALE = 4
_DISPARITIES = 48
_BASELINE = 0.15  # metres
_TOLERANCE = 3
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
    focal_length, metres = 2 * FOCAL_LENGTH, showcase(2)[1]
    truth = focal_length * _BASELINE / metres
    left, right = _photographs(truth, cv2.cvtColor(shaded_relief(metres), cv2.COLOR_BGR2GRAY))
    height, width = truth.shape
    frame: dict[str, Message] = {}
    for side, pixels, baseline in (("left", left, 0.0), ("right", right, _BASELINE)):
        camera = Camera.pinhole(height, width, focal_length, focal_length, width / 2, height / 2, baseline)
        frame[f"{side}/camera_info"] = encode_camera(camera, _HEADER)
        frame[f"{side}/image_rect"] = encode_image(pixels, _HEADER, "mono8")
    topics = {"before": "disparity", "after": "disparity_filtered"}
    outputs, rate = _serve(network, frame, dict.fromkeys(topics.values(), DISPARITY_IMAGE), count)
    results = {name: decode_disparity(outputs[topic]).pixels for name, topic in topics.items()}
    rows = []
    for name, disparity in results.items():
        scored, wrong = scored_pixels(disparity, truth, _TOLERANCE)
        rows.append([name, f"{100 * scored.mean():.1f}", f"{100 * wrong.sum() / max(len(wrong), 1):.2f}"])
    print(f"\nstereo_confidence_node with its matcher, generated {_size(truth)} pair: {rate}")
    print(markdown_table(["disparity", "pixels kept (%)", f"of those, over {_TOLERANCE} px off (%)"], rows))
    span = (0.0, float(np.nanmax(truth)))
    return [np.hstack([np.dstack([left] * 3), colour_map(disparity, span)]) for disparity in results.values()]


def _photographs(disparity: np.ndarray, brightness: np.ndarray) -> list[np.ndarray]:
    """A noisy uint8 pair of a textured scene. A patch of glare leaves the matcher nothing to match."""
    rng = np.random.default_rng(0)
    height, width = disparity.shape
    texture, unseen = (cv2.GaussianBlur(rng.normal(0, 40, (height, width)), (0, 0), 0.8) for _ in range(2))
    left, right = brightness + texture, brightness.mean() + unseen
    rows, columns = np.unravel_index(np.argsort(disparity, axis=None), disparity.shape)  # near covers far
    seen_at = columns - np.rint(disparity[rows, columns]).astype(int)
    inside = seen_at >= 0
    right[rows[inside], seen_at[inside]] = left[rows[inside], columns[inside]]
    cv2.circle(right, (width // 2, height // 6), height // 7, 255, cv2.FILLED)
    return [(view + rng.normal(0, 3, view.shape)).clip(0, 255).astype(np.uint8) for view in (left, right)]


def _size(pixels: np.ndarray) -> str:
    return f"{pixels.shape[1]}x{pixels.shape[0]}"
