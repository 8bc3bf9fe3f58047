import numpy as np
from bag_support import DEPTH, camera_recording, header, millimetres, write_ros2
from cli_support import refusal, succeed
from depth_support import SMALL, intrinsics, noisy, walk

from depth_sr_ros import Upsampler
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.models.store import load_model
from depth_sr_ros.training.depth.own_data import DepthData, read_source


def test_a_bag_without_references_says_so_and_still_trains(tmp_path, capfd):
    frames = [encode_image(millimetres(index, (240, 320)), header(index)) for index in range(3)]
    bag = write_ros2(
        tmp_path / "run", [(topic, frame) for frame in frames for topic in (DEPTH, "/rear/depth")]
    )
    words = ["train", "depth", "--data", bag, "--scale", 2, "--steps", 1, "--output", tmp_path / "own.npz"]
    assert "choose one with --topic" in refusal(capfd, *words)
    succeed(*words, "--topic", DEPTH)
    assert "no reference can be fused" in capfd.readouterr().err
    assert Upsampler("auto", tmp_path / "own.npz")(np.ones((24, 32))).depth.shape == (48, 64)


def test_a_moving_camera_is_learned_from_references_and_the_start_is_shown(tmp_path, capfd):
    rng, (truths, _) = np.random.default_rng(0), walk(SMALL, 16, speed=0.5)
    frames = [noisy(truth, 0.008, rng, wavy=True) for truth in truths]
    bag = write_ros2(tmp_path / "run", camera_recording(frames, intrinsics(SMALL)))
    shapes, (first, *_) = read_source(bag, DepthData())
    assert not shapes
    assert np.nanmedian(abs(first.truth - truths[0])) < 0.6 * np.median(abs(first.seen - truths[0]))

    succeed("train", "depth", "--data", bag, "--scale", 1, "--steps", 2, "--output", tmp_path / "own.npz")
    figures = load_model(tmp_path / "own.npz", "depth").provenance["validation"]
    assert f"(at the start {figures['recorded_error_left_at_start']:.4g})" in capfd.readouterr().out
    assert figures["recorded_error_left"] != figures["recorded_error_left_at_start"]
    assert Upsampler(2, tmp_path / "own.npz")(frames[0]).depth.shape == (240, 320)
