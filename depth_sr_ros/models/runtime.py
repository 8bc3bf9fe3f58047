"""Runs a network as TorchScript. With export.py, the only user of torch.jit."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from depth_sr_ros.models.cuda_graphs import CudaGraphs


@contextmanager
def jit_deprecation_silenced() -> Iterator[None]:
    """torch.jit is deprecated but works, and its notice is nothing that users can act on."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r".*torch\.jit.*")
        yield


def script(network: nn.Module) -> torch.jit.ScriptModule:
    with jit_deprecation_silenced():
        return torch.jit.script(network.eval())


class Runner:
    """A frozen network that takes one float32 array and gives arrays that the caller owns.

    `forward` takes one tensor and returns a tensor or a tuple of tensors. On CUDA it is recorded as
    a graph, so it must not branch on tensor values or copy to the host.
    """

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.device = device
        network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        with jit_deprecation_silenced():
            self._frozen = torch.jit.freeze(script(network))
        self._graphs = CudaGraphs(self._forward, device) if device.type == "cuda" else None

    def __call__(self, array: np.ndarray) -> list[np.ndarray]:
        """The outputs for `array`, whose strides are kept: a channels-last view stays one."""
        tensor = torch.from_numpy(array)
        with torch.inference_mode():
            outputs = self._graphs(tensor) if self._graphs else self._forward(tensor)
        return [output.numpy() for output in outputs]

    def _forward(self, tensor: Tensor) -> list[Tensor]:
        # The profiling executor would stall on each new frame size, and compile kernels on CUDA.
        with torch.jit.optimized_execution(False):
            outputs = self._frozen(tensor)
        return [outputs] if isinstance(outputs, Tensor) else list(outputs)
