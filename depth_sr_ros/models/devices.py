"""Choosing where networks run."""

from __future__ import annotations

import re
from pathlib import Path

import torch

from depth_sr_ros.errors import InputError

_NVIDIA_DRIVER_FILES = ("/proc/driver/nvidia/version", "/dev/nvidia0", "/etc/nv_tegra_release")


def choose_device(name: str) -> torch.device:
    """The device for "auto" (CUDA when torch can use it), "cpu", "cuda" or "cuda:N"."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        found = torch.cuda.device_count()
        raise InputError(f"device is {name}, but torch {torch.__version__} finds {found} CUDA devices")
    return device


def unusable_gpu_warning() -> str | None:
    """What to tell the user when the machine has an NVIDIA GPU that torch cannot use."""
    if torch.cuda.is_available() or not any(Path(file).exists() for file in _NVIDIA_DRIVER_FILES):
        return None
    cause = "does not match the driver" if torch.version.cuda else "was built without CUDA"
    return f"this machine has an NVIDIA GPU, but torch {torch.__version__} {cause}; running on the CPU"
