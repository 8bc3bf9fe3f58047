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

    `forward` takes one tensor, then any flags, and returns a tensor or several. On CUDA it is recorded
    as a graph, unless `fixed_work` is false because its shapes depend on the tensor's values.
    """

    def __init__(self, network: nn.Module, device: torch.device, fixed_work: bool = True) -> None:
        self.device = device
        network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        with jit_deprecation_silenced():
            self._frozen = torch.jit.freeze(script(network))
        self._graphs = CudaGraphs(self._forward, device) if device.type == "cuda" and fixed_work else None

    def __call__(self, array: np.ndarray, *flags: bool) -> list[np.ndarray]:
        """The outputs for `array`, whose strides are kept: a channels-last view stays one."""
        tensor = torch.from_numpy(array)
        with torch.inference_mode():
            if self._graphs:
                outputs = self._graphs(tensor, flags)
            else:
                outputs = self._forward(tensor.to(self.device), flags)
        return [output.cpu().numpy() for output in outputs]

    def _forward(self, tensor: Tensor, flags: tuple[bool, ...]) -> list[Tensor]:
        # The profiling executor would stall on each new frame size, and compile kernels on CUDA.
        with torch.jit.optimized_execution(False):
            outputs = self._frozen(tensor, *flags)
        return [outputs] if isinstance(outputs, Tensor) else list(outputs)
