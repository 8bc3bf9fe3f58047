"""Ranks, window statistics, forest features and stored forests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from depth_sr_ros.confidence.learned.features import FEATURES
from depth_sr_ros.confidence.learned.forest import Forest
from depth_sr_ros.confidence.learned.ranks import ranks
from depth_sr_ros.confidence.learned.windows import window_statistics
from depth_sr_ros.confidence.measures.evidence import Evidence
from depth_sr_ros.errors import InputError
from depth_sr_ros.matching.inputs import checked_frame
from depth_sr_ros.training.stereo.forests import forest_arrays


@given(seed=st.integers(0, 99), grades=st.sampled_from([1, 2, 5, 10**6]), side=st.sampled_from([30, 250]))
def test_ranks_are_mid_ranks_among_valid_pixels(seed, grades, side):
    rng = np.random.default_rng(seed)
    values = rng.integers(grades, size=(side, side)).astype(np.float32)
    disparity = np.where(rng.random(values.shape) < 0.2, np.nan, 1)
    valid, result = np.isfinite(disparity), ranks(values, disparity)
    assert np.isnan(result[~valid]).all()
    np.testing.assert_allclose(result[valid], (rankdata(values[valid]) - 0.5) / valid.sum(), atol=0.015)


def test_ranks_put_infinities_at_the_ends_and_keep_nan():
    values = np.float32([[-np.inf, 0, np.inf, np.nan]])
    np.testing.assert_allclose(ranks(values, np.ones((1, 4))), [[1 / 6, 1 / 2, 5 / 6, np.nan]], atol=0.01)
    assert np.isnan(ranks(values, np.full((1, 4), np.nan))).all()


@given(seed=st.integers(0, 99), width=st.sampled_from([5, 11]), shape=st.tuples(*[st.integers(1, 13)] * 2))
def test_window_statistics_equal_a_direct_count(seed, width, shape):
    rng = np.random.default_rng(seed)
    levels = np.where(rng.random(shape) < 0.2, np.nan, rng.choice([0, 1, 2, 40, 900], shape))
    result, radius = np.array(window_statistics(levels, width)), width // 2
    for (y, x), centre in np.ndenumerate(levels):
        window = levels[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        window = np.sort(window[np.isfinite(window)])
        expected = 0
        if np.isfinite(centre):
            median, scattering = window[(len(window) - 1) // 2], -np.log(len(set(window)) / len(window))
            expected = np.mean(window == centre), scattering, median, abs(centre - median), window.var()
        np.testing.assert_allclose(result[:, y, x], expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (33, 21)])
def test_features_are_finite_and_ignore_the_images_bit_depth(name, shape):
    rng = np.random.default_rng(0)
    costs, (left, right) = (
        rng.integers(600, size=(*shape, 6), dtype=np.uint16),
        rng.integers(256, size=(2, *shape)),
    )
    disparity = np.where(rng.random(shape) < 0.2, np.nan, costs.argmin(2) - 2)

    def features(gain):
        frame = checked_frame(disparity, costs, left=left * gain, right=right * gain, min_disparity=-2)
        return np.float32(FEATURES[name].maps(Evidence(frame)))

    assert features(1).shape == (FEATURES[name].size, *shape)
    assert np.isfinite(features(1)).all()
    np.testing.assert_allclose(features(256), features(1), rtol=1e-5)


@pytest.fixture(scope="module")
def grown():
    ensemble = pytest.importorskip("sklearn.ensemble")
    rng = np.random.default_rng(0)
    # Neighbouring float32 values put thresholds between them, which only float64 can hold.
    features = (1 + rng.integers(40, size=(70_003, 3)) * 2.0**-23).astype(np.float32) * 1024
    labels = (features.sum(1) + rng.normal(0, 1e-3, len(features)) > np.median(features.sum(1)))[:2000]
    forest = ensemble.RandomForestRegressor(5, max_features=1, random_state=0).fit(features[:2000], labels)
    return forest, features, forest_arrays([member.tree_ for member in forest.estimators_])


def test_a_stored_forest_answers_as_scikit_learn_does(grown):
    forest, features, arrays = grown
    expected = forest.predict(features)
    assert np.ptp(expected) == 1
    np.testing.assert_allclose(Forest(arrays, 3)(list(features.T)), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("child", np.zeros_like),
        ("child", lambda child: child + 10**6),
        ("feature", lambda feature: feature + 3),
        ("roots", lambda roots: -roots),
        ("roots", lambda roots: roots[:0]),
        ("value", lambda value: value[:-1]),
    ],
)
def test_a_damaged_forest_is_refused(grown, key, damage):
    arrays = grown[2]
    with pytest.raises(InputError, match="forest is damaged"):
        Forest(arrays | {key: damage(arrays[key])}, 3)
