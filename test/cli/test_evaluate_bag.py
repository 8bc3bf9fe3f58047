import json
import re
from functools import partial
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from bag_support import (
    DEPTH,
    camera_recording,
    depth_recording,
    header,
    stereo_pair,
    stereo_recording,
    write_ros2,
)
from cli_support import refusal, succeed
from depth_support import SMALL, intrinsics, noisy, walk

from depth_sr_ros import ConfidenceEstimator, DepthStream, Matcher
from depth_sr_ros.evaluation.recordings import streamed
from depth_sr_ros.files.recordings import read_recording
from depth_sr_ros.messages.depth import encode_depth
from depth_sr_ros.messages.disparity import Disparity, encode_disparity
from depth_sr_ros.replay.report import depth_samples
from depth_sr_ros.scoring.sparsification import auc, scored_pixels


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def report(source, *options):
    folder = source.with_name("report")
    succeed("evaluate", "bag", source, "--output", folder, *options)
    figures = json.loads((folder / "report.json").read_text(), parse_constant=pytest.fail)
    return figures, Page(folder / "report.html")


def wall(metres, index, shape=(24, 32)):
    return encode_depth(np.full(shape, metres, np.float32), header(index))


def test_a_short_bag_gets_no_accuracy_figure_and_names_stay_text(tmp_path):
    name = "/depth/<script>alert('é')</script>&$x^$"
    recording = [(name if topic == DEPTH else topic, message) for topic, message in depth_recording(9)]
    figures, page = report(write_ros2(tmp_path / "<b>run", recording), "--scale", 1)
    assert figures["depth"]["reference"] is None
    assert set(figures["depth"]["methods"]["raw"]) == {"flicker_mm", "veil_percent", "dropped_percent", "ms"}
    for expected in (
        name,
        "<b>run",
        "No accuracy figure can be given",
        "too short: it has 9 frames",
        "scale:=1",
    ):
        assert expected in page.text
    assert not {"script", "b", "link"} & {tag for tag, _ in page.tags}
    assert all(attributes["src"].startswith("data:image/") for tag, attributes in page.tags if tag == "img")


def test_truth_is_paired_by_stamp_and_sets_the_scale(tmp_path):
    recording = []
    for index, error in enumerate([0.01, np.nan, 0.05, 0.03]):
        recording += [("/truth", wall(2 + index, index, (48, 64))), (DEPTH, wall(2 + index + error, index))]
    figures, page = report(write_ros2(tmp_path / "run", recording), "--truth", "/truth")
    depth = figures["depth"]
    assert (depth["scale"], depth["frames_scored"], depth["frames_skipped"]) == (2, 3, 1)
    assert [depth["methods"][name]["mae_mm"] for name in ("raw", "depth_sr_ros")] == pytest.approx(
        [30, 30], abs=2
    )
    assert re.findall(r"stamp (\d+)", page.text.partition("The worst frames")[2]) == ["102", "103", "100"]
    assert "No gain on this camera" in page.text


def ranking(figures):
    methods = figures["depth"]["methods"]
    return sorted(methods.keys() - {"librealsense"}, key=lambda name: methods[name]["error_percent"])


@pytest.fixture(scope="module")
def truths():
    return walk(SMALL, 36, speed=0.5)[0]


@pytest.mark.parametrize("wavy", [False, True])
def test_the_ranking_without_the_truth_is_the_ranking_with_it(tmp_path, truths, wavy):
    rng = np.random.default_rng(0)
    frames = [noisy(truth, 0.01, rng, wavy) for truth in truths]
    source = write_ros2(tmp_path / "run", camera_recording(frames, intrinsics(SMALL), truths))
    alone, page = report(source, "--depth", DEPTH, "--scale", 1)
    judged, _ = report(source, "--scale", 1, "--truth", "/truth", "--frames", 3, "--overwrite")
    assert ranking(alone) == ranking(judged) == ["depth_sr_ros", "bilateral", "raw"]
    assert (alone["depth"]["reference"], alone["depth"]["camera_still"]) == ("later frames", False)
    assert re.search(r"removes \d\d % of the depth error.*the bag's 30 frames a second", page.text)
    assert f"ros2 launch depth_sr_ros pipeline.launch.py image:={DEPTH} scale:=1" in page.text


