"""Runs a network, as TorchScript wherever that compiles. With export.py, the only user of torch.jit."""

from __future__ import annotations

import copy
import platform
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from depth_sr_ros.models.cuda_graphs import CudaGraphs, Forward, Options, keep_channels_last
from depth_sr_ros.models.devices import cause_of, warn_once

_CPU = torch.device("cpu")


@contextmanager
def jit_deprecation_silenced() -> Iterator[None]:
    """torch.jit is deprecated but works, and its notice is nothing that users can act on."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r".*torch\.jit.*")
        yield


def versions() -> str:
    return f"torch {torch.__version__} on Python {platform.python_version()}"


def script(network: nn.Module) -> torch.jit.ScriptModule:
    with jit_deprecation_silenced():
        return torch.jit.script(network.eval())


class Runner:
    """A frozen network that takes named float32 arrays and gives named arrays that the caller owns.

    Inputs have the names of `forward`'s parameters; any that is not an array is a fixed option. `returns`
    names what `forward` returns, which may stop short of the last names. On CUDA a call is recorded as a
    graph, unless `fixed_work` is false because the network's shapes depend on its input's values.
    If the GPU fails at what the CPU can do, the runner says so and stays on the CPU.
    """

    def __init__(
        self, network: nn.Module, device: torch.device, returns: Sequence[str], fixed_work: bool = True
    ) -> None:
        self.device, self._returns = device, returns
        self._network = copy.deepcopy(network).to(_CPU)
        if device.type == "cuda":
            try:
                on_gpu = _frozen(keep_channels_last(copy.deepcopy(network)), device)
                self._forward: Forward = CudaGraphs(on_gpu, device, record=fixed_work)
            except Exception as error:
                self._leave_gpu(_frozen(self._network, _CPU), error)
        else:
            self._forward = _frozen(self._network, _CPU)

    def __call__(self, **inputs: np.ndarray | bool | int) -> dict[str, np.ndarray]:
        """The arrays' strides are kept: a channels-last view stays one."""
        tensors = {name: torch.from_numpy(x) for name, x in inputs.items() if isinstance(x, np.ndarray)}
        options = tuple((name, x) for name, x in inputs.items() if not isinstance(x, np.ndarray))
        try:
            with torch.inference_mode():
                outputs = self._forward(tensors, options)
        except RuntimeError as error:
            if self.device.type == "cpu":
                raise
            on_cpu = _frozen(self._network, _CPU)
            with torch.inference_mode():
                outputs = on_cpu(tensors, options)  # if this raises too, the GPU was not at fault
            self._leave_gpu(on_cpu, error)
        return {name: output.numpy() for name, output in zip(self._returns, outputs, strict=False)}

    def _leave_gpu(self, on_cpu: Forward, error: Exception) -> None:
        self.device, self._forward = _CPU, on_cpu
        warn_once(f"the GPU cannot run a network ({cause_of(error)}); running it on the CPU")


def _frozen(network: nn.Module, device: torch.device) -> Forward:
    """Moves `network` to `device`, and returns a function that runs it on tensors that lie there."""
    network = network.eval().requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    try:
        with jit_deprecation_silenced():
            network = torch.jit.freeze(script(network))
    except Exception:
        # No cause is given, since it differs by network and this is to be said once. `export` gives it.
        warn_once(
            f"TorchScript cannot compile here, with {versions()}; networks run eagerly, a little slower"
        )

    def forward(tensors: Mapping[str, Tensor], options: Options) -> list[Tensor]:
        # The profiling executor would stall on each new frame size, and compile kernels on CUDA.
        with torch.jit.optimized_execution(False):
            outputs = network(**tensors, **dict(options))
        return [outputs] if isinstance(outputs, Tensor) else list(outputs)

    return forward
