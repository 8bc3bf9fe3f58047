"""The machine: what it is, how fast it multiplies and copies, and how much memory a job takes."""

from __future__ import annotations

import ctypes
import math
import platform
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numba
import numpy as np
import torch
import torch.nn.functional as F

from depth_sr_ros.evaluation.benchmark.timing import Job, Table, figure, side_by_side

_MATRIX_SIDE = 1024
_COPIED_BYTES = 128 << 20  # well past any cache
_RESET_PEAK = "5"  # see clear_refs in proc(5)


class Rates(NamedTuple):
    flops: float  # float32 operations a second
    copied: float  # bytes read plus bytes written, a second


@cache
def rates() -> Rates:
    """On the CPU. BLAS and oneDNN multiply at very different rates on some, so the faster counts."""
    matrix = torch.rand(_MATRIX_SIDE, _MATRIX_SIDE)
    pixels, kernel = matrix.view(1, 32, -1, _MATRIX_SIDE).permute(0, 3, 1, 2), matrix[..., None, None]
    source, target = torch.ones(2, _COPIED_BYTES // 4)
    blas, one_dnn, copy = side_by_side(
        lambda: matrix @ matrix, lambda: F.conv2d(pixels, kernel), lambda: target.copy_(source), seconds=0.2
    )
    return Rates(2000 * _MATRIX_SIDE**3 / min(blas, one_dnn), 2000 * _COPIED_BYTES / copy)


def _proc_field(file: str, name: str) -> str | None:
    path = Path("/proc") / file
    found = re.search(rf"^{name}\s*:\s*(.+)$", path.read_text(), re.MULTILINE) if path.exists() else None
    return found[1] if found else None


def _megabytes(field: str) -> float:
    return float((_proc_field("self/status", field) or "nan").split()[0]) * 1024 / 1e6


def peak_megabytes(job: Job) -> float:
    """How far one run of `job` raises the process's resident memory. NaN unless on Linux with glibc."""
    try:
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text(_RESET_PEAK)
    except (AttributeError, TypeError, OSError):
        return math.nan
    before = _megabytes("VmRSS")
    job()
    return _megabytes("VmHWM") - before


def machine_table(device: torch.device) -> Table:
    libraries = {"Python": platform.python_version(), "torch": torch.__version__, "numba": numba.__version__}
    libraries |= {"OpenCV": cv2.__version__, "numpy": np.__version__}
    resident = _megabytes("VmRSS")
    return ["Machine", ""], [
        ["Processor", _proc_field("cpuinfo", "model name") or platform.machine()],
        ["Threads", str(torch.get_num_threads())],
        ["Networks run on", torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU"],
        ["Libraries", ", ".join(f"{name} {version}" for name, version in libraries.items())],
        ["Matrix multiply, float32", f"{figure(rates().flops / 1e9)} GFLOP/s"],
        ["Memory copy, read plus written", f"{figure(rates().copied / 1e9)} GB/s"],
        ["Memory with the libraries loaded", f"{figure(resident)} MB"],
    ]
