import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from bag_support import (
    DEPTH,
    INFO,
    camera_info,
    depth_recording,
    header,
    millimetres,
    read_back,
    stereo_pair,
    stereo_recording,
    write_ros1,
    write_ros2,
)
from cli_support import refusal, succeed

from depth_sr_ros import ConfidenceEstimator, Matcher, Upsampler
from depth_sr_ros.files.bags.reader import Bag
from depth_sr_ros.files.bags.writer import write_bag
from depth_sr_ros.messages.depth import decode_depth
from depth_sr_ros.messages.disparity import Disparity, encode_disparity
from depth_sr_ros.messages.images import decode_map, encode_image
from depth_sr_ros.pipelines.settings import ConfidenceSettings, DepthSettings
from depth_sr_ros.replay.jobs import choose_sources, start_jobs
from depth_sr_ros.replay.run import replay

SETTINGS = DepthSettings(scale=2), ConfidenceSettings()


def replayed(source, *options):
    target = source.with_name("replayed")
    succeed("replay", source, target, "--scale", 2, *options)
    return read_back(target)[0]


def image(index, encoding="16UC1"):
    pixels = millimetres(index)
    return encode_image(pixels.astype(np.uint8) if encoding == "mono8" else pixels, header(index), encoding)


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_results_are_added_and_the_rest_is_intact(tmp_path, kind):
    recording = depth_recording()
    original = read_back(write_ros2(tmp_path / "original", recording))[0]
    source = (
        write_ros1(tmp_path / "a.bag", recording)
        if kind == "ros1"
        else write_ros2(tmp_path / "a", recording, kind)
    )
    topics = replayed(source, "--points", "--edges")
    for name, rows in original.items():
        assert [row[:2] for row in topics[name]] == [row[:2] for row in rows]
    for name in ("image", "camera_info", "points", "edges"):
        stamps = [(time, message.header) for time, _, message in topics[f"/upsampled/{name}"]]
        assert [(time, each.stamp.sec, each.frame_id) for time, each in stamps] == [
            (time, message.header.stamp.sec, "camera") for time, _, message in original[DEPTH]
        ]
    expected = Upsampler(2)(decode_depth(image(3))[0]).depth
    np.testing.assert_allclose(decode_depth(topics["/upsampled/image"][3][2])[0], expected, atol=5.1e-4)
    assert bool(list((tmp_path / "replayed").glob("*.db3"))) == (kind == "sqlite3")


def test_an_info_just_after_its_image_belongs_to_it(tmp_path):
    recording = []
    for index, shape in enumerate([(24, 32), (28, 40), (24, 32)]):
        recording += [
            (DEPTH, encode_image(millimetres(index, shape), header(index))),
            (INFO, camera_info(index, shape)),
        ]
    infos = replayed(write_ros2(tmp_path / "a", recording))["/upsampled/camera_info"]
    assert [info.k[0] for _, _, info in infos] == [64, 80, 64]


def test_bad_frames_are_skipped_counted_and_still_copied(tmp_path, capfd):
    bad = [replace(image(7), step=3), ("sensor_msgs/msg/Image", b"\0\1\0\0broken")]
    source = write_ros2(tmp_path / "a", [*((DEPTH, each) for each in bad), *depth_recording()])
    succeed("replay", source, tmp_path / "out", "--scale", 2)
    out, err = capfd.readouterr()
    assert "4 frames processed, 2 bad frames skipped" in out
    assert "step is 3" in err
    with Bag(tmp_path / "out") as bag:
        counts = {topic.name: topic.count for topic in bag.topics}
    assert (counts[DEPTH], counts["/upsampled/image"]) == (6, 4)


def test_a_cut_off_bag_keeps_what_was_readable(tmp_path, capfd):
    file = write_ros2(tmp_path / "a", depth_recording(12)) / "a.mcap"
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    topics = replayed(file.parent)
    assert 3 <= len(topics["/upsampled/image"]) == len(topics[DEPTH]) < 12
    assert "a.mcap is cut off" in capfd.readouterr().err


