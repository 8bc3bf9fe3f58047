from dataclasses import replace

import numpy as np
import pytest
from bag_support import DEPTH, TYPES, camera_info, depth_recording, header, read_back, write_ros1, write_ros2
from cli_support import succeed
from driver_messages import compressed, compressed_depth, image, png, points_of, zstd_transport
from frame_sources import depth_frames
from recorder_files import NOETIC, SENSOR, as_ros1, mcap_bytes, wall, write_realsense

from depth_sr_ros.files.bags import packing
from depth_sr_ros.files.bags.reader import Bag
from depth_sr_ros.files.bags.topics import Survey
from depth_sr_ros.messages.types import IMAGE

QUARTER = 0.00025
COUNTS = np.full((24, 32), 2000, np.uint16)
ROS2_CHANNEL = (DEPTH, "cdr", IMAGE, "ros2msg", TYPES.generate_msgdef(IMAGE, ros_version=2)[0])
ROS1_CHANNEL = (DEPTH, "ros1", "sensor_msgs/Image", "ros1msg", NOETIC.generate_msgdef(IMAGE)[0])
PROTOBUF_CHANNEL = ("/notes", "protobuf", "my.Note", "protobuf", b"\n\x90\xff binary")


def distances(path):
    return [round(float(frame.mean()), 4) for frame in depth_frames(path)]


def as_cdr(message):
    return bytes(TYPES.serialize_cdr(message, message.__msgtype__))


@pytest.mark.parametrize(
    "recording",
    [
        {"frames": [(2000, None)] * 2},
        {"frames": [(2000, 0.001), (8000, QUARTER)]},
        {"frames": [(8000, None), (8000, 0)], "options": [(0, QUARTER)]},
        {"frames": [(8000, None)] * 2, "options": [(0, QUARTER)], "option_name": "Depth Units"},
        {"frames": [(8000, None), (20_000, None)], "options": [(0, QUARTER), (1, 0.0001)]},
        {"frames": [(8000, QUARTER)] * 2, "options": [(0, 0.001)]},
    ],
)
def test_the_unit_that_a_realsense_bag_states_is_used(tmp_path, capsys, recording):
    assert distances(write_realsense(tmp_path / "a.bag", **recording)) == [2, 2]
    assert capsys.readouterr().err == ""


def test_a_realsense_db3_states_its_unit_as_text(tmp_path):
    recording = [
        (f"{SENSOR}/option/Depth_Units/value", TYPES.types["std_msgs/msg/String"]("0.000250")),
        (
            f"{SENSOR}/Depth_0/image/data/compressedDepth",
            compressed_depth("16UC1; compressedDepth png", png(4 * COUNTS)),
        ),
    ]
    assert distances(write_ros2(tmp_path / "a", recording, "sqlite3")) == [2]


def test_a_realsense_bag_is_replayed_into_standard_messages(tmp_path, capfd):
    source = write_realsense(tmp_path / "a.bag", [(8000, QUARTER)])
    succeed("replay", source, tmp_path / "out", "--scale", 1, "--points")
    assert capfd.readouterr().err == ""
    topics = read_back(tmp_path / "out")[0]
    depth, info, cloud = (topics[f"/upsampled/{name}"][0][2] for name in ("image", "camera_info", "points"))
    np.testing.assert_allclose(depth.data.view(np.uint16), 2000, atol=2)
    np.testing.assert_allclose(points_of(cloud)[0, 0], [-15.5 / 16, -11.5 / 16, 2], rtol=2e-3)
    assert (info.distortion_model, info.p[0], info.r[0]) == ("plumb_bob", 32, 1)
    succeed("replay", source, tmp_path / "overruled", "--scale", 1, "--depth-unit", 0.001)
    assert "the recording states 0.00025" in capfd.readouterr().err


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize(
    ("channel", "serialise"),
    [
        (ROS1_CHANNEL, as_ros1),
        (ROS2_CHANNEL, as_cdr),
        ((DEPTH, "cdr", "sensor_msgs/Image", *ROS2_CHANNEL[3:]), as_cdr),
        ((DEPTH, "cdr", IMAGE, "", ""), as_cdr),
    ],
)
def test_an_mcap_is_read_whatever_its_channels_are(tmp_path, capsys, channel, serialise, indexed):
    chunks = [[(1, at, b"\x08\1"), (0, at, serialise(wall(at, 1000 * at)))] for at in (1, 2)]
    (tmp_path / "a.mcap").write_bytes(mcap_bytes([channel, PROTOBUF_CHANNEL], chunks, indexed))
    assert distances(tmp_path / "a.mcap") == [1, 2]
    assert capsys.readouterr().err == ""


