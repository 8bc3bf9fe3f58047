"""What users stored with the first release still opens."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from bag_support import depth_recording, read_back, write_ros2
from cli_support import succeed

from depth_sr_ros import Upsampler
from depth_sr_ros.simulation.showcase import showcase

RELEASE = "cbbdb2f"


def released(name, folder):
    shown = subprocess.run(
        ["git", "show", f"{RELEASE}:{name}"], cwd=Path(__file__).parent, capture_output=True
    )
    if shown.returncode:
        pytest.skip("this copy lacks the history of the first release")
    (folder / Path(name).name).write_bytes(shown.stdout)
    return folder / Path(name).name


def test_a_full_resolution_x1_model_still_cleans_and_exports(tmp_path):
    path, (_, truth) = released("depth_sr_ros/models/weights/sensor_x1.npz", tmp_path), showcase(1)
    seen = truth * np.random.default_rng(0).normal(1, 0.005, truth.shape)
    assert np.nanmean(abs(Upsampler("auto", path)(seen).depth - truth)) < 0.3 * abs(seen - truth).mean()
    succeed("export", tmp_path / "old.pt", "--model", path)


def test_its_params_file_loads(tmp_path):
    params, source = released("config/params.yaml", tmp_path), write_ros2(tmp_path / "in", depth_recording(1))
    succeed("replay", source, tmp_path / "out", "--params-file", params)
    assert read_back(tmp_path / "out")[0]["/upsampled/image"][0][2].width == 128