def test_a_cloud_that_cannot_be_made_is_not_left_out_in_silence(tmp_path, capfd):
    source = write_ros2(tmp_path / "a", [(DEPTH, image(0))])
    assert "/upsampled/points" not in replayed(source, "--points")
    assert "--points was asked for" in capfd.readouterr().err
    assert "/upsampled/points" in replayed(
        source, "--points", "--intrinsics", "32 32 15.5 11.5", "--overwrite"
    )
    assert capfd.readouterr().err == ""


def test_depth_is_told_from_other_images(tmp_path):
    others = {"/camera/ir/image_raw": "16UC1", "/camera/depth/confidence": "mono16", "/camera/image": "mono8"}
    recording = [
        (name, image(0, encoding)) for name, encoding in {**others, "/ir_camera/depth": "mono16"}.items()
    ]
    with Bag(write_ros2(tmp_path / "a", recording)) as bag:
        depth, stereo = choose_sources(bag, {}, *SETTINGS)
    assert (depth["image"].name, stereo) == ("/ir_camera/depth", {})


def test_several_cameras_are_listed_and_can_be_replayed_in_turn(tmp_path, capfd):
    source = write_ros2(
        tmp_path / "a", [("/left/depth/image_rect", image(0)), ("/right/depth/image_rect", image(1))]
    )
    line = refusal(capfd, "replay", source, tmp_path / "b")
    assert line.endswith("--depth: /left/depth/image_rect, /right/depth/image_rect")
    succeed("replay", source, tmp_path / "b", "--depth", "left/depth/image_rect", "--scale", 2)
    second = ["--depth", "/right/depth/image_rect", "--scale", 2]
    assert "--namespace" in refusal(capfd, "replay", tmp_path / "b", tmp_path / "c", *second)
    assert {"/upsampled/image", "/right/upsampled/image"} <= set(
        replayed(tmp_path / "b", *second, "--namespace", "right")
    )


def test_a_pair_is_matched_and_rated_with_the_params_file(tmp_path):
    (tmp_path / "params.yaml").write_text("stereo_matcher_node:\n  ros__parameters:\n    disparities: 16\n")
    topics = replayed(
        write_ros2(tmp_path / "a", stereo_recording()), "--params-file", tmp_path / "params.yaml"
    )
    left, right = stereo_pair(1)
    expected = ConfidenceEstimator()(*Matcher(16)(left, right), left=left, right=right)
    np.testing.assert_array_equal(decode_map(topics["/confidence"][1][2]), expected)
    assert topics["/disparity_filtered"][1][2].t == pytest.approx(0.1)
    assert np.nanmedian(decode_depth(topics["/depth/image"][1][2])[0]) == pytest.approx(1.6, abs=0.02)
    assert len(topics["/depth/camera_info"]) == 2 and "/depth/points" not in topics


def test_every_pair_is_found_however_late_its_right_image_was_recorded(tmp_path, capfd):
    recording = [row for row in stereo_recording(30, (16, 48)) if "image" in row[0]]
    for _, message in recording[1::2]:
        message.header.stamp.nanosec += 12_000
    topics = replayed(write_ros2(tmp_path / "a", recording[::2] + recording[1::2]), "--disparities", 16)
    assert [row[2].header.stamp.sec for row in topics["/confidence"]] == list(range(100, 130))
    assert "no CameraInfo has come on left/camera_info" in capfd.readouterr().err


@pytest.mark.parametrize("stamped", [True, False])
def test_a_late_volume_is_joined_by_its_stamp_and_costs_no_frame(tmp_path, stamped):
    match, recording = Matcher(16)(*stereo_pair(0)), []
    for index in range(20):
        if index < 15:
            recording.append(
                ("/stereo/disparity", encode_disparity(Disparity(match.disparity, 0, 15), header(index)))
            )
        if index >= 5:
            recording.append(
                ("/stereo/cost_volume", encode_image(match.costs, header(index - 5 if stamped else -100)))
            )
    maps = [decode_map(row[2]) for row in replayed(write_ros2(tmp_path / "a", recording))["/confidence"]]
    np.testing.assert_array_equal(maps, [ConfidenceEstimator()(*match[: 1 + stamped])] * 15)


