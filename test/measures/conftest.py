import cv2
import numpy as np
import pytest

from depth_sr_ros.matching.matcher import Matcher
from depth_sr_ros.training.stereo.pairs import PairSource


@pytest.fixture(scope="session")
def source():
    return PairSource(seed=77)


@pytest.fixture(scope="session")
def pair(source):
    """A generated pair that no shipped model has seen."""
    return source.draw(np.random.default_rng([7, 7, 7]))


@pytest.fixture(scope="session")
def match(pair):
    return Matcher(pair.disparities, "ad-census")(pair.left, pair.right)


@pytest.fixture(scope="session")
def write_kitti(source):
    """Writes small generated pairs to a folder in KITTI's layout."""

    def write(folder, count, shape=(96, 160)):
        for index in range(count):
            pair = source.draw(np.random.default_rng([*folder.name.encode(), index]))
            images = {"image_0": pair.left, "image_1": pair.right, "disp_noc": np.uint16(256 * pair.truth)}
            for name, image in images.items():
                (folder / name).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(folder / name / f"{index:06}_10.png"), image[: shape[0], -shape[1] :])
        return folder

    return write
