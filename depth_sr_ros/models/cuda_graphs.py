"""The CUDA-only code: one recorded graph per frame size, fed through pinned buffers."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial

import torch
from torch import Tensor

Flags = tuple[bool, ...]
Forward = Callable[[Tensor, Flags], list[Tensor]]
_KEPT_SIZES = 4
_WARM_UP_RUNS = 3


class _Recording:
    def __init__(
        self,
        forward: Forward,
        device: torch.device,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        flags: Flags,
    ) -> None:
        self._upload = torch.empty_strided(shape, strides, pin_memory=True)
        self._input = torch.ones_like(self._upload, device=device)
        # cuDNN picks its kernels and allocates on the first runs, which a graph cannot record.
        side_stream = torch.cuda.Stream()
        side_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side_stream):
            for _ in range(_WARM_UP_RUNS):
                forward(self._input, flags)
        side_stream.synchronize()
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=side_stream):
            outputs = forward(self._input, flags)
            self._packed = torch.cat([output.flatten() for output in outputs])
        self._shapes = [output.shape for output in outputs]
        self._download = torch.empty(self._packed.shape, pin_memory=True)

    def replay(self, tensor: Tensor) -> list[Tensor]:
        self._input.copy_(self._upload.copy_(tensor), non_blocking=True)
        self._graph.replay()
        self._download.copy_(self._packed, non_blocking=True)
        torch.cuda.current_stream().synchronize()
        parts = self._download.clone().split([shape.numel() for shape in self._shapes])
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]


class CudaGraphs:
    """Calls `forward` on a float32 host tensor with one upload, one graph launch and one download."""

    def __init__(self, forward: Forward, device: torch.device) -> None:
        self._device = device
        self._recording = lru_cache(_KEPT_SIZES)(partial(_Recording, forward, device))

    def __call__(self, tensor: Tensor, flags: Flags) -> list[Tensor]:
        with torch.cuda.device(self._device):
            return self._recording(tuple(tensor.shape), tensor.stride(), flags).replay(tensor)