def test_a_drivers_own_depth_topic_does_not_stop_the_stereo_results(tmp_path, capfd):
    source = write_ros2(tmp_path / "a", [("/depth/camera_info", camera_info(0)), *stereo_recording()])
    topics = replayed(source, "--disparities", 16)
    assert "/confidence" in topics and "/depth/image" not in topics and len(topics["/depth/camera_info"]) == 1
    assert "already has /depth/camera_info" in capfd.readouterr().err


def test_disparity_is_rated_with_its_volume_while_there_is_one(tmp_path):
    match, recording = Matcher(16)(*stereo_pair(0)), []
    for index in range(2):
        recording.append(
            ("/stereo/disparity", encode_disparity(Disparity(match.disparity, 0, 15), header(index)))
        )
    recording.insert(1, ("/stereo/cost_volume", encode_image(match.costs, header(0))))
    first, last = (
        decode_map(row[2]) for row in replayed(write_ros2(tmp_path / "a", recording))["/confidence"]
    )
    estimate = ConfidenceEstimator()
    np.testing.assert_array_equal(first, estimate(*match))
    np.testing.assert_array_equal(last, estimate(match.disparity))


def test_mistakes_get_one_line_and_change_nothing(tmp_path, capfd):
    source, out = write_ros2(tmp_path / "a", depth_recording(1)), tmp_path / "out"
    colour = write_ros2(tmp_path / "colour", [("/camera/image", image(0, "mono8"))])
    links, loop = tmp_path / "links", tmp_path / "loop"
    links.mkdir()
    for file in source.iterdir():
        (links / file.name).symlink_to(file)
    loop.symlink_to(loop)
    stereo = write_ros2(tmp_path / "stereo", stereo_recording(1))
    before = {path: path.lstat().st_mtime_ns for path in tmp_path.rglob("*")}
    for words, cause in [
        ([source, colour], "already exists"),
        ([source, source, "--overwrite"], "holds the input"),
        ([source / "a.mcap", source, "--overwrite"], "holds the input"),
        ([links, source, "--overwrite"], "holds the input"),
        ([source, links, "--overwrite"], "holds the input"),
        ([source, loop, "--overwrite"], "symbolic links"),
        ([stereo, out, "--edges"], "--edges needs depth"),
        ([tmp_path / "absent", out], "does not exist"),
        ([colour, out], "found no depth"),
        ([colour, out, "--depth", "/camera/image", "--scale", 2], "must be 16UC1"),
        ([source, out, "--depth", "/typo"], f"choose from {DEPTH}"),
        ([source, out, "--params-file", tmp_path / "absent.yaml"], "absent.yaml"),
    ]:
        assert cause in refusal(capfd, "replay", *words)
    assert {path: path.lstat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_memory_does_not_grow_with_the_bag(tmp_path):
    ballast = encode_image(np.zeros((500, 1000), np.uint8), header(0), "mono8")
    source = write_ros2(tmp_path / "a", [*depth_recording(2), *[("/camera/image", ballast)] * 80])
    with Bag(source) as bag, write_bag(tmp_path / "out") as writer:
        jobs = start_jobs(bag, choose_sources(bag, {}, *SETTINGS), *SETTINGS)
        jobs[0].pipeline.warm_up()
        tracemalloc.start()
        replay(bag, jobs, writer)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 80 * len(ballast.data) / 2


def test_the_three_spot_bags_give_one_result(data, tmp_path):
    results = set()
    for number, source in enumerate(sorted((data / "bags").glob("*.bag"))):
        succeed("replay", source, tmp_path / str(number), "--scale", 2)
        ((_, serialised, _),) = read_back(tmp_path / str(number))[0]["/upsampled/image"]
        results.add(serialised)
    assert (number, len(results)) == (2, 1)
