import importlib.util
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

DATA = Path(os.environ.get("DEPTH_SR_DATA", Path(__file__).parents[2] / "shared/data"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    return request.param


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("no public data: set DEPTH_SR_DATA")
    return DATA


@pytest.fixture(scope="session")
def protocols(data):
    """The reference scoring code that lies beside the public data."""
    path = data.parent / "protocols.py"
    if not path.is_file():
        pytest.skip("no protocols.py beside the data folder")
    spec = importlib.util.spec_from_file_location("protocols", path)
    module = sys.modules["protocols"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
