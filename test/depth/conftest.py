from functools import cache

import pytest

from depth_sr_ros import Upsampler


@pytest.fixture(scope="session")
def upsampler(device):
    return cache(lambda scale, model="sensor": Upsampler(scale, model, device))


@pytest.fixture(scope="session", params=[4, 2, 1], ids="x{}".format)
def sensor(request, upsampler):
    return upsampler(request.param)
