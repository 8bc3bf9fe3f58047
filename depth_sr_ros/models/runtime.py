"""Runs a network as TorchScript. With export.py, the only user of torch.jit."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from depth_sr_ros.models.cuda_graphs import CudaGraphs, Options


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
    """A frozen network that takes named float32 arrays and gives named arrays that the caller owns.

    Inputs have the names of `forward`'s parameters; any that is not an array is a fixed option. `returns`
    names what `forward` returns, which may stop short of the last names. On CUDA a call is recorded as a
    graph, unless `fixed_work` is false because the network's shapes depend on its input's values.
    """

    def __init__(
        self, network: nn.Module, device: torch.device, returns: Sequence[str], fixed_work: bool = True
    ) -> None:
        self.device, self._returns = device, returns
        network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        with jit_deprecation_silenced():
            self._frozen = torch.jit.freeze(script(network))
        self._graphs = CudaGraphs(self._forward, device) if device.type == "cuda" and fixed_work else None

    def __call__(self, **inputs: np.ndarray | bool | int) -> dict[str, np.ndarray]:
        """The arrays' strides are kept: a channels-last view stays one."""
        tensors = {name: torch.from_numpy(x) for name, x in inputs.items() if isinstance(x, np.ndarray)}
        options = tuple((name, x) for name, x in inputs.items() if not isinstance(x, np.ndarray))
        with torch.inference_mode():
            if self._graphs:
                outputs = self._graphs(tensors, options)
            else:
                outputs = self._forward({name: x.to(self.device) for name, x in tensors.items()}, options)
        return {name: output.cpu().numpy() for name, output in zip(self._returns, outputs, strict=False)}

    def _forward(self, tensors: Mapping[str, Tensor], options: Options) -> list[Tensor]:
        # The profiling executor would stall on each new frame size, and compile kernels on CUDA.
        with torch.jit.optimized_execution(False):
            outputs = self._frozen(**tensors, **dict(options))
        return [outputs] if isinstance(outputs, Tensor) else list(outputs)
