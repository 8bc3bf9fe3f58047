import numba
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros import ConfidenceEstimator, InputError, Matcher
from depth_sr_ros.confidence.fused import measure
from depth_sr_ros.confidence.fused.cues import ALL_CUES, PLAIN_CUES, CueSource, frame_cues
from depth_sr_ros.confidence.fused.network import fused_networks
from depth_sr_ros.matching.inputs import checked_frame
from depth_sr_ros.models.store import load_model, shipped
from depth_sr_ros.scoring.sparsification import auc, optimal_auc, scored_pixels


def excess_left(confidence, disparity, truth):
    """Excess AUC as a share of a random order's."""
    scored, wrong = scored_pixels(disparity, truth, 3)
    best = optimal_auc(wrong)
    return (auc(confidence[scored], wrong) - best) / (wrong.mean() - best)


@pytest.mark.parametrize("volume", [True, False])
@pytest.mark.parametrize(("levels", "lowest"), [(16, 0), (48, 0), (256, 0), (64, -16), (37, 6)])
def test_wrong_pixels_come_last_at_any_search_range(fused, scene, volume, levels, lowest):
    disparity, costs = Matcher(levels, "ad-census", lowest)(*scene[:2])
    confidence = fused(disparity, costs if volume else None, min_disparity=lowest)
    most = 0.2 if levels == 16 and not volume else 0.15  # that case gives 0.157 on the oldest libraries
    assert excess_left(confidence, disparity, scene[2]) < most


@pytest.mark.parametrize(
    "rescale",
    [
        lambda costs: costs * np.uint16(100) + np.uint16(7),
        lambda costs: costs / np.float32(600),
        lambda costs: costs * 1e-20,
        lambda costs: costs * 1e20,
        lambda costs: costs / 300 - 1,
        lambda costs: costs / 600 + 1e7,
        lambda costs: costs.astype(np.int64) - 10**12,
        lambda costs: costs.astype(">u2"),
        lambda costs: costs.astype(np.float16),
        np.asfortranarray,
    ],
)
def test_rescaling_the_costs_leaves_the_result_alone(fused, match, rescale):
    np.testing.assert_allclose(fused(match.disparity, rescale(match.costs)), fused(*match), atol=0.01)


