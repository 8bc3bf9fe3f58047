"""Choosing where networks run."""

from __future__ import annotations

import logging
import re
from functools import cache
from pathlib import Path

import torch

from depth_sr_ros.errors import InputError

_NVIDIA_DRIVER_FILES = ("/proc/driver/nvidia/version", "/dev/nvidia0", "/etc/nv_tegra_release")


def choose_device(name: str) -> torch.device:
    """The device for "auto" (CUDA when torch can compute on it), "cpu", "cuda" or "cuda:N"."""
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        if fault := _fault_of(torch.device("cuda")):
            warn_once(f"{fault}; running on the CPU")
        return torch.device("cpu" if fault else "cuda")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        found = torch.cuda.device_count()
        raise InputError(f"device is {name}, but torch {torch.__version__} finds {found} CUDA devices")
    if device.type == "cuda" and (fault := _fault_of(device)):
        raise InputError(f"device is {name}, but {fault}")
    return device


def _fault_of(device: torch.device) -> str | None:
    """torch calls a GPU available even if it was built without kernels for it. Only computing shows that."""
    try:
        ones = torch.ones(1, 1, 3, 3, device=device)
        torch.nn.functional.conv2d(ones + 1, ones).item()
    except Exception as error:
        return f"torch {torch.__version__} cannot compute on the GPU ({cause_of(error)})"
    return None


def cause_of(error: Exception) -> str:
    """The line of a torch error that says what went wrong. TorchScript puts a traceback before it."""
    lines = str(error).rpartition("RuntimeError: ")[2].strip().splitlines()
    return lines[0] if lines else type(error).__name__


@cache
def warn_once(text: str) -> None:
    logging.getLogger("depth_sr_ros").warning(text)


def unusable_gpu_warning() -> str | None:
    """What to tell the user when the machine has an NVIDIA GPU that torch cannot use."""
    if torch.cuda.is_available() or not any(Path(file).exists() for file in _NVIDIA_DRIVER_FILES):
        return None
    cause = "does not match the driver" if torch.version.cuda else "was built without CUDA"
    return f"this machine has an NVIDIA GPU, but torch {torch.__version__} {cause}; running on the CPU"
