import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
from bag_support import (
    DEPTH,
    INFO,
    SECOND,
    TYPES,
    depth_recording,
    millimetres,
    read_back,
    write_ros1,
    write_ros2,
)
from frame_sources import depth_frames
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags import rosbag1, rosbag2
from rosbags.convert.converter import default_message
from rosbags.interfaces import QosDurability
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Bag
from depth_sr_ros.files.bags.writer import write_bag
from depth_sr_ros.replay.clips import depth_clips

RECORDING = depth_recording(12)
EXPECTED = [
    (topic, number * SECOND, bytes(TYPES.serialize_cdr(message, message.__msgtype__)))
    for number, (topic, message) in enumerate(RECORDING)
]
KINDS = [
    *[("mcap", compression) for compression in (None, "file", "message", "storage")],
    *[("sqlite3", compression) for compression in (None, "file", "message")],
    *[("ros1", compression) for compression in (None, "lz4", "bz2")],
]


def record(folder, storage, compression=None):
    if storage == "ros1":
        return write_ros1(folder / "run.bag", RECORDING, compression)
    return write_ros2(folder / "run", RECORDING, storage, compression)


def storage_file(path):
    return path if path.is_file() else next(file for file in path.iterdir() if file.name != "metadata.yaml")


def contents(path):
    with Bag(path) as bag:
        return [(entry.topic.name, entry.time, bytes(entry.data)) for entry in bag.entries()], bag.problems


def copy(source, target, storage):
    with Bag(source) as bag, write_bag(target, storage) as writer:
        for entry in bag.entries():
            writer.copy(entry)
    return target


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_every_kind_of_bag_gives_the_same_messages(tmp_path, storage, compression):
    path = record(tmp_path, storage, compression)
    assert contents(path) == (EXPECTED, [])
    lone = tmp_path / "é #1 50%?" / storage_file(path).name
    lone.parent.mkdir()
    shutil.copy(storage_file(path), lone)
    assert contents(lone) == (EXPECTED, [])


@pytest.mark.parametrize("source", ["mcap", "sqlite3", "ros1"])
@pytest.mark.parametrize("target", ["mcap", "sqlite3"])
def test_a_copy_keeps_bytes_times_and_latching(tmp_path, source, target):
    topics, qos = read_back(copy(record(tmp_path, source), tmp_path / "copy", target))
    copied = [(topic, time, data) for topic, rows in topics.items() for time, data, _ in rows]
    assert sorted(copied) == sorted(EXPECTED)
    assert [profile.durability for profile in qos["/tf_static"]] == [QosDurability.TRANSIENT_LOCAL]
    assert qos["/tf"] == []


