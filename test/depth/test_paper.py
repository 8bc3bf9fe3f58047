import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from depth_sr_ros.depth.catalogue import depth_network, find_models
from depth_sr_ros.depth.paper.edges import (
    canny,
    dilated,
    grey_levels,
    holes_filled,
    reconnected,
    true_edges,
    without_ringing,
)
from depth_sr_ros.depth.paper.exact_solver import solve_exactly
from depth_sr_ros.depth.paper.method import SMOOTHNESS, bicubic_step, smoothed
from depth_sr_ros.evaluation.depth_protocols import scan_scores
from depth_sr_ros.files.depth_sets import read_depth_set
from depth_sr_ros.scoring.depth_baselines import bicubic
from depth_sr_ros.simulation.showcase import showcase


def as_published(network, patches):
    """The whole 21x21 patch through dilated and plain convolutions, then the centre crop."""

    def through(branch, x, dilation):
        for layer in branch:
            x = (
                F.conv2d(x, layer.weight, layer.bias, dilation=dilation)
                if isinstance(layer, nn.Conv2d)
                else layer(x)
            )
        return x

    edges, depth = (
        through(network.edge_branch, patches[:, :1], 2),
        through(network.depth_branch, patches[:, 1:], 1),
    )
    assert (edges.shape[1:], depth.shape[1:]) == ((128, 1, 1), (128, 11, 11))
    return network.classifier(torch.cat([edges, depth[..., 5:6, 5:6]], 1)).flatten(1)


@pytest.mark.parametrize("shape", [(12, 14), (9, 7)])
@torch.no_grad()
def test_dense_inference_equals_patch_by_patch(shape):
    network, rng = depth_network(find_models("paper", 4)[4]), np.random.default_rng(0)
    maps = np.array([rng.random(shape) < 0.2, rng.normal(0, 0.3, shape), rng.random(shape) < 0.7], np.float32)
    maps = torch.tensor(maps)
    patches = F.unfold(maps[None, :2], 21, padding=10)[0].T.reshape(-1, 2, 21, 21)
    logits = as_published(network, patches)
    torch.testing.assert_close(network.patch_logits(patches), logits, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        network(maps), logits.softmax(1)[:, 1].view(shape) * maps[2], atol=1e-5, rtol=1e-3
    )


def test_the_band_is_a_square_of_the_scale():
    dot = np.zeros((9, 9), bool)
    dot[4, 4] = True
    assert [dilated(dot, scale).sum() for scale in (2, 4)] == [4, 16]
    assert np.argwhere(dilated(dot, 2)).tolist() == [[3, 3], [3, 4], [4, 3], [4, 4]]


def test_equation_2_bridges_a_gap_with_canny_pixels():
    line = np.zeros((5, 16), bool)
    line[2] = True
    broken = line.copy()
    broken[2, 4:12] = False
    assert np.flatnonzero(~reconnected(broken, line, 2)[2]).tolist() == [4, 11]
    assert np.array_equal(reconnected(line, line, 2), line)


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("side", [-1, 1])
def test_equation_2_does_not_double_an_unbroken_edge(scale, axis, side):
    line = np.indices((12, 12))[axis] == 5
    assert np.array_equal(reconnected(line, np.roll(line, side, axis), scale), line)


def test_ringing_is_dropped_but_a_small_step_is_kept():
    steps = np.tile(np.repeat(np.float32([1.4, 2, 2.06]), 8), (8, 1))
    enlarged = bicubic_step(steps, steps > 0, 4)
    found = canny(grey_levels(enlarged), 4)
    kept = np.flatnonzero(without_ringing(found, enlarged, 4)[4])
    assert found[4].sum() > 2
    assert kept == pytest.approx([31.5, 63.5], abs=0.5)


def test_equation_3_fills_a_hole_but_does_not_thicken_a_line():
    ring = np.ones((3, 3), bool)
    ring[1, 1] = ring[0, 1] = False
    assert holes_filled(ring)[1, 1]
    assert np.array_equal(holes_filled(np.eye(6, dtype=bool)), np.eye(6, dtype=bool))


def test_true_edges_stop_the_solve_from_crossing_any_outline():
    y, x = np.mgrid[:30, :30]
    disc = np.where(np.hypot(x - 14, y - 15) < 9, 1, 2).astype(np.float32)
    np.testing.assert_allclose(smoothed(disc, true_edges(disc), disc > 0), disc, atol=1e-6)


def test_the_intermediate_maps_come_with_the_result(upsampler):
    stages = upsampler(2, "paper")(showcase()[0][40:90, 40:100]).stages
    assert list(stages) == ["low_quality", "cnn", "refined"]
    assert all(0 < stage.mean() < 0.5 for stage in stages.values())
    assert (stages["refined"] >= stages["cnn"]).all()


@pytest.fixture(scope="module")
def scan(data):
    return read_depth_set(data / "depth/paper").scans["scan042_cave_statue"]


@pytest.mark.parametrize(
    ("model", "shrunk", "share"), [("paper", False, 0.95), ("paper", True, 0.74), ("clean", True, 0.4)]
)
def test_gain_over_bicubic_on_the_scan(upsampler, scan, model, shrunk, share):
    ours = scan_scores(lambda metres, _: upsampler(4, model)(metres, edges=False).depth, scan, 4, shrunk)
    assert ours[0] < share * scan_scores(bicubic, scan, 4, shrunk)[0]


@pytest.mark.parametrize(("shrunk", "documented"), [(False, 2.415), (True, 1.788)])
def test_the_true_outline_does_not_reach_the_published_figure_on_the_scan(scan, shrunk, documented):
    right, down = (SMOOTHNESS * (np.abs(np.diff(grey_levels(scan), axis=axis)) <= 20) for axis in (1, 0))

    def oracle(metres, scale):
        return solve_exactly(bicubic_step(metres, metres > 0, scale), right, down)

    assert scan_scores(oracle, scan, 4, shrunk)[0] == pytest.approx(documented, abs=0.002)