def test_replay_names_a_channel_that_a_ros_bag_cannot_hold(tmp_path, capfd):
    chunks = [[(1, 1, b"\x08\1"), (0, 2, as_cdr(wall(0, 2000)))]]
    (tmp_path / "a.mcap").write_bytes(mcap_bytes([ROS2_CHANNEL, PROTOBUF_CHANNEL], chunks))
    succeed("replay", tmp_path / "a.mcap", tmp_path / "out", "--scale", 1)
    assert "/notes is not copied: it is protobuf" in capfd.readouterr().err
    assert set(read_back(tmp_path / "out")[0]) == {DEPTH, "/upsampled/image"}


def test_overlapping_chunks_are_merged_by_time_and_a_damaged_one_costs_only_itself(tmp_path, capsys):
    chunks = [[(0, at, as_cdr(wall(at, 1000 * at))) for at in times] for times in [(1, 4), (3,), (5, 2)]]
    content = mcap_bytes([ROS2_CHANNEL], chunks)
    (tmp_path / "a.mcap").write_bytes(content)
    assert distances(tmp_path / "a.mcap") == [1, 2, 3, 4, 5]
    (tmp_path / "a.mcap").write_bytes(content.replace(b"\x28\xb5\x2f\xfd", b"oops", 1))
    assert distances(tmp_path / "a.mcap") == [2, 3, 5]
    assert "damaged" in capsys.readouterr().err


def test_a_damaged_type_name_costs_only_its_topic(tmp_path):
    path = write_ros1(tmp_path / "a.bag", depth_recording(2))
    path.write_bytes(
        path.read_bytes().replace(b"geometry_msgs/TransformStamped[]", b"geometry_mwgs/TransformStamped[]")
    )
    with Bag(path) as bag:
        assert [entry.topic.name for entry in bag.entries()].count(DEPTH) == 2
        assert "/tf is left out" in bag.problems[-1]


@pytest.mark.parametrize(
    ("topic", "message"),
    [
        (f"{DEPTH}/zstd", zstd_transport(image(COUNTS, "16UC1"))),
        ("/range/image/zstd", zstd_transport(image(COUNTS, "16UC1"))),
        (f"{DEPTH}/compressed", compressed("png", png(COUNTS))),
        (f"{DEPTH}/compressedDepth", compressed_depth("16UC1", png(COUNTS))),
        ("/sick_safevisionary/depth", image(4 * COUNTS, "16UC1")),
        (DEPTH, image(COUNTS / 1000, "64FC1")),
    ],
)
def test_depth_is_found_in_every_form(tmp_path, topic, message):
    labels = "/camera/labels", image(COUNTS.astype(np.int32), "32SC1")
    assert distances(write_ros2(tmp_path / "a", [labels, (topic, message)])) == [2]


def test_an_info_that_lies_elsewhere_is_found_by_its_frame(tmp_path):
    colour = replace(camera_info(0), header=replace(header(0), frame_id="colour"))
    recording = [(DEPTH, wall(0, 2000)), ("/tof_info", camera_info(0)), ("/colour_info", colour)]
    with Bag(write_ros2(tmp_path / "a", recording)) as bag:
        assert Survey(bag).camera_info_by_frame(bag.topics[0]).name == "/tof_info"


def test_data_that_is_measured_before_it_is_kept_comes_out_whole(monkeypatch):
    monkeypatch.setattr(packing, "_KEPT_WHILE_MEASURING", 1000)
    plain = np.random.default_rng(0).bytes(400_000)
    packed = packing.zstd.compress(plain)
    assert packing.unpack(packed, "zstd") == plain
    start = packing.unpack(packed[:300_000], "zstd", cut_off=True)
    assert len(start) > 200_000 and plain.startswith(start)


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("realsense_sdk.bag", 3),
        ("realsense_quarter_mm.bag", 3),
        ("ros1_channels.mcap", 1),
        ("protobuf_channel.mcap", 1),
    ],
)
def test_the_sample_recordings_show_a_wall_at_two_metres(data, capsys, name, frames):
    assert distances(data / "faults" / name) == [2] * frames
    assert capsys.readouterr().err == ""
