import cv2
import numpy as np
import pytest

from depth_sr_ros import ConfidenceEstimator, Matcher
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
def fused(device):
    return ConfidenceEstimator(device=device)
