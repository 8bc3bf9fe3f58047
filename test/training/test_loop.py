import os
import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from torch import nn

from depth_sr_ros import InputError, Upsampler
from depth_sr_ros.cli.main import main
from depth_sr_ros.models.store import Model, load_model
from depth_sr_ros.simulation.showcase import showcase
from depth_sr_ros.training import loop
from depth_sr_ros.training.run import Run


def doubling_recipe(interrupt_at=None):
    torch.manual_seed(0)
    network, calls = nn.Conv2d(2, 2, 1), []

    def loss(rng, device):
        calls.append(1)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        x = torch.tensor(rng.standard_normal((4, 2, 3, 3)), dtype=torch.float32, device=device)
        return (network(x) - 2 * x).square().mean()

    return loop.Recipe(network, Model("toy", "toy", {}, {}), loss, lambda _: {"calls": len(calls)})


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, device):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    whole = loop.fit(doubling_recipe(), Run(tmp_path / "whole.npz", 30, device=device))
    run = Run(tmp_path / "resumed.npz", 30, device=device)
    with pytest.raises(KeyboardInterrupt):
        loop.fit(doubling_recipe(interrupt_at=21), run)
    assert not run.output.exists()
    with pytest.raises(InputError, match="another run"):
        loop.fit(doubling_recipe(), Run(run.output, 30, seed=1, device=device))
    resumed = loop.fit(doubling_recipe(), run)
    assert resumed.provenance["validation"] == {"calls": 10}
    np.testing.assert_equal(resumed.weights, whole.weights)
    assert not run.checkpoint.exists()


def train(output, *options):
    assert main(["train", "depth", "--output", str(output), *map(str, options)]) == 0
    return load_model(output, "depth")


def test_generated_scenes_alone_teach_a_model(tmp_path):
    figures = train(tmp_path / "m.npz", "--scale", 2, "--steps", 120).provenance["validation"]
    assert figures["error_percent"] < 0.95 * figures["nearest_error_percent"]


@pytest.mark.parametrize("model", ["sensor", "clean", "paper"])
def test_the_seed_decides_the_model(tmp_path, model):
    first, again, other = (
        train(
            tmp_path / f"{index}.npz",
            "--model",
            model,
            "--scale",
            2,
            "--steps",
            2,
            "--seed",
            seed,
            "--device",
            "cpu",
        )
        for index, seed in enumerate((1, 1, 2))
    )
    np.testing.assert_equal(first.weights, again.weights)
    assert any(not np.array_equal(first.weights[name], other.weights[name]) for name in first.weights)


def test_fine_tuning_starts_from_the_shipped_model_and_loads_by_path(tmp_path):
    seen, truth = showcase(2)
    truth[50:90, 100:150] = 0
    (tmp_path / "my frames").mkdir()
    cv2.imwrite(str(tmp_path / "my frames/0.png"), np.uint16(1000 * truth))
    model = train(tmp_path / "m.npz", "--data", tmp_path / "my frames", "--steps", 5)
    assert model.provenance["data"] == ["generated scenes", "my frames"]
    assert str(tmp_path) not in str(model.provenance)
    tuned, original = (Upsampler(4, name, "cpu")(seen).depth for name in (tmp_path / "m.npz", "sensor"))
    assert 0 < np.nanmean(abs(tuned - original)) < 0.002


def test_two_torchrun_processes_share_one_run(tmp_path):
    options = ["--scale", "1", "--steps", "4", "--device", "cpu"]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    command = ["depth_sr_ros", "train", "depth", "--output", tmp_path / "two.npz", *options]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run(
        [sys.executable, "-m", *launcher, "-m", *command], check=True, env=environment, timeout=200
    )
    two, one = load_model(tmp_path / "two.npz", "depth"), train(tmp_path / "one.npz", *options)
    # Same seed and start: only the second process's batches can set them apart.
    assert 1e-5 < max(abs(two.weights[name] - one.weights[name]).max() for name in one.weights) < 0.01
