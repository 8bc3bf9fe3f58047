"""When no true match exists, the default threshold keeps under 5 % of the pixels."""

import cv2
import numpy as np
import pytest

from depth_sr_ros import Matcher
from depth_sr_ros.files.images import read_grey
from depth_sr_ros.matching.opencv_matchers import block_matching, sgbm

MATCHERS = ["ad-census", "sgm", "mc-cnn", "sgbm", "bm"]
REAL_PAIRS = {
    "street": ("kitti2012/image_0/000000_10.png", "kitti2012/image_1/000000_10.png"),
    "room": ("MiddEval3/trainingQ/Piano/im0.png", "MiddEval3/trainingQ/Piano/im1.png"),
    "d415": ("realsense_ir/d415_left.png", "realsense_ir/d415_right.png"),
    "d435": ("realsense_ir/d435_left.png", "realsense_ir/d435_right.png"),
}


def kept_shares(fused, method, left, right, levels=64):
    """With and without the images and, if the matcher has one, the volume."""
    if method in ("sgbm", "bm"):
        inputs = [[{"sgbm": sgbm, "bm": block_matching}[method](left, right, levels)]]
    else:
        match = Matcher(levels, method)(left, right)
        inputs = [match[:1], match]
    return [
        fused.kept(fused(*given, **images), disparity=given[0]).mean()
        for given in inputs
        for images in ({}, {"left": left, "right": right})
    ]


def dark(shape, noise, seed):
    return np.random.default_rng(seed).normal(8, noise, shape).clip(0).astype(np.uint8)


FAILURES = {
    "both black": lambda left, right: (0 * left, 0 * right),
    "left black": lambda left, right: (0 * left, right),
    "right white": lambda left, right: (left, right | 255),
    "both noise": lambda left, right: (dark(left.shape, 2, 0), dark(left.shape, 2, 1)),
    "both faint noise": lambda left, right: (dark(left.shape, 0.3, 0), dark(left.shape, 0.3, 1)),
    "right noise": lambda left, right: (left, dark(left.shape, 2, 1)),
    "swapped": lambda left, right: (right, left),
    "unrelated": lambda left, right: (left, cv2.flip(right, -1)),
}


@pytest.mark.parametrize("method", MATCHERS)
def test_a_generated_scene_is_kept_and_its_failures_are_not(fused, scene, method):
    assert min(kept_shares(fused, method, *scene[:2])) > 0.25
    kept = {name: max(kept_shares(fused, method, *fail(*scene[:2]))) for name, fail in FAILURES.items()}
    assert max(kept.values()) < 0.05, kept


@pytest.mark.parametrize("method", [method for method in MATCHERS if method != "mc-cnn"])
@pytest.mark.parametrize("name", REAL_PAIRS)
def test_real_cameras_are_kept_unless_swapped(fused, data, name, method):
    left, right = (read_grey(data / "stereo" / file) for file in REAL_PAIRS[name])
    assert min(kept_shares(fused, method, left, right, 128)) > 0.2
    assert max(kept_shares(fused, method, right, left, 128)) < 0.05
