import io
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from cli_support import refusal

from depth_sr_ros import InputError, Upsampler
from depth_sr_ros.cli.main import main
from depth_sr_ros.models import devices, store
from depth_sr_ros.models.networks import build_network, weights_of
from depth_sr_ros.models.runtime import jit_deprecation_silenced
from depth_sr_ros.models.store import SHIPPED, Model, load_model, model_bytes, save_model, shipped
from depth_sr_ros.simulation.showcase import showcase


@pytest.fixture(scope="module")
def model():
    return load_model(shipped("sensor_x2"), "depth")


def test_a_model_survives_the_round_trip_and_is_not_overwritten(model, tmp_path):
    path = tmp_path / "mon modèle.npz"
    save_model(model, path)
    with pytest.raises(InputError, match="already exists"):
        save_model(replace(model, weights={}), path)
    loaded = load_model(path, "depth")
    assert replace(loaded, weights={}) == replace(model, weights={})
    np.testing.assert_equal(loaded.weights, model.weights)
    assert list(tmp_path.iterdir()) == [path]
    assert Upsampler("auto", path, "cpu").scale_for(10, 10) == 2


def with_pickled_array():
    buffer = io.BytesIO()
    np.savez(buffer, **{"description.json": np.array([{}], object)})
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda m: b"", "damaged"),
        (lambda m: model_bytes(m)[:5000], "damaged"),
        (lambda m: model_bytes(m)[:5000] + bytes(64) + model_bytes(m)[5064:], "damaged"),
        (lambda m: pickle.dumps({"weights": 1}), "not a depth_sr_ros model"),
        (lambda m: with_pickled_array(), "not a depth_sr_ros model"),
        (lambda m: model_bytes(replace(m, task="confidence")), "is a confidence model"),
        (lambda m: model_bytes(replace(m, architecture="future")), "architecture"),
        (lambda m: model_bytes(replace(m, weights={})), "do not fit"),
        (lambda m: model_bytes(replace(m, weights={"w": np.array([np.nan])})), "not finite"),
        (lambda m: model_bytes(replace(m, config={**m.config, "scale": 4})), "is a x4 model"),
        (lambda m: model_bytes(replace(m, config=[2])), "config must be a JSON object"),
        (lambda m: model_bytes(replace(m, provenance=None)), "provenance must be a JSON object"),
        (lambda m: model_bytes(replace(m, architecture=["sensor"])), "architecture must be text"),
        (lambda m: model_bytes(replace(m, weights={"w": np.array("text")})), "not an array of numbers"),
        (lambda m: model_bytes(replace(m, weights={"w": np.array([1e300])})), "not finite"),
    ],
)
def test_a_bad_model_file_names_its_fault(model, tmp_path, content, cause):
    (tmp_path / "model.npz").write_bytes(content(model))
    with pytest.raises(InputError, match=cause):
        Upsampler(2, tmp_path / "model.npz", "cpu")


class Toy(torch.nn.Module):
    def __init__(self, widths: list[int], hops: int = 3, gain: float = 1.0, shift: float = -1.0):
        super().__init__()
        self.layers = torch.nn.Sequential(*(torch.nn.Linear(width, 2) for width in widths))


def toy(**config):
    return build_network(
        Model("depth", "toy", {"widths": [300]} | config, weights_of(Toy([300]))), {"toy": Toy}
    )


def test_a_config_may_hold_any_width_that_the_weights_bear_out():
    assert toy(hops=0, gain=2, shift=-5.5).layers[0].in_features == 300


@pytest.mark.parametrize(
    "config",
    [
        *({"hops": value} for value in (10**9, -1, 3.0, "3", None, True, [3], {})),
        *({"gain": value} for value in (float("nan"), float("inf"), -0.25, "1")),
        *({"widths": value} for value in (300, [8000], [], [[300]], [300] * 10**4, "300")),
        {"unknown": 1},
    ],
    ids=lambda config: str(config)[:30],
)
def test_a_config_that_does_not_suit_its_architecture_is_refused(config):
    with pytest.raises(InputError, match="do not fit"):
        toy(**config)


def test_an_export_never_takes_another_formats_name_or_its_models_place(model, tmp_path, capfd):
    assert "only TorchScript" in refusal(capfd, "export", tmp_path / "mine.ONNX")
    save_model(model, tmp_path / "mine.pt")
    words = "export", tmp_path / "mine.pt", "--model", tmp_path / "mine.pt", "--overwrite"
    assert "also an input" in refusal(capfd, *words)
    assert list(tmp_path.iterdir()) == [tmp_path / "mine.pt"]


def test_a_newer_format_is_refused_by_its_version(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "FORMAT_VERSION", 99)
        save_model(model, tmp_path / "model.npz")
    with pytest.raises(InputError, match="format version 99"):
        load_model(tmp_path / "model.npz", "depth")


def test_shipped_weights_are_small_and_say_how_they_were_made():
    files = list(SHIPPED.glob("*.npz"))
    assert 0 < sum(file.stat().st_size for file in files) < 20e6
    for file in files:
        with np.load(file) as archive:
            description = str(archive["description.json"])
        assert (
            '"command": "depth-sr train' in description
            and '"seed"' in description
            and '"data"' in description
        )


PLAIN_TORCH = """
import sys, numpy, torch
sys.modules["depth_sr_ros"] = None
model = torch.jit.load(sys.argv[1])
assert model(torch.ones(3, 5, dtype=torch.float64)).shape == (12, 20)
for _ in range(3):
    out = model(torch.from_numpy(numpy.load(sys.argv[2])))
numpy.save(sys.argv[2], out.numpy())
"""


def test_an_export_runs_without_the_package_and_loads_back(tmp_path):
    path, frame_file, frame = tmp_path / "export é.pt", tmp_path / "frame.npy", showcase()[0][:61, :83]
    frame[5:9, 7] = np.nan
    np.save(frame_file, frame)
    assert main(["export", str(path)]) == 0
    assert main(["export", str(path)]) == 1
    subprocess.run([sys.executable, "-c", PLAIN_TORCH, path, frame_file], check=True, cwd=tmp_path)
    expected = Upsampler(4, device="cpu")(frame).depth
    assert (
        np.isclose(np.load(frame_file), expected, rtol=0.003, equal_nan=True).mean() > 0.94
    )  # but for the guards
    np.testing.assert_array_equal(Upsampler("auto", path, "cpu")(frame).depth, expected)


@pytest.mark.parametrize("scale", [1, 2])
def test_the_pyramid_exports_at_both_scales_without_the_guards(tmp_path, scale):
    path, frame = (
        tmp_path / "pyramid.pt",
        showcase(1)[1][:61, :83] * np.random.default_rng(0).normal(1, 0.003, (61, 83)),
    )
    frame[5, 7:10] = np.nan, np.inf, 0
    assert main(["export", str(path), "--model", str(shipped("sensor_x1")), "--scale", str(scale)]) == 0
    with jit_deprecation_silenced():
        exported = torch.jit.load(path)(torch.tensor(frame)).numpy()
    assert np.isclose(exported, Upsampler(scale, path, "cpu")(frame).depth, rtol=0.003).mean() > 0.9
    np.testing.assert_array_equal(
        exported[5 * scale, 7 * scale : 10 * scale : scale], [np.nan, np.inf, np.nan]
    )


def test_a_gpu_that_torch_cannot_use_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(devices, "_NVIDIA_DRIVER_FILES", (tmp_path / "nvidia0",))
    assert devices.unusable_gpu_warning() is None
    (tmp_path / "nvidia0").touch()
    assert "NVIDIA GPU" in devices.unusable_gpu_warning()
