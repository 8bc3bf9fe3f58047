"""The shipped CCNN and "+" network, through ConfidenceEstimator."""

import numpy as np
import pytest

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.confidence.learned import patch_network
from depth_sr_ros.confidence.measures.evidence import Evidence
from depth_sr_ros.confidence.measures.formulas import MEASURES
from depth_sr_ros.errors import InputError
from depth_sr_ros.matching.inputs import StereoFrame, checked_frame
from depth_sr_ros.models.store import shipped
from depth_sr_ros.scoring.sparsification import auc, delta, optimal_auc, scored_pixels


@pytest.fixture(scope="module")
def external(device):
    return ConfidenceEstimator("external+", device=device)


@pytest.mark.parametrize("name", ["kitti2012", "kitti2015", "middeval3"])
def test_the_shipped_network_improves_all_18_measures(protocols, external, name):
    pair = next(protocols.stereo_pairs(name))
    left, right, truth = (image[-192:, :640] for image in pair[:3])
    disparity, costs = Matcher(pair.disparities, "ad-census")(left, right)
    evidence = Evidence(checked_frame(disparity, costs, left=left, right=right))
    scored, wrong = scored_pixels(disparity, truth, pair.threshold)
    for measure in MEASURES.values():
        plain = measure(evidence)
        refined = external.rate(Evidence(StereoFrame(disparity, confidence=plain)))
        areas = auc(plain[scored], wrong), auc(refined[scored], wrong), optimal_auc(wrong)
        assert delta(*areas) >= 0.09, measure.name


def test_an_external_map_counts_only_by_its_order(external, match, device):
    plain = ConfidenceEstimator("pkr")(*match)
    refined = ConfidenceEstimator("pkr+", device=device)(*match)
    reordered = np.unique(plain, return_inverse=True)[1].reshape(plain.shape) ** 2.0 - 500
    np.testing.assert_allclose(external(match.disparity, confidence=reordered), refined, atol=1e-5)


def test_a_noisy_map_is_cleaned_where_the_disparity_tells_nothing(external):
    wrong = np.zeros((96, 128), bool)
    wrong[20:50, 30:90] = True
    noisy, flat = np.random.default_rng(0).normal(0, 0.7, wrong.shape) - wrong, np.full(wrong.shape, 9.0)
    areas = (auc(values.ravel(), wrong.ravel()) for values in (noisy, external(flat, confidence=noisy)))
    assert delta(*areas, optimal_auc(wrong)) > 0.5


@pytest.mark.parametrize("shape", [(1, 1), (2, 37), (35, 3)])
def test_any_size_works_and_missing_values_give_0(external, shape):
    confidence, disparity = np.random.default_rng(0).random(shape), np.ones(shape)
    assert (external(disparity, confidence=confidence) > 0).all()
    confidence[0, 0] = disparity[-1, -1] = np.nan
    result = external(disparity, confidence=confidence)
    np.testing.assert_array_equal(result == 0, np.isnan(confidence + disparity))


def test_ccnn_ranks_well_from_the_disparity_alone(pair, match, device):
    scored, wrong = scored_pixels(match.disparity, pair.truth, 3)
    confidence = ConfidenceEstimator("ccnn", device=device)(match.disparity)
    assert delta(wrong.mean(), auc(confidence[scored], wrong), optimal_auc(wrong)) > 0.75


def test_ccnn_has_no_seams_and_follows_the_minimum_disparity(match, monkeypatch):
    ccnn, disparity = ConfidenceEstimator("ccnn", device="cpu"), match.disparity[:50, :60]
    whole = ccnn(disparity)
    monkeypatch.setattr(patch_network, "_BAND_PIXELS", 1)
    np.testing.assert_allclose(ccnn(disparity - 20, min_disparity=-20), whole, atol=1e-5)


def test_the_networks_have_their_published_sizes():
    assert sum(weight.numel() for weight in patch_network.ccnn_network().parameters()) == 128_125
    shapes = [
        tuple(weight.shape) for weight in patch_network.poster_network().parameters() if weight.ndim == 4
    ]
    assert shapes == [
        (128, 1, 3, 3),
        *[(128, 128, 3, 3)] * 3,
        (384, 128, 1, 1),
        (384, 384, 1, 1),
        (1, 384, 1, 1),
    ]


@pytest.mark.parametrize(
    ("measure", "model", "message"),
    [
        ("pkr++", None, "unknown measure 'pkr\\+\\+'"),
        ("external", None, "unknown measure"),
        ("o1", None, "`depth-sr train confidence --measure o1 --output o1.npz`"),
        ("gcp+", None, "--measure gcp "),
        ("pkr", shipped("plus"), "holds external\\+, which cannot serve the measure pkr"),
        ("lev", shipped("ccnn"), "holds ccnn, which cannot serve the measure lev"),
        (shipped("ccnn"), shipped("ccnn"), "not as both"),
    ],
)
def test_a_measure_that_cannot_be_opened_says_why(measure, model, message):
    with pytest.raises(InputError, match=message):
        ConfidenceEstimator(measure, model=model)


def test_a_measure_names_the_input_that_it_lacks(match):
    with pytest.raises(InputError, match="pkr needs the cost volume"):
        ConfidenceEstimator("pkr")(match.disparity)
    with pytest.raises(InputError, match="samm needs both images"):
        ConfidenceEstimator("samm")(*match)
