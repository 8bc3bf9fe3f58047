import numpy as np
import pytest
from cli_support import refusal, succeed

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.files.stereo_sets import find_pairs
from depth_sr_ros.models.store import load_model, shipped
from depth_sr_ros.scoring.sparsification import auc, scored_pixels
from depth_sr_ros.training.stereo.pairs import PairSource, split_sources


def median_errors(source):
    rng = np.random.default_rng(0)
    pairs = [source.draw(rng) for _ in range(12)]
    return [np.nanmedian(np.abs(Matcher(p.disparities)(p.left, p.right).disparity - p.truth)) for p in pairs]


def test_generated_pairs_show_their_truth():
    assert np.quantile(median_errors(PairSource()), 0.25) < 0.25


def test_varied_real_pairs_show_their_truth_and_validation_is_held_out(data, monkeypatch):
    monkeypatch.setattr("depth_sr_ros.training.stereo.pairs._REAL_SHARE", 1)
    training, validation = split_sources(find_pairs(data / "stereo/middlebury2005"))
    assert np.median(median_errors(training)) < 0.5
    assert [pair.name for pair in validation.real] == ["Reindeer"] * 2
    assert "Reindeer" not in {pair.name for pair in training.real}


def test_a_short_run_on_generated_scenes_learns_to_rank(tmp_path, scene, match, device):
    output = tmp_path / "short.npz"
    succeed("train", "confidence", "--steps", 30, "--device", device, "--output", output)
    scored, wrong = scored_pixels(match.disparity, scene[2], 3)
    assert auc(ConfidenceEstimator(output)(*match)[scored], wrong) < 0.6 * wrong.mean()
    assert set(load_model(output, "confidence").provenance["validation"]) == {
        f"{network}_cross_entropy_{pixels}px" for network in ("plain", "images") for pixels in (1, 3)
    }


def test_training_is_seeded_and_can_start_from_a_model(tmp_path, match):
    maps = []
    for name in ("a.npz", "b.npz"):
        options = ["--steps", 2, "--device", "cpu", "--start", shipped("fused"), "--output", tmp_path / name]
        succeed("train", "confidence", *options)
        maps.append(ConfidenceEstimator(tmp_path / name)(*match))
    np.testing.assert_array_equal(*maps)
    assert 0 < np.abs(maps[0] - ConfidenceEstimator()(*match)).mean() < 0.02


def test_an_image_network_is_added_to_an_old_file_and_leaves_the_plain_one_alone(
    tmp_path, scene, match, first_release
):
    output, images = tmp_path / "grown.npz", {"left": scene[0], "right": scene[1]}
    succeed(
        "train", "confidence", "--steps", 2, "--start", first_release, "--only", "images", "--output", output
    )
    before, after = ConfidenceEstimator(first_release)(*match), ConfidenceEstimator(output)
    np.testing.assert_array_equal(after(*match), before)
    assert 0 < np.abs(after(*match, **images) - before).mean() < 0.02


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recipe", "poster"], "no recipe for fused"),
        (["--tolerance", 1], "only --recipe poster"),
        (["--only", "images"], "needs --start"),
        (["--data", "nowhere"], "not a folder"),
        (["--start", shipped("ccnn")], "architecture"),
    ],
)
def test_bad_options_are_named(tmp_path, capfd, options, cause):
    assert cause in refusal(capfd, "train", "confidence", "--output", tmp_path / "m.npz", *options)
    assert not list(tmp_path.iterdir())