def test_blurring_does_not_win_on_fine_detail_and_a_still_camera_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(depth_samples, "BILATERALS", {"blur": lambda metres: cv2.blur(metres, (7, 7))})
    rng, (y, x) = np.random.default_rng(0), np.indices(SMALL)
    frames = [noisy(1.5 + 0.03 * (x % 9 < 3) * (y % 11 < 5), 0.002, rng) for _ in range(36)]
    figures, page = report(
        write_ros2(tmp_path / "run", camera_recording(frames, intrinsics(SMALL))), "--scale", 1
    )
    assert ranking(figures)[-1] == "bilateral"
    assert "only the flickering part of its noise can be measured" in page.text


def test_a_camera_without_noise_has_no_gain(tmp_path, truths):
    source = write_ros2(tmp_path / "run", camera_recording(truths, intrinsics(SMALL), encoding="32FC1"))
    assert "No gain on this camera" in report(source, "--scale", 1)[1].text


def recorded(data, name):
    recording = read_recording(data / "depth/recordings" / name)
    return camera_recording([recording.frame(number) for number in recording.frames], recording.intrinsics)


def test_on_a_real_camera_the_verdict_agrees_with_the_yardstick(tmp_path, data, recordings):
    figures, _ = report(write_ros2(tmp_path / "run", recorded(data, "d435_desk")), "--frames", 2)
    ours, raw = (figures["depth"]["methods"][name]["error_percent"] for name in ("depth_sr_ros", "raw"))
    expected = recordings.scores(partial(streamed, DepthStream()), recordings.cases("d435_desk"))
    assert ours / raw == pytest.approx(expected.depth, abs=0.05)


@pytest.mark.parametrize("name", ["kinect_kitchen", "primesense_person"])
def test_real_clips_that_are_too_short_say_so(tmp_path, data, name):
    figures, page = report(write_ros2(tmp_path / "run", recorded(data, name)), "--frames", 2)
    assert figures["depth"]["reference"] is None
    assert "too short" in page.text


@pytest.mark.parametrize("kind", ["disparity", "depth", "none"])
def test_stereo_gets_density_and_with_truth_sparsification(tmp_path, kind):
    truth = np.full((48, 96), 6, np.float32)
    truth[:, 70:] = 12
    message = {
        "disparity": encode_disparity(Disparity(truth, 0, 15), header(0)),
        "depth": encode_depth(9.6 / truth, header(0)),
    }
    extra, options = ([("/truth", message[kind])], ["--truth", "/truth"]) if kind in message else ([], [])
    stereo = report(write_ros2(tmp_path / "run", stereo_recording(1) + extra), "--disparities", 16, *options)[
        0
    ]["stereo"]
    left, right = stereo_pair(0)
    match = Matcher(16)(left, right)
    confidence = ConfidenceEstimator()(*match, left=left, right=right)
    assert stereo["density"]["kept_percent"][0] == pytest.approx(100 * np.isfinite(match.disparity).mean())
    assert stereo["density"]["kept_percent"][75] == pytest.approx(100 * (confidence >= 0.75).mean())
    assert ("sparsification" in stereo) == bool(extra)
    if extra:
        scored, wrong = scored_pixels(match.disparity, truth, 3)
        assert stereo["auc"] == pytest.approx(auc(confidence[scored], wrong))
        assert stereo["density"]["wrong_kept_percent"][0] == pytest.approx(stereo["wrong_percent"])
        assert stereo["sparsification"]["wrong_percent"][-1] == pytest.approx(100 * wrong.mean())


def test_mistakes_get_one_line_and_no_report(tmp_path, capfd):
    recording = [(DEPTH, wall(2, 0)), ("/late", wall(2, 1)), ("/odd", wall(2, 0, (30, 40)))]
    source, out = write_ros2(tmp_path / "run", recording), tmp_path / "report"
    for options, cause in [
        (["--truth", "/late"], "stamps never match"),
        (["--truth", "/odd"], "the truth is 40x30"),
        (["--truth", DEPTH], "its own truth"),
    ]:
        assert cause in refusal(
            capfd, "evaluate", "bag", source, "--output", out, "--depth", DEPTH, "--scale", 2, *options
        )
    assert not out.exists()
    out.mkdir()
    (out / "report.json").write_text("mine")
    assert "already exists" in refusal(capfd, "evaluate", "bag", source, "--output", out)