@pytest.mark.parametrize(("storage", "suffix"), [("mcap", "mcap"), ("sqlite3", "db3")])
def test_a_split_bag_is_read_in_order_and_a_lost_file_is_named(tmp_path, storage, suffix):
    folder, names = tmp_path / "split", [f"split_{number}.{suffix}" for number in (8, 9, 10)]
    folder.mkdir()
    for name, first in zip(names, (0, 13, 26), strict=True):
        piece = write_ros2(tmp_path / str(first), RECORDING[first : first + 13], storage, start=first)
        storage_file(piece).rename(folder / name)
    messages, (problem,) = contents(folder)
    assert messages == EXPECTED
    assert "metadata.yaml" in problem
    (folder / "metadata.yaml").write_text(f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}")
    assert contents(folder) == (EXPECTED, [])
    (folder / names[1]).unlink()
    assert contents(folder) == (
        EXPECTED[:13] + EXPECTED[26:],
        [f"{folder / names[1]} is missing from the bag"],
    )


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_cut_off_bag_gives_its_start_and_says_so(tmp_path, storage):
    file = storage_file(record(tmp_path, storage))
    whole = file.read_bytes()

    @settings(max_examples=8)
    @given(st.integers(len(whole) * 3 // 4, len(whole) - 1))
    def check(length):
        file.write_bytes(whole[:length])
        messages, problems = contents(file)
        assert len(messages) >= len(EXPECTED) // 3
        assert messages == EXPECTED[: len(messages)]
        assert "cut off" in problems[0]

    check()


@pytest.mark.parametrize("compression", ["storage", "file"])
def test_a_cut_off_compressed_bag_gives_its_start(tmp_path, compression):
    file = storage_file(write_ros2(tmp_path / "run", depth_recording(12, (120, 160)), "mcap", compression))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    frames = list(depth_frames(file.parent))
    assert len(frames) >= 5
    np.testing.assert_allclose(np.nan_to_num(frames[4]) * 1000, millimetres(4, (120, 160)), atol=1e-3)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_scrambled_bytes_give_messages_or_a_refusal(tmp_path, storage):
    file = storage_file(record(tmp_path, storage))
    whole = file.read_bytes()

    @settings(max_examples=10)
    @given(st.integers(0, len(whole) - 8), st.binary(min_size=8, max_size=8))
    def check(at, noise):
        file.write_bytes(whole[:at] + noise + whole[at + 8 :])
        with suppress(InputError):
            messages, problems = contents(file)
            assert messages or problems

    check()


def test_ros1_types_of_every_origin_are_converted(tmp_path):
    noetic = get_typestore(Stores.ROS1_NOETIC)
    noetic.register(get_types_from_msg("Header header\nfloat32 Volts", "robot/msg/Battery"))
    noetic.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf/msg/tfMessage"))
    types = ["robot/msg/Battery", "tf/msg/tfMessage", "stereo_msgs/msg/DisparityImage"]
    battery, transforms, disparity = (default_message(noetic, name) for name in types)
    battery.header.frame_id, battery.Volts, disparity.f, disparity.T = "base", 12.5, 500, 0.25
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        for name, message in {"battery": battery, "/tf": transforms, "/disparity": disparity}.items():
            connection = writer.add_connection(name, message.__msgtype__, typestore=noetic)
            writer.write(connection, 1, noetic.serialize_ros1(message, message.__msgtype__))
    topics = {
        name: rows[0][2]
        for name, rows in read_back(copy(tmp_path / "a.bag", tmp_path / "b", "mcap"))[0].items()
    }
    assert (topics["/battery"].header.frame_id, topics["/battery"].Volts) == ("base", 12.5)
    assert topics["/tf"].__msgtype__ == "tf2_msgs/msg/TFMessage"
    assert (topics["/disparity"].f, topics["/disparity"].t) == (500, 0.25)


def test_messages_left_in_the_write_ahead_log_are_read(tmp_path):
    file, crashed = storage_file(record(tmp_path, "sqlite3")), tmp_path / "crashed"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, x'0001')", (99 * SECOND,)
        )
        shutil.copytree(file.parent, crashed)
    assert contents(crashed)[0] == [*EXPECTED, ("/tf_static", 99 * SECOND, b"\0\1")]


@pytest.mark.parametrize("target", ["mcap", "sqlite3"])
def test_a_type_without_a_definition_is_copied(tmp_path, target):
    file = storage_file(record(tmp_path, "sqlite3"))
    with closing(sqlite3.connect(file)) as database:  # the layout that Humble records
        database.executescript(
            "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;"
            "UPDATE topics SET type = 'robot/msg/Own' WHERE name = '/tf'"
        )
    with rosbag2.Reader(copy(file, tmp_path / "copy", target)) as reader:
        assert reader.topics["/tf"].msgtype == "robot/msg/Own"
        assert "uint32 step" in reader.topics[DEPTH].msgdef.data
        assert [(each.topic, time, data) for each, time, data in reader.messages()] == EXPECTED


@pytest.mark.parametrize("name", ["empty.mcap", "empty.db3", "empty.bag", "notes.txt"])
@pytest.mark.parametrize("content", [b"", b"not a bag at all" * 20])
def test_a_file_that_is_no_bag_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        Bag(tmp_path / name)


def test_overwriting_replaces_a_bag_and_nothing_else(tmp_path):
    path = record(tmp_path, "mcap")
    for overwrite, extra in [(False, None), (True, path / "notes.txt")]:
        if extra:
            extra.touch()
        with pytest.raises(InputError), write_bag(path, overwrite=overwrite):
            pass
    assert contents(path)[0] == EXPECTED
    extra.unlink()
    with write_bag(path, overwrite=True) as writer:
        writer.write(INFO, 7, RECORDING[1][1])
    assert contents(path)[0] == [(INFO, 7, EXPECTED[1][2])]


def test_a_bag_is_a_source_of_depth_frames(tmp_path, capsys):
    recording = [*RECORDING, (DEPTH, ("sensor_msgs/msg/Image", b"\0\1\0\0broken"))]
    with Bag(write_ros2(tmp_path / "run", recording)) as bag:
        frames = [frame for clip in depth_clips(bag, None, None, 20, 1) for frame in clip.frames]
    assert len(frames) == 12
    np.testing.assert_allclose(frames[3], np.where(millimetres(3), millimetres(3) / 1000, np.nan), rtol=1e-6)
    assert "1 bad frames skipped" in capsys.readouterr().err


def test_the_three_spot_bags_hold_one_frame(data):
    first, *others = (list(depth_frames(path)) for path in sorted((data / "bags").glob("*.bag")))
    assert first[0].shape == (240, 424)
    assert len(others) == 2
    for other in others:
        np.testing.assert_array_equal(other, first)
