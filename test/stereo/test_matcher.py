import itertools

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros import InputError, Matcher
from depth_sr_ros.matching import sgm
from depth_sr_ros.matching.opencv_matchers import block_matching, sgbm

METHODS = ["ad-census", "sgm"]
seeds = st.integers(0, 2**32 - 1)


def shifted_pair(disparity, width=120):
    noise = np.random.default_rng(0).random((40, width), np.float32)
    left = cv2.GaussianBlur(noise, (0, 0), 1)
    move = np.float32([[1, 0, -disparity], [0, 1, 0]])
    return left, cv2.warpAffine(left, move, (width, 40), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


@given(seeds, st.integers(1, 12), st.integers(20, 70), st.integers(2, 20))
def test_ad_census_equals_the_protocol(protocols, seed, height, width, levels):
    left, right = np.random.default_rng(seed).integers(0, 6, (2, height, width), np.uint8)
    disparity, costs = protocols.census_match(left, right, levels)
    match = Matcher(levels, "ad-census")(left, right)
    np.testing.assert_array_equal(match.costs, costs)
    np.testing.assert_array_equal(match.disparity, disparity)
    assert (match.disparity.dtype, match.costs.dtype) == (np.float32, np.uint16)


@given(seeds, st.integers(1, 6), st.integers(1, 40), st.integers(2, 9))
def test_sgm_sums_the_four_paths_of_its_definition(seed, height, width, levels):
    rng = np.random.default_rng(seed)
    costs = rng.integers(0, 256, (height, width, levels), np.uint8)
    jumps = rng.integers(110, 1600, (2, height, width), np.uint16)
    gap = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels)))
    expected = np.zeros(costs.shape)
    for axis, step in itertools.product((0, 1), (1, -1)):
        lines = (np.swapaxes(array, 0, axis)[::step] for array in (costs, jumps[1 - axis], expected))
        path = np.zeros((1, levels))
        for cost, jump, total in zip(*lines, strict=True):
            penalty = np.where(gap > 1, jump[:, None, None], 110 * gap)
            path = cost + (path[:, None] + penalty).min(2) - path.min(1, keepdims=True)
            total += path
    found, sums = sgm.semi_global(costs, jumps)
    np.testing.assert_array_equal(sums, expected)
    assert np.abs(found - expected.argmin(2)).max() <= 0.5


@pytest.mark.parametrize("disparity", [6.25, 6.5, 6.75])
def test_sgm_is_sub_pixel(disparity):
    found = Matcher(16)(*shifted_pair(disparity)).disparity[:, 20:-10]
    assert np.abs(found - disparity).mean() < 0.22


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("lowest", "disparity"), [(-12, -5), (20, 27)])
def test_the_search_starts_at_min_disparity(method, lowest, disparity):
    match = Matcher(16, method, min_disparity=lowest)(*shifted_pair(disparity))
    inner = np.s_[:, 40:-15]
    assert np.abs(match.disparity[inner] - disparity).max() < 0.5
    assert (match.costs[inner].argmin(2) == disparity - lowest).all()


@pytest.mark.parametrize("lowest", [0, -8, 3])
@pytest.mark.parametrize("degrees", [-60, -30, 45])
def test_sgm_finds_a_slanted_wire_before_a_busy_background(degrees, lowest):
    left, right = shifted_pair(6, width=200)
    rows, columns = np.indices(left.shape)
    turn = np.radians(degrees)
    wires = [
        abs((columns + shift - 120) * np.cos(turn) + (rows - 20) * np.sin(turn)) < 1.3 for shift in (0, 31)
    ]
    left[wires[0]] = right[wires[1]] = 0.35
    disparity = Matcher(48, min_disparity=lowest)(left, right).disparity
    assert (abs(disparity[wires[0]] - 31) <= 1).mean() > 0.8
    assert (abs(disparity - 6) <= 1)[:, 10:][~wires[0][:, 10:]].mean() > 0.95


