"""Accuracy on generated scenes, which needs no data: obstacles are not read as free space, nor lost."""

from functools import cache

import numpy as np
import pytest

from depth_sr_ros import Matcher
from depth_sr_ros.evaluation.confidence import Trial, score_pairs
from depth_sr_ros.simulation.stereo_cameras import photographed
from depth_sr_ros.simulation.stereo_hazards import hazard_scene
from depth_sr_ros.simulation.stereo_scenes import generated_texture
from depth_sr_ros.training.stereo.pairs import PairSource

LEVELS = 112


@cache
def matched_hazards(kind):
    rng = np.random.default_rng(11)
    textures, scenes = [generated_texture(rng) for _ in range(4)], []
    while len(scenes) < 10:
        views, obstacle = hazard_scene(rng, textures, (128, 320), [kind])
        obstacle[:, :LEVELS] = False  # the right camera may not see it there
        if obstacle.sum() > 100:
            left, right = photographed(rng, views, infrared=False, even_light=True)
            scenes.append((left, right, Matcher(LEVELS)(left, right), views.truth, obstacle))
    return scenes


def shares(fused, kind):
    """Of the obstacles' pixels: too far and right as matched, then too far and right as kept."""
    rows = []
    for left, right, match, truth, obstacle in matched_hazards(kind):
        kept = fused.kept(fused(*match, left=left, right=right), disparity=match.disparity)[obstacle]
        error = (match.disparity - truth)[obstacle]
        rows.append(
            [(found & among).mean() for among in (True, kept) for found in (error < -3, abs(error) <= 3)]
        )
    return np.mean(rows, 0)


@pytest.mark.parametrize(
    ("kind", "most"), [("pattern", 0.02), ("fence", 0.13), ("bar", 0.04), ("wire", 0.09)]
)
def test_an_obstacle_that_the_matcher_reads_too_far_is_not_kept(fused, kind, most):
    too_far, right, kept_too_far, kept_right = shares(fused, kind)
    assert kept_too_far < most < too_far / 2
    assert kept_right > right / 4


def test_the_poles_that_the_matcher_finds_are_kept(fused):
    _, right, _, kept_right = shares(fused, "pole")
    assert kept_right > 0.85 * right > 0.6


def test_wallpaper_is_removed_although_every_match_is_perfect(fused):
    rng = np.random.default_rng(0)
    wall = np.tile(rng.normal(128, 40, (96, 17)), 20)
    left, right = (wall[:, start : start + 280] + rng.normal(0, 1, (96, 280)) for start in (0, 40))
    match = Matcher(64)(left, right)
    too_far = match.disparity < 37
    assert too_far.mean() > 0.8
    assert (
        too_far & fused.kept(fused(*match, left=left, right=right), disparity=match.disparity)
    ).mean() < 0.02


@pytest.mark.parametrize(("matcher", "with_images"), [("sgm", True), ("sgm", False), ("opencv-sgbm", True)])
def test_ordinary_scenes_are_ranked_calibrated_and_mostly_kept(device, matcher, with_images):
    source, rng = PairSource(seed=11), np.random.default_rng(11)
    trial = Trial(matcher, tolerance=3, device=device, with_images=with_images)
    scores = score_pairs([source.draw(rng) for _ in range(8)], ["fused"], trial)
    by_chance = np.mean(scores.error_rates) - scores.optimal
    right, wrong, _ = scores.filterings["fused"].kept_shares
    assert scores.rankings["fused"].auc - scores.optimal < (0.2 if with_images else 0.28) * by_chance
    assert scores.filterings["fused"].calibration_error < 0.08
    assert right > 0.7 and wrong < (0.3 if with_images else 0.4)
