import numpy as np
import pytest
from bag_support import stereo_pair
from cli_support import refusal, succeed

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.files.images import read_array, read_depth, read_disparity, write_map, write_picture


@pytest.fixture(scope="module")
def match():
    return Matcher(16)(*stereo_pair(0))


@pytest.fixture
def folder(tmp_path, monkeypatch, match):
    monkeypatch.chdir(tmp_path)
    for side, image in zip(("à gauche", "à droite"), stereo_pair(0), strict=True):
        write_picture(tmp_path / side / "0.png", image)
    write_map(tmp_path / "disparity.pfm", match.disparity)
    np.save("costs.npy", match.costs)
    return tmp_path


def test_a_folder_of_pairs_is_matched_rated_and_filtered(folder, match):
    options = ["--right", "à droite", "--disparities", 16, "--filtered", "kept", "--threshold", 0.9]
    succeed("confidence", "à gauche", "out", *options)
    left, right = stereo_pair(0)
    expected = ConfidenceEstimator()(*match, left=left, right=right)
    np.testing.assert_allclose(read_array("out/0.png") / 65535, expected, atol=1e-5)
    kept = np.where((expected >= 0.9) & (match.disparity > 1 / 512), match.disparity, np.nan)
    np.testing.assert_allclose(read_disparity("kept/0.png"), kept, atol=1 / 500)


@pytest.mark.parametrize("measure", ["fused", "dsm"])
def test_a_disparity_map_is_rated_with_what_comes_with_it(folder, match, measure):
    options = [
        "--costs",
        "costs.npy",
        "--left",
        "à gauche/0.png",
        "--right",
        "à droite/0.png",
        "--measure",
        measure,
    ]
    succeed("confidence", "disparity.pfm", "out.npy", *options)
    left, right = stereo_pair(0)
    np.testing.assert_array_equal(
        np.load("out.npy"), ConfidenceEstimator(measure)(*match, left=left, right=right)
    )


@pytest.mark.parametrize("name", ["depth.png", "depth.tif"])
def test_the_kept_pixels_become_depth_and_a_cloud(folder, name):
    rig = ["--intrinsics", 120, 120, 47.5, 23.5, "--baseline", 0.1]
    succeed(
        "confidence",
        "disparity.pfm",
        "out.png",
        "--filtered",
        "kept.pfm",
        "--depth",
        name,
        "--points",
        "cloud.ply",
        *rig,
    )
    metres = read_depth(name)
    np.testing.assert_allclose(metres, 12 / read_disparity("kept.pfm"), atol=6e-4)
    points = np.frombuffer((folder / "cloud.ply").read_bytes().split(b"end_header\n")[1], "<f4").reshape(
        -1, 3
    )
    np.testing.assert_allclose(points[:, 2], metres[np.isfinite(metres)], atol=6e-4)
    assert np.median(points[:, 2]) == pytest.approx(2, abs=0.02)


def test_mistakes_get_one_line_and_no_output(folder, capfd):
    for words, cause in [
        (["à gauche/0.png", "out.png"], "8-bit"),
        (["disparity.pfm", "out.png", "--measure", "pkr"], "needs --costs"),
        (
            ["disparity.pfm", "out.png", "--measure", "pkr", "--costs", "costs.npy", "--filtered", "f.pfm"],
            "--threshold",
        ),
        (["disparity.pfm", "out.png", "--filtered", "out.png"], "both"),
        (["disparity.pfm", "out.png", "--depth", "d.png"], "--intrinsics FX FY CX CY and --baseline"),
        (
            ["disparity.pfm", "out.png", "--depth", "d.png", "--intrinsics", 1, 1, 0, 0, "--baseline", 75],
            "metres",
        ),
        (["disparity.pfm", "out.png", "--measure", "external+"], "needs --external-confidence"),
        (["à gauche", "out.png", "--right", "."], "no file named like 0.png"),
    ]:
        assert cause in refusal(capfd, "confidence", *words)
    assert not (folder / "out.png").exists()
