"""The CUDA-only code: one recorded graph per frame size, fed through pinned buffers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

import torch
from torch import Tensor

Options = tuple[tuple[str, bool | int], ...]
Layouts = tuple[tuple[str, tuple[int, ...], tuple[int, ...]], ...]  # each input's name, shape and strides
Forward = Callable[[Mapping[str, Tensor], Options], list[Tensor]]
_KEPT_SIZES = 4
_WARM_UP_RUNS = 3


class _Recording:
    def __init__(
        self,
        forward: Forward,
        device: torch.device,
        layouts: Layouts,
        options: Options,
    ) -> None:
        self._uploads = {
            name: torch.empty_strided(shape, strides, pin_memory=True) for name, shape, strides in layouts
        }
        self._inputs = {name: torch.ones_like(x, device=device) for name, x in self._uploads.items()}
        # cuDNN picks its kernels and allocates on the first runs, which a graph cannot record.
        side_stream = torch.cuda.Stream()
        side_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side_stream):
            for _ in range(_WARM_UP_RUNS):
                forward(self._inputs, options)
        side_stream.synchronize()
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=side_stream):
            outputs = forward(self._inputs, options)
            self._packed = torch.cat([output.flatten() for output in outputs])
        self._shapes = [output.shape for output in outputs]
        self._download = torch.empty(self._packed.shape, pin_memory=True)

    def replay(self, tensors: Mapping[str, Tensor]) -> list[Tensor]:
        for name, tensor in tensors.items():
            self._inputs[name].copy_(self._uploads[name].copy_(tensor), non_blocking=True)
        self._graph.replay()
        self._download.copy_(self._packed, non_blocking=True)
        torch.cuda.current_stream().synchronize()
        parts = self._download.clone().split([shape.numel() for shape in self._shapes])
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]


class CudaGraphs:
    """Calls `forward` on float32 host tensors with one upload each, one graph launch and one download."""

    def __init__(self, forward: Forward, device: torch.device) -> None:
        self._device = device
        self._recording = lru_cache(_KEPT_SIZES)(partial(_Recording, forward, device))

    def __call__(self, tensors: Mapping[str, Tensor], options: Options) -> list[Tensor]:
        layouts = tuple((name, tuple(x.shape), x.stride()) for name, x in tensors.items())
        with torch.cuda.device(self._device):
            return self._recording(layouts, options).replay(tensors)
