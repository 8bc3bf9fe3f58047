import numpy as np
import pytest
import torch

from depth_sr_ros.cli.main import main
from depth_sr_ros.matching import mc_cnn
from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.models.networks import build_network
from depth_sr_ros.models.store import load_model, shipped
from depth_sr_ros.training.stereo.matcher import matched_columns


@pytest.mark.parametrize(("width", "levels", "lowest"), [(70, 16, 0), (45, 20, -7), (9, 16, 3), (1, 2, 40)])
def test_costs_are_the_cosines_of_the_features(device, monkeypatch, width, levels, lowest):
    monkeypatch.setattr(mc_cnn, "_BAND_PIXELS", 1)
    images = np.random.default_rng(0).random((2, 19, width), np.float32)
    network = build_network(load_model(shipped("mc_cnn"), "matching"), {"mc-cnn": mc_cnn.PatchFeatures})
    padded = np.stack([mc_cnn.standardised(image, 4) for image in images])
    left, right = network(torch.from_numpy(padded)[:, None]).detach().numpy()
    expected = np.ones((19, width, levels))
    for x, level in np.ndindex(width, levels):
        if 0 <= (column := x - lowest - level) < width:
            expected[:, x, level] = (1 - (left[:, x] * right[:, column]).sum(1)) / 2
    costs = Matcher(levels, "mc-cnn", lowest, device)(*images).costs
    assert costs.dtype == np.uint16
    np.testing.assert_allclose(costs / mc_cnn.WORST_COST, expected, atol=1e-4 if device == "cpu" else 3e-3)


@pytest.mark.parametrize("name", ["kitti2012", "kitti2015", "middeval3"])
def test_fewer_bad_pixels_than_ad_census(protocols, name):
    pair = next(protocols.stereo_pairs(name))
    left, right, truth = (image[200:280] for image in pair[:3])

    def bad(method):
        return (
            np.abs(Matcher(pair.disparities, method)(left, right).disparity - truth) > pair.threshold
        ).sum()

    assert bad("mc-cnn") < 0.9 * bad("ad-census")


def test_occluded_pixels_are_not_trained_on():
    truth = np.float32([[1, 1, 1, 1, 3, 3, np.nan, 1]])
    np.testing.assert_array_equal(matched_columns(truth), [[np.nan, 0, 1, np.nan, 1, 2, np.nan, 6]])


def test_a_trained_model_loads_and_matches(tmp_path):
    output = tmp_path / "matcher.npz"
    assert main(["train", "matcher", "--steps", "1", "--output", str(output)]) == 0
    scene = np.random.default_rng(0).random((20, 65))
    match = Matcher(16, "mc-cnn", model=output)(scene[:, :-5], scene[:, 5:])
    assert (match.disparity[:, 10:-5] == 5).all()
    assert load_model(output, "matching").provenance["command"].startswith("depth-sr train matcher")
