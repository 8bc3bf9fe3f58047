import numpy as np
import pytest
from bag_support import stereo_pair
from cli_support import refusal, succeed

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.files.images import read_array, read_disparity, write_map, write_picture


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
    expected = ConfidenceEstimator()(*match)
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


def test_mistakes_get_one_line_and_no_output(folder, capfd):
    for words, cause in [
        (["à gauche/0.png", "out.png"], "8-bit"),
        (["disparity.pfm", "out.png", "--measure", "pkr"], "needs --costs"),
        (
            ["disparity.pfm", "out.png", "--measure", "pkr", "--costs", "costs.npy", "--filtered", "f.pfm"],
            "--threshold",
        ),
        (["disparity.pfm", "out.png", "--filtered", "out.png"], "both"),
        (["à gauche", "out.png", "--right", "."], "no file named like 0.png"),
    ]:
        assert cause in refusal(capfd, "confidence", *words)
    assert not (folder / "out.png").exists()
