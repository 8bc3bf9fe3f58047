"""The CUDA-only code: one recorded graph per frame size, fed through pinned buffers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from depth_sr_ros.models.devices import cause_of, warn_once

Options = tuple[tuple[str, bool | int], ...]
Forward = Callable[[Mapping[str, Tensor], Options], list[Tensor]]
_KEPT_SIZES = 8
# cuDNN picks its kernels and allocates on the first runs, which a graph cannot record. Real frames serve as
# those runs, so no graph is spent on a warm-up frame or on a size that comes only once.
_RUNS_BEFORE_RECORDING = 3


class _Recording:
    def __init__(
        self,
        forward: Callable[[Mapping[str, Tensor]], list[Tensor]],
        example: Mapping[str, Tensor],
        device: torch.device,
        pool: tuple[int, int],
    ) -> None:
        self._uploads = {name: torch.empty_like(x).pin_memory() for name, x in example.items()}
        self._inputs = {name: x.to(device, copy=True) for name, x in example.items()}
        self._graph = torch.cuda.CUDAGraph()
        # In the default mode, a CUDA call by any other thread of the process would break the capture.
        with torch.cuda.graph(
            self._graph,
            pool=pool,  # type: ignore[arg-type]
            stream=torch.cuda.current_stream(),
            capture_error_mode="thread_local",
        ):
            outputs = forward(self._inputs)
            self._packed = torch.cat([output.flatten() for output in outputs])
        self._shapes = [output.shape for output in outputs]
        self._download = torch.empty_like(self._packed, device="cpu").pin_memory()

    def replay(self, tensors: Mapping[str, Tensor]) -> list[Tensor]:
        for name, tensor in tensors.items():
            self._inputs[name].copy_(self._uploads[name].copy_(tensor), non_blocking=True)
        self._graph.replay()
        self._download.copy_(self._packed, non_blocking=True)
        torch.cuda.current_stream().synchronize()
        parts = self._download.clone().split([shape.numel() for shape in self._shapes])
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]


@dataclass
class _Size:
    runs: int = 0
    recording: _Recording | None = None


class CudaGraphs:
    """Calls `forward` on host tensors with one upload each, one graph launch and one download.

    The graphs share one memory pool, which is safe because each result is downloaded before the next launch.
    After a capture has failed, or if `record` is false, every call runs kernel by kernel.
    """

    def __init__(self, forward: Forward, device: torch.device, record: bool = True) -> None:
        self._forward, self._device, self._record = forward, device, record
        self._sizes: dict[Hashable, _Size] = {}  # the least recently used first
        self._stream = torch.cuda.Stream(device)  # the default stream cannot be captured
        torch.cuda.synchronize(device)  # the weights went up on that one

    def __call__(self, tensors: Mapping[str, Tensor], options: Options) -> list[Tensor]:
        with torch.cuda.device(self._device), torch.cuda.stream(self._stream):
            recording = self._recording_for(tensors, options) if self._record else None
            if recording:
                return recording.replay(tensors)
            outputs = self._forward({name: x.to(self._device) for name, x in tensors.items()}, options)
            return [output.cpu() for output in outputs]

    def _recording_for(self, tensors: Mapping[str, Tensor], options: Options) -> _Recording | None:
        key = (options, *((name, x.shape, x.stride(), x.dtype) for name, x in tensors.items()))
        size = self._sizes[key] = self._sizes.pop(key, _Size())
        if len(self._sizes) > _KEPT_SIZES:
            del self._sizes[next(iter(self._sizes))]
        size.runs += 1
        if size.runs > _RUNS_BEFORE_RECORDING and not size.recording:
            try:
                if not any(each.recording for each in self._sizes.values()):
                    self._pool = torch.cuda.graph_pool_handle()  # a pool ends with its last graph
                size.recording = _Recording(
                    lambda inputs: self._forward(inputs, options), tensors, self._device, self._pool
                )
            except Exception as error:
                self._record = False
                self._sizes.clear()
                warn_once(f"a CUDA graph could not be recorded ({cause_of(error)}); running without graphs")
        return size.recording


class ChannelsLastShuffle(nn.Module):
    """nn.PixelShuffle, whose CUDA kernel would undo channels-last for the layers after it."""

    def __init__(self, factor: int) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, x: Tensor) -> Tensor:
        blocks = x.permute(0, 2, 3, 1).unflatten(3, (-1, self.factor, self.factor))
        pixels = blocks.permute(0, 1, 4, 2, 5, 3).contiguous().flatten(3, 4).flatten(1, 2)
        return pixels.permute(0, 3, 1, 2)


def keep_channels_last(network: nn.Module) -> nn.Module:
    """`network`, with each of its PixelShuffle layers replaced."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.PixelShuffle):
                setattr(parent, name, ChannelsLastShuffle(child.upscale_factor))
    return network
