"""Fusion over time as the node and replay run it: lenses, late CameraInfo and live settings."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from bag_support import DEPTH as IMAGE_TOPIC
from bag_support import camera_recording, read_back, write_ros2
from cli_support import refusal, succeed
from depth_support import SMALL, intrinsics, noisy, walk

from depth_sr_ros import DepthStream, InputError
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.depth import decode_depth, encode_depth
from depth_sr_ros.messages.rays import pixel_rays
from depth_sr_ros.messages.types import Header, Time
from depth_sr_ros.pipelines.depth import DEPTH, INFO, DepthPipeline
from depth_sr_ros.pipelines.settings import DepthSettings
from depth_sr_ros.simulation.showcase import room, walking_pose

PINHOLE = Camera.pinhole(*SMALL, *intrinsics(SMALL))


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(0)
    return [noisy(truth, 0.005, rng).round(3) for truth in walk(SMALL, 12)[0]]


def send(pipeline, metres, index, encoding="32FC1"):
    image = encode_depth(metres, Header(Time(5, index * 10**9 // 30)), encoding)
    return pipeline.feed("image", image, [DEPTH])[DEPTH]


@pytest.mark.parametrize(
    ("model", "d", "geometry"),
    [
        ("plumb_bob", (0,) * 5, "radial"),
        ("plumb_bob", (-0.3, 0.1, 0.002, -0.001, 0), "distorted"),
        ("equidistant", (0.05, -0.01, 0, 0), "radial"),
    ],
)
def test_distorted_and_radial_cameras_are_tracked(model, d, geometry):
    camera, rng = replace(PINHOLE, distortion_model=model, d=d), np.random.default_rng(0)
    pipeline = DepthPipeline(DepthSettings(scale=1, geometry=geometry))
    pipeline.feed("camera_info", encode_camera(camera, Header()))
    for index in range(10):
        truth = room(pixel_rays(camera, geometry), walking_pose(3 * index))
        frame = noisy(truth, 0.008, rng, wavy=True)
        fused = decode_depth(send(pipeline, frame, index))[0]
    assert pipeline.diagnostics() == {"temporal": "tracking"}
    np.testing.assert_allclose(
        pipeline.stream.motion, np.linalg.inv(walking_pose(24)) @ walking_pose(27), atol=0.012
    )
    after, single = (np.nanmedian(abs(depth - truth)) for depth in (fused, pipeline.upsampler(frame).depth))
    assert after < 0.8 * single


def test_replay_a_folder_and_a_node_with_late_camera_info_agree(tmp_path, frames):
    recording = camera_recording(frames, intrinsics(SMALL))
    pipeline, live = DepthPipeline(DepthSettings(scale=2)), []
    for topic, message in recording:
        outputs = pipeline.feed("image" if topic == IMAGE_TOPIC else "camera_info", message, [DEPTH])
        live += [output.data for output in outputs.values()]
    succeed("replay", write_ros2(tmp_path / "in", recording), tmp_path / "out", "--scale", 2)
    np.testing.assert_array_equal([row[2].data for row in read_back(tmp_path / "out")[0][f"/{DEPTH}"]], live)

    (tmp_path / "frames").mkdir()
    for index, frame in enumerate(frames):  # unpadded, so that 10 would sort before 2
        cv2.imwrite(str(tmp_path / f"frames/{index}.png"), np.uint16(np.rint(1000 * frame)))
    succeed(
        "upsample",
        tmp_path / "frames",
        tmp_path / "fused",
        "--scale",
        2,
        "--sequence",
        "--intrinsics",
        *intrinsics(SMALL),
    )
    last = cv2.imread(str(tmp_path / "fused/11.png"), cv2.IMREAD_UNCHANGED).ravel()
    assert np.mean(last == live[-1].view(np.uint16)) > 0.98


def test_a_sequence_needs_intrinsics(tmp_path, capfd):
    np.save(tmp_path / "0.npy", np.ones((4, 4)))
    assert "--sequence needs" in refusal(capfd, "upsample", tmp_path, tmp_path / "out", "--sequence")


def test_scale_and_temporal_change_between_frames(frames):
    pipeline, expected = DepthPipeline(DepthSettings()), DepthStream(intrinsics(SMALL), 4)
    pipeline.feed("camera_info", encode_camera(PINHOLE, Header()))
    for index, (scale, temporal) in enumerate([(4, True), (1, True), (2, True), (2, False)]):
        pipeline.change_settings(DepthSettings(scale=scale, temporal=temporal))
        outputs = pipeline.feed(
            "image", encode_depth(frames[index], Header(Time(5, index * 10**9 // 30))), [DEPTH, INFO]
        )
        expected.upsampler.scale = scale
        wanted = (expected if temporal else expected.upsampler)(frames[index]).depth
        assert np.isclose(decode_depth(outputs[DEPTH])[0], wanted, rtol=1e-4, equal_nan=True).mean() > 0.99
        assert outputs[INFO].width == 160 * scale
    assert pipeline.diagnostics() == {"temporal": "off"}


def test_a_scale_that_the_model_lacks_is_refused_and_changes_nothing():
    pipeline = DepthPipeline(DepthSettings(model="clean", scale=2))
    with pytest.raises(InputError, match="scale"):
        pipeline.change_settings(DepthSettings(model="clean", scale=1))
    assert pipeline.settings.scale == 2


def test_float_output_has_no_terraces_at_close_range():
    slope = 0.4 + 0.0002 * np.arange(160) * np.ones((120, 1))
    tilts = {}
    for encoding in ("same", "32FC1"):
        image = send(DepthPipeline(DepthSettings(scale=2, output_encoding=encoding)), slope, 0, "16UC1")
        tilts[image.encoding] = abs(np.diff(decode_depth(image)[0]) - 0.0001).mean()
    assert tilts["32FC1"] < 0.5 * tilts["16UC1"]