def test_bytes_rate_as_the_same_numbers_do(fused, match):
    coarse = (match.costs // 3).astype(np.uint8)
    np.testing.assert_array_equal(fused(match.disparity, coarse), fused(match.disparity, np.float32(coarse)))


@pytest.mark.parametrize("unknown", [np.nan, np.inf, -np.inf, 1e30])
def test_unknown_costs_count_as_the_worst(fused, scene, match, unknown):
    costs = np.float32(match.costs)
    costs[:, np.arange(costs.shape[1])[:, None] < np.arange(costs.shape[2])] = unknown
    costs[60:70, 100:120] = unknown
    confidence = fused(match.disparity, costs)
    assert excess_left(confidence, match.disparity, scene[2]) < 0.15
    assert np.abs(confidence - fused(*match))[:, 150:].mean() < 0.02


@given(st.integers(0, 2**32 - 1), st.integers(1, 40), st.integers(1, 40), st.integers(2, 40))
def test_any_input_gives_probabilities_and_zero_where_invalid(fused, seed, height, width, levels):
    rng = np.random.default_rng(seed)
    odd = np.float32([np.nan, np.inf, -np.inf, -1, 3e38, -3e38, 0, 500])
    disparity = rng.choice(np.r_[odd, np.float32(rng.uniform(0, levels, 8))], (height, width))
    costs = rng.choice(
        rng.choice(np.r_[odd, np.float32(rng.random(8))], rng.integers(1, 9)), (height, width, levels)
    )
    before = disparity.copy(), costs.copy()
    left, right = rng.choice(np.r_[odd[3:], rng.random(8)][rng.integers(8) :], (2, height, width))
    for confidence in (
        fused(disparity, costs),
        fused(disparity),
        fused(disparity, costs, left=left, right=right),
    ):
        assert (confidence.shape, confidence.dtype) == ((height, width), np.float32)
        np.testing.assert_array_equal(confidence > 0, (disparity >= 0) & (disparity <= 500))
        assert ((confidence >= 0) & (confidence < 1)).all()
    np.testing.assert_equal((disparity, costs), before)


def test_nothing_is_kept_where_the_left_camera_saw_only_black(fused):
    pair = np.zeros((2, 100, 300), np.uint8)
    pair[..., :20] = np.random.default_rng(0).integers(0, 256, (2, 100, 20))
    match = Matcher(64)(*pair)
    assert np.isfinite(match.disparity[:, 20:]).mean() > 0.9
    assert not fused(*match, left=pair[0], right=pair[1])[:, 20:].any()


def test_glare_in_one_view_spoils_only_its_own_part(fused, scene):
    left, right = scene[0] // 4, scene[1] // 4
    glaring = right.copy()
    glaring[:, 240:] = 255
    means = [
        fused(*Matcher(48)(left, each), left=left, right=each)[:, 50:200].mean() for each in (right, glaring)
    ]
    assert means[1] > means[0] - 0.05 > 0.4


def test_masked_disparities_are_invalid(fused, match):
    masked = np.ma.masked_greater(match.disparity, 20)
    np.testing.assert_array_equal(fused(masked), fused(masked.filled(np.nan)))


def test_the_best_pixels_do_not_tie(fused, match):
    best = np.sort(fused(*match), None)[-2000:]
    assert np.unique(best, return_counts=True)[1].max() < 40


def test_within_one_pixel_is_never_likelier_than_within_three(fused, match, device):
    strict = ConfidenceEstimator(tolerance=1, device=device)(*match)
    assert (strict <= fused(*match) + 1e-6).all()
    assert strict.mean() < fused(*match).mean() - 0.01


@pytest.fixture
def images(scene):
    return {"left": scene[0], "right": scene[1]}


def test_the_frozen_network_gives_what_the_trained_one_does(fused, match, images):
    """On CUDA this compares the devices too."""
    networks, (height, width) = (
        fused_networks(load_model(shipped("fused"), "confidence")),
        match.disparity.shape,
    )
    for network, count, views in [(networks.plain, PLAIN_CUES, {}), (networks.with_images, ALL_CUES, images)]:
        source = CueSource.of(checked_frame(match.disparity, **views))
        present = frame_cues(source, network.stride)
        cues = np.zeros((*present.shape[:3], count), np.float32)
        cues[..., source.present] = present
        blocks = torch.from_numpy(cues.reshape(1, len(cues), -1, 4 * count)).permute(0, 3, 1, 2)
        within_three = network(blocks)[0, 4:].sigmoid().detach().numpy()
        y, x = np.indices((height, width))
        expected = within_three[2 * (x % 2) + y % 2, y // 2, x // 2]
        np.testing.assert_allclose(fused(match.disparity, **views), expected, atol=2e-3)


def test_the_result_does_not_depend_on_the_thread_count(fused, match, images, monkeypatch):
    expected = fused(*match, **images)
    monkeypatch.setattr(numba, "get_num_threads", lambda: 7)
    np.testing.assert_array_equal(fused(*match, **images), expected)


@pytest.mark.parametrize(
    "convert", [lambda x: x / 255, lambda x: x.astype(np.uint16) * 16 + 900, lambda x: np.dstack([x] * 3)]
)
def test_the_images_type_and_scale_do_not_matter(fused, match, images, convert):
    converted = fused(*match, left=convert(images["left"]), right=images["right"])
    assert np.abs(converted - fused(*match, **images)).mean() < 1e-3


def test_a_large_frame_is_rated_in_bands_without_seams(fused, match, images, monkeypatch):
    *tall, left, right = (
        np.concatenate([part, part[::-1]] * 2)[:, 100:] for part in (*match, *images.values())
    )
    with_volume, without = fused(*tall), fused(tall[0], left=left, right=right)
    monkeypatch.setattr(measure, "_BAND_PIXELS", 1)
    np.testing.assert_allclose(fused(tall[0], left=left, right=right), without, atol=0.01)
    # The blocks' vertical paths start afresh in each band.
    assert 0 < np.abs(fused(*tall) - with_volume).mean() < 0.003


def test_a_file_of_the_first_release_rates_as_it_did_and_ignores_images(fused, match, images, first_release):
    old = ConfidenceEstimator(first_release, device=str(fused.device))
    np.testing.assert_array_equal(old(*match, **images), fused(*match))
    assert (old.uses, fused.uses) == ({"costs"}, {"costs", "images"})


def test_a_thin_thing_in_front_needs_less_confidence_than_a_gap_or_a_wall():
    disparity, confidence = np.full((40, 120), 20, np.float32), np.full((40, 120), 0.99)
    disparity[:, 10:14], disparity[:, 30:34], disparity[:, 60:100] = 30, 10, 30
    confidence[disparity != 20] = 0.65
    confidence[:, 100:] = 0.8
    disparity[:, 5:10], confidence[:, 5:10] = np.nan, 0
    estimate = ConfidenceEstimator()
    assert estimate.kept(confidence, disparity=disparity)[20, [7, 12, 32, 80, 102, 110]].tolist() == [
        0,
        1,
        0,
        0,
        0,
        1,
    ]
    np.testing.assert_array_equal(estimate.kept(confidence, 0.8, disparity=disparity), confidence >= 0.8)
    with pytest.raises(InputError, match="must agree"):
        estimate.kept(confidence, disparity=disparity[1:])


def test_a_model_file_serves_as_the_measure_or_as_the_model(match):
    expected, path = ConfidenceEstimator()(*match), shipped("fused")
    for estimate in (ConfidenceEstimator(str(path)), ConfidenceEstimator(model=path)):
        np.testing.assert_array_equal(estimate(*match), expected)
        assert (estimate.measure, estimate.uses_costs, estimate.needs) == ("fused", True, frozenset())


def test_only_a_probability_has_a_default_threshold():
    confidence = np.array([[0, 0.79, 0.81, 0.96]])
    assert ConfidenceEstimator().kept(confidence).tolist() == [[False, False, True, True]]
    assert ConfidenceEstimator("pkr").kept(confidence, 0.5).sum() == 3
    with pytest.raises(InputError, match="only ranks"):
        ConfidenceEstimator("pkr").kept(confidence)


@pytest.mark.parametrize(("others", "kept"), [(0, [True, True]), (0.1, [False, True])])
def test_the_default_threshold_rises_among_wrong_pixels_but_not_among_holes(others, kept):
    confidence = np.array([[0.9, 0.96, *[others] * 20]])
    assert ConfidenceEstimator().kept(confidence)[0, :2].tolist() == kept


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tolerance": 2}, "tolerance"),
        ({"measure": "best"}, "unknown measure"),
        ({"measure": "missing.npz"}, "does not exist"),
        ({"model": shipped("ccnn")}, "cannot serve"),
        ({"measure": "pkr", "model": shipped("fused")}, "cannot serve"),
        ({"device": "gpu"}, "device"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        ConfidenceEstimator(**settings)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("fused", {"disparity": np.zeros((2, 3, 4))}, "shape"),
        ("fused", {"disparity": None}, "numbers"),
        ("fused", {"costs": np.zeros((16, 4, 5))}, "must agree"),
        ("fused", {"costs": np.zeros((4, 5))}, "levels"),
        ("fused", {"min_disparity": 0.5}, "min_disparity"),
        ("pkr", {}, "cost volume"),
        ("dsm", {"costs": np.zeros((4, 5, 8)), "left": np.zeros((4, 5))}, "both images"),
    ],
)
def test_bad_input_is_named(name, arguments, cause):
    with pytest.raises(InputError, match=cause):
        ConfidenceEstimator(name)(**{"disparity": np.ones((4, 5))} | arguments)
