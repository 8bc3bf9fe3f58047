from bag_support import DEPTH, header, millimetres, write_ros2
from cli_support import refusal, succeed

from depth_sr_ros import Upsampler
from depth_sr_ros.files.sources import depth_frames
from depth_sr_ros.messages.images import encode_image


def test_a_model_is_fine_tuned_on_a_bags_chosen_topic(tmp_path, capfd):
    frames = [encode_image(millimetres(index, (240, 320)), header(index)) for index in range(3)]
    bag = write_ros2(
        tmp_path / "run", [(topic, frame) for frame in frames for topic in (DEPTH, "/rear/depth")]
    )
    words = ["train", "depth", "--data", bag, "--scale", 2, "--steps", 1, "--output", tmp_path / "own.npz"]
    assert "choose one with --topic" in refusal(capfd, *words)
    succeed(*words, "--topic", DEPTH)
    metres = next(depth_frames(bag, topic=DEPTH))[:24, :32]
    assert Upsampler("auto", tmp_path / "own.npz")(metres).depth.shape == (48, 64)
