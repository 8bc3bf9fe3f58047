from dataclasses import replace

import cv2
import numpy as np
import pytest

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.models.store import load_model, save_model, shipped
from depth_sr_ros.simulation.stereo_scenes import generated_scene, generated_texture


@pytest.fixture(scope="session")
def scene():
    """Left and right uint8 images of a generated scene, and its true disparity, below 48."""
    rng = np.random.default_rng(3)
    views = generated_scene(rng, [generated_texture(rng) for _ in range(3)], (150, 301), 40)
    left, right = (
        cv2.convertScaleAbs(view + rng.normal(0, 1, view.shape)) for view in (views.left, views.right)
    )
    return left, right, views.truth


@pytest.fixture(scope="session")
def match(scene):
    return Matcher(48, "ad-census")(*scene[:2])


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """A "fused" file as the first release wrote them: one network, under bare names."""
    model, path = load_model(shipped("fused"), "confidence"), tmp_path_factory.mktemp("old") / "fused.npz"
    weights = {
        name.removeprefix("plain."): x for name, x in model.weights.items() if name.startswith("plain.")
    }
    assert weights["stem.weight"].shape == (16, 64, 1, 1)
    save_model(replace(model, config={"widths": [16, 32, 32, 64]}, weights=weights), path)
    return path


@pytest.fixture(scope="session")
def fused(device):
    return ConfidenceEstimator(device=device)