def test_sgm_gives_no_disparity_where_the_right_camera_sees_nothing():
    left, right = shifted_pair(30)
    disparity = Matcher(48)(left, right).disparity
    assert np.isnan(disparity[:, :25]).mean() > 0.8
    assert np.isfinite(disparity[:, 35:]).all()
    assert np.isnan(Matcher(48, min_disparity=5)(left, 0 * right).disparity).all()


def test_sgm_gives_no_disparity_for_swapped_cameras_but_keeps_what_lies_in_its_range():
    left, right = shifted_pair(-9, width=200)
    assert np.isnan(Matcher(32)(left, right).disparity).mean() > 0.95
    right[:, 88:112] = left[:, 100:124] = left[::-1, :24]
    np.testing.assert_allclose(Matcher(32)(left, right).disparity[:, 106:118], 12, atol=0.5)


@pytest.mark.parametrize("name", ["kitti2012", "kitti2015", "middeval3"])
def test_sgm_has_no_more_bad_pixels_than_opencv(protocols, name):
    rates = []
    for pair in itertools.islice(protocols.stereo_pairs(name), 0, 12, 3):
        theirs, _ = protocols.sgbm_match(*pair[:2], pair.disparities)
        ours, _ = Matcher(pair.disparities)(*pair[:2])
        kept = np.isfinite(theirs + pair.truth)
        rates.append(
            [(np.abs(found - pair.truth)[kept] <= pair.threshold).mean() for found in (ours, theirs)]
        )
    right_by_us, right_by_them = np.mean(rates, 0)
    assert right_by_us >= right_by_them


@pytest.mark.parametrize("method", METHODS)
def test_image_type_and_layout_do_not_matter(scene, method):
    matcher, (left, right, _) = Matcher(32, method), scene
    expected = matcher(left, right).disparity
    for convert in (
        lambda x: x.astype(">u2") * 256,
        lambda x: x / 256,
        np.asfortranarray,
        lambda x: x[..., None],
    ):
        np.testing.assert_array_equal(matcher(convert(left), convert(right)).disparity, expected)
    colour = matcher(np.dstack([left] * 3), np.dstack([right] * 4)).disparity
    assert np.isclose(colour, expected, atol=0.1, equal_nan=True).mean() > 0.99


@pytest.mark.parametrize("method", METHODS)
def test_the_result_does_not_depend_on_the_thread_count(scene, method, monkeypatch):
    results = []
    for threads in (1, 7):
        monkeypatch.setattr(numba, "get_num_threads", lambda threads=threads: threads)
        results.append(Matcher(24, method)(*scene[:2]))
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (3, 20)])
@pytest.mark.parametrize("lowest", [-100, 0, 100])
def test_images_may_be_smaller_than_the_search(method, shape, lowest):
    match = Matcher(64, method, lowest)(*np.random.default_rng(0).random((2, *shape)))
    assert match.disparity.shape == shape
    assert match.costs.shape == (*shape, 64)


@pytest.mark.parametrize("matcher", [sgbm, block_matching])
def test_opencv_matchers_give_pixels_and_nan(matcher):
    left, right = (cv2.normalize(view, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U) for view in shifted_pair(9))
    disparity = matcher(left, right, 16)
    assert np.nanmedian(disparity) == pytest.approx(9, abs=0.1)
    assert np.isnan(disparity[:, :15]).all()
    assert np.isnan(matcher(left, right, 128)).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"disparities": 0}, "disparities"),
        ({"disparities": 16.5}, "disparities"),
        ({"disparities": 5000}, "disparities"),
        ({"method": "bm"}, "method"),
        ({"min_disparity": "0"}, "min_disparity"),
        ({"model": "x.npz"}, "only the mc-cnn"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        Matcher(**settings)


@pytest.mark.parametrize(
    ("left", "cause"),
    [
        (np.zeros((8, 9)), "must agree"),
        (np.zeros((0, 8)), "pixels"),
        (np.zeros(8), "shape"),
        (np.full((8, 8), np.nan), "NaN"),
        ("left.png", "numbers"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), "pixels"),
    ],
)
def test_bad_images_are_named(left, cause):
    with pytest.raises(InputError, match=cause):
        Matcher()(left, np.zeros((8, 8)))
