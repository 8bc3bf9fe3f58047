"""The 18 measures against a volume worked out by hand, and against their formulas written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros.confidence.measures import evidence as evidence_module
from depth_sr_ros.confidence.measures.curves import Curves
from depth_sr_ros.confidence.measures.evidence import Evidence
from depth_sr_ros.confidence.measures.formulas import MEASURES
from depth_sr_ros.confidence.measures.names import HAND_CRAFTED
from depth_sr_ros.matching.census import census_costs, census_transform
from depth_sr_ros.matching.inputs import checked_frame

# One row, in tenths. The winners are levels 0 0 1 3 0 4, which land on right columns 0 1 1 0 4 1.
CURVES = np.array(
    [[
        [5, 5, 5, 5, 5],  # flat
        [1, 3, 5, 7, 10],  # rising: no second local minimum
        [6, 2, 8, 4, 9],  # two local minima
        [7, 3, 9, 0, 1],  # a perfect match
        [2, 2, 6, 3, 7],  # a tie, so the winner is no strict minimum
        [9, 8, 7, 6, 1],  # the winner at the far end
    ]],
    np.uint16,
)  # fmt: skip
GAPS = (CURVES[0] - CURVES[0].min(1, keepdims=True)) / 10
SOFTMAX = np.exp(-GAPS) / np.exp(-GAPS).sum(1, keepdims=True)
BY_HAND = {
    "msm": [-0.5, -0.1, -0.2, 0, -0.2, -0.1],
    "cur": [0, 0.4, 1.0, 1.0, 0, 1.0],
    "lc": [0, 0.2, 0.6, 0.9, 0, 0.5],
    "pkr": [1, 11 / 2, 5 / 3, 4, 4 / 3, 5],
    "pkrn": [1, 2, 5 / 3, 2, 1, 7 / 2],
    "mmn": [0, 0.2, 0.2, 0.1, 0, 0.5],
    "wmn": [0, 9 / 26, 2 / 29, 3 / 20, 1 / 20, 8 / 31],
    "wmnn": [0, 2 / 26, 2 / 29, 1 / 20, 0, 5 / 31],
    "mlm": 1 / np.exp(-GAPS / 0.18).sum(1),
    "aml": 1 / np.exp(-(GAPS**2) / 0.02).sum(1),
    "nem": (SOFTMAX * np.log(SOFTMAX)).sum(1),
    "noi": [0, -1, -2, -2, -1, -1],
    "per": 1 - np.exp(-(GAPS**2) / 0.04).sum(1),
    # The right view's winners are levels 3 0 1 1 0 0, at costs 0 1 3 2 2 9.
    "lrc": [-3, 0, -1, 0, 0, -4],
    "lrd": [1 / 6, 3, 3 / 2, 2, 1, 6],
    "uc": [0, 1, 0, 1, 1, 0],
}
# The documented increasing maps into [0, 1], for a measure's value v over n levels.
INTO_UNIT = {
    "msm": lambda v, n: 1 + v,
    "cur": lambda v, n: v / 2,
    "pkr": lambda v, n: (v - 1) / 10,
    "pkrn": lambda v, n: (v - 1) / 10,
    "wmn": lambda v, n: n * v / (1 + n * v),
    "wmnn": lambda v, n: n * v / (1 + n * v),
    "nem": lambda v, n: 8 * (v + np.log(n)),
    "noi": lambda v, n: 1 / (1 - v),
    "per": lambda v, n: -np.log(-v / (n - 1)) / 25,
    "lrc": lambda v, n: 1 / (1 - v),
    "lrd": lambda v, n: v / 11,
    "dsm": lambda v, n: np.log1p(v) / np.log(1002),
    "samm": lambda v, n: (1 + v) / 2,
}


def into_unit(name, values, levels):
    return INTO_UNIT.get(name, lambda v, n: v)(np.asarray(values, float), levels)


def evidence_of(costs, lowest=0, images=None):
    left, right = np.zeros((2, *costs.shape[:2])) if images is None else images
    return Evidence(
        checked_frame(np.zeros(costs.shape[:2]), costs, left=left, right=right, min_disparity=lowest)
    )


def textbook(costs, lowest, images):
    """Every measure, pixel by pixel, from costs in [0, 1]."""
    height, width, levels = costs.shape
    reach = max((levels - 1) // 2, 1)
    bits = [census_transform(image.astype(np.float32)) for image in images]
    own = [census_costs(view, view, 2 * reach + 1, -reach) / 600 for view in bits]
    distinct = [np.delete(volume, reach, 2).min(2) for volume in own]
    values = {name: np.zeros((height, width)) for name in HAND_CRAFTED}
    for y, x in np.ndindex(height, width):
        c = costs[y, x]
        d1, c1 = int(c.argmin()), c.min()
        c2, gaps = np.delete(c, d1).min(), c - c1
        around = [[c[k] for k in (d - 1, d + 1) if 0 <= k < levels] for d in range(levels)]
        dips = [d for d in range(levels) if c[d] < min(around[d])]
        c2m = min((c[d] for d in dips if d != d1), default=c.max())
        p = np.exp(-c) / np.exp(-c).sum()
        shifts = np.array([k for k in range(-reach, reach + 1) if 0 <= d1 + k < levels])
        a, b = c[d1 + shifts], own[0][y, x, reach + shifts]
        pixel = {
            "msm": -c1,
            "cur": 2 * np.mean(around[d1]) - 2 * c1,
            "lc": max(around[d1]) - c1,
            "pkr": (c2m + 0.1) / (c1 + 0.1),
            "pkrn": (c2 + 0.1) / (c1 + 0.1),
            "mmn": c2 - c1,
            "wmn": (c2m - c1) / (c.sum() or 1),
            "wmnn": (c2 - c1) / (c.sum() or 1),
            "mlm": 1 / np.exp(-gaps / 0.18).sum(),
            "aml": 1 / np.exp(-(gaps**2) / 0.02).sum(),
            "nem": (p * np.log(p)).sum(),
            "noi": -len(dips),
            "per": -np.exp(-(np.delete(gaps, d1) ** 2) / 0.04).sum(),
            "lrc": 1 - levels,
            "samm": np.corrcoef(a, b)[0, 1] if np.ptp(a) and np.ptp(b) else 0,
        }
        if 0 <= (target := x - d1 - lowest) < width:
            seen = [(d, target + d + lowest) for d in range(levels) if 0 <= target + d + lowest < width]
            right_cost, right_level = min((costs[y, column, d], d) for d, column in seen)
            claims = [(costs[y, column, d], column) for d, column in seen if costs[y, column].argmin() == d]
            pixel |= {
                "lrc": -abs(d1 - right_level),
                "lrd": (c2 - c1 + 0.1) / (abs(c1 - right_cost) + 0.1),
                "uc": min(claims)[1] == x,
                "dsm": (distinct[0][y, x] * distinct[1][y, target] + 0.001) / (c1**2 + 0.001),
            }
        for name, value in pixel.items():
            values[name][y, x] = value
    return values


def test_there_are_the_18_named_measures():
    assert tuple(MEASURES) == HAND_CRAFTED and len(MEASURES) == 18


@pytest.mark.parametrize("name", BY_HAND)
def test_hand_worked_volume(name):
    result = MEASURES[name](evidence_of(CURVES))
    assert result.dtype == np.float32
    np.testing.assert_allclose(result[0], into_unit(name, BY_HAND[name], 5), atol=1e-5)


def test_dsm_and_samm_on_blank_images():
    # A blank image matches itself perfectly, except where the window leaves it.
    evidence = evidence_of(np.tile(CURVES, (1, 3, 1)))
    best = np.array([0.5, 0.1, 0.2, 0, 0.2, 0.1])
    expected = into_unit("dsm", 0.001 / (best**2 + 0.001), 5)
    np.testing.assert_allclose(MEASURES["dsm"](evidence)[0, 6:12], expected, atol=1e-6)
    np.testing.assert_array_equal(MEASURES["samm"](evidence)[0, 6:12], 0.5)


def test_samm_is_1_where_the_right_image_is_the_left_one_moved():
    scene = np.random.default_rng(0).random((12, 70), np.float32)
    left, right = scene[:, :-5], scene[:, 5:]
    costs = census_costs(census_transform(left), census_transform(right), 16)
    samm = MEASURES["samm"](evidence_of(costs, images=(left, right)))
    np.testing.assert_allclose(samm[:, 24:-16], 1, atol=1e-5)


@given(
    seed=st.integers(0, 1000),
    levels=st.sampled_from([2, 3, 7, 16, 70]),
    grades=st.sampled_from([2, 5, 600]),
    lowest=st.integers(-5, 5),
    width=st.integers(1, 20),
)
def test_random_volumes_follow_the_formulas(seed, levels, grades, lowest, width):
    rng = np.random.default_rng(seed)
    costs = rng.integers(grades + 1, size=(2, width, levels), dtype=np.uint16)
    costs[0, 0, :2] = 0, grades
    images = rng.integers(256, size=(2, 2, width))
    evidence = evidence_of(costs, lowest, images)
    for name, values in textbook(costs / grades, lowest, images).items():
        np.testing.assert_allclose(
            MEASURES[name](evidence), into_unit(name, values, levels), atol=3e-5, err_msg=name
        )


def test_scale_and_offset_do_not_matter_and_unknown_costs_are_the_worst():
    rescaled = CURVES * np.float32(250) - 1000
    for unknown in (np.nan, np.inf, -np.inf):
        costs = np.concatenate([rescaled, np.where(CURVES == 9, unknown, rescaled)]).astype(np.float32)
        evidence = evidence_of(costs)
        expected = evidence_of(np.concatenate([CURVES, np.where(CURVES == 9, 10, CURVES)]))
        for name, measure in MEASURES.items():
            np.testing.assert_allclose(measure(evidence), measure(expected), atol=1e-5, err_msg=name)


@pytest.mark.parametrize("cost", [0, 7, np.nan])
def test_a_volume_without_information_gives_finite_values(cost):
    evidence = evidence_of(np.full((3, 9, 4), cost, np.float32))
    for name, measure in MEASURES.items():
        assert np.isfinite(measure(evidence)).all(), name


def test_self_matching_in_bands_leaves_no_seams(monkeypatch):
    rng = np.random.default_rng(0)
    inputs = rng.integers(600, size=(21, 30, 8), dtype=np.uint16), 0, rng.random((2, 21, 30))
    whole = [MEASURES[name](evidence_of(*inputs)) for name in ("dsm", "samm")]
    monkeypatch.setattr(evidence_module, "_BAND_CELLS", 1)
    np.testing.assert_array_equal([MEASURES[name](evidence_of(*inputs)) for name in ("dsm", "samm")], whole)


def test_measures_share_their_pass(monkeypatch):
    passes, scan = [], Curves._scan
    monkeypatch.setattr(Curves, "_scan", lambda *arguments: passes.append(1) or scan(*arguments))
    evidence = evidence_of(CURVES)
    for name in ("msm", "cur", "lc", "pkr", "pkrn", "mmn", "wmn", "wmnn", "noi", "uc"):
        MEASURES[name](evidence)
    assert len(passes) == 1
