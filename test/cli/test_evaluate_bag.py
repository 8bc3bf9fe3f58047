import json
from html.parser import HTMLParser

import numpy as np
import pytest
from bag_support import DEPTH, depth_recording, header, stereo_pair, stereo_recording, write_ros2
from cli_support import refusal, succeed

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.messages.depth import encode_depth
from depth_sr_ros.messages.disparity import Disparity, encode_disparity
from depth_sr_ros.replay.report.depth_study import block_centres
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


def test_without_truth_the_page_says_so_and_keeps_names_as_text(tmp_path):
    name = "/depth/<script>alert('é')</script>&$x^$"
    recording = [(name if topic == DEPTH else topic, message) for topic, message in depth_recording(9)]
    figures, page = report(write_ros2(tmp_path / "<b>run", recording), "--scale", 2, "--frames", 3)
    assert [frame["stamp_ns"] // 10**9 for frame in figures["depth"]["frames"]] == [100, 103, 106]
    methods = figures["depth"]["methods"]
    assert methods["depth_sr_ros"]["flying_percent"] < methods["bicubic"]["flying_percent"]
    assert methods["nearest"]["valid_percent"] == pytest.approx(100 * (1 - 2 / (12 * 16)))
    for expected in (name, "<b>run", "the camera's own noisy frame", "3 of 9 frames"):
        assert expected in page.text
    assert not {"script", "b", "link"} & {tag for tag, _ in page.tags}
    assert all(attributes["src"].startswith("data:image/") for tag, attributes in page.tags if tag == "img")
    assert [attributes["type"] for tag, attributes in page.tags if tag == "input"] == ["range"]


@pytest.mark.parametrize("scale", [2, 4])
def test_shrinking_keeps_a_plane_in_place_and_adds_no_flying_pixel(scale):
    plane = 2 + 0.01 * np.indices((8, 8)).sum(0)
    np.testing.assert_allclose(
        block_centres(plane, scale), plane.reshape(-1, scale, 8 // scale, scale).mean((1, 3))
    )
    step = np.where(np.indices((8, 8))[1] < scale // 2, 1.0, 3.0)
    assert set(block_centres(step, scale).ravel()) == {3.0}


def test_truth_is_paired_by_stamp_and_sets_the_scale(tmp_path):
    recording = []
    for index, error in enumerate([0.01, np.nan, 0.05, 0.03]):
        recording += [("/truth", wall(2 + index, index, (48, 64))), (DEPTH, wall(2 + index + error, index))]
    figures, page = report(write_ros2(tmp_path / "run", recording), "--truth", "/truth")
    depth = figures["depth"]
    assert (depth["scale"], depth["frames_scored"], depth["frames_skipped"]) == (2, 3, 1)
    assert [each["mae_mm"] for each in depth["methods"].values()] == pytest.approx([30, 30, 30], abs=2)
    worst = page.text.partition("The worst frames")[2]
    assert worst.index("nearest 50.0") < worst.index("nearest 30.0") < worst.index("nearest 10.0")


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
    match = Matcher(16)(*stereo_pair(0))
    confidence = ConfidenceEstimator()(*match)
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
        (["--scale", 1], "needs a --truth"),
    ]:
        assert cause in refusal(
            capfd, "evaluate", "bag", source, "--output", out, "--depth", DEPTH, "--scale", 2, *options
        )
    assert not out.exists()
    out.mkdir()
    (out / "report.json").write_text("mine")
    assert "already exists" in refusal(capfd, "evaluate", "bag", source, "--output", out)
