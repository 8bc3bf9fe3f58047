import importlib.util
import os
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings

DATA = Path(os.environ.get("DEPTH_SR_DATA", Path(__file__).parents[2] / "shared/data"))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
)
settings.load_profile("seeded")


DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def pytest_collection_modifyitems(items):
    """Tests marked `cuda` exist only where there is a GPU, so that a skip always means something is amiss."""
    if "cuda" not in DEVICES:
        items[:] = [item for item in items if not item.get_closest_marker("cuda")]


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: collected only where torch finds a GPU")


@pytest.fixture(scope="session", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("no public data: set DEPTH_SR_DATA")
    return DATA


def _beside(data, name):
    """Reference code that lies beside the public data."""
    path = data.parent / f"{name}.py"
    if not path.is_file():
        pytest.skip(f"no {name}.py beside the data folder")
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def protocols(data):
    return _beside(data, "protocols")


@pytest.fixture(scope="session")
def recordings(data):
    return _beside(data, "recordings")
