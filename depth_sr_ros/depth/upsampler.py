"""The public face of depth super-resolution."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch

from depth_sr_ros.depth.catalogue import depth_network, find_models, scales_served
from depth_sr_ros.depth.guards.apply import apply_guards
from depth_sr_ros.depth.result import Upsampled
from depth_sr_ros.depth.scales import (
    MAX_INPUT_PIXELS,
    MAX_OUTPUT_PIXELS,
    MAX_SIDE,
    SMALL_FRAME_PIXELS,
    auto_scale,
)
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.bands import Maps, in_bands
from depth_sr_ros.models.devices import choose_device
from depth_sr_ros.models.runtime import Runner
from depth_sr_ros.models.store import Model

BAND_PIXELS = 1 << 20


class Upsampler:
    """Enlarges a depth frame, removes its noise and keeps its edges sharp.

    Args:
        scale: 4, 2, 1 ("sensor" only), or "auto": per frame, the largest that keeps the output
            within a million pixels. With "auto", a model file runs at its own scale.
        model: "sensor" for cameras; "clean" or "paper" to compare with the literature; or a file.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Example:
        >>> Upsampler(scale=4)(np.full((120, 160), 2.0)).depth.shape
        (480, 640)
    """

    def __init__(self, scale: int | str = 4, model: str | Path = "sensor", device: str = "auto") -> None:
        self.model, self.device = model, choose_device(device)
        self._loaded: dict[int, Callable[..., Maps]] = {}
        self._models = find_models(model, "auto")
        self.scale = scale

    @property
    def scale(self) -> int | str:
        """It may be set again between frames."""
        return self._scale

    @scale.setter
    def scale(self, scale: int | str) -> None:
        self._offered, self._scale = scales_served(self.model, self._models, scale), scale
        for each in self._offered:
            self._network(each)

    def check_scale(self, scale: int | str) -> None:
        """Raise InputError unless the model can run at `scale`."""
        scales_served(self.model, self._models, scale)

    def scale_for(self, height: int, width: int) -> int:
        """The scale at which a frame of this size is processed."""
        return auto_scale(height, width, self._offered)

    def warm_up(self) -> None:
        """Pay the first call's one-off costs now."""
        for scale in self._offered:
            self._upsampled(np.ones((16, 16), np.float32), scale, True)

    def __call__(self, metres: np.ndarray, edges: bool = True) -> Upsampled:
        """Upsample one frame.

        Args:
            metres: (h, w) float depth. NaN, infinities, 0 and negative values are holes.
            edges: whether to compute the edge map too.

        Returns:
            `depth`, (scale h, scale w) float32 metres, and `edges`, probabilities of that shape.
            Under a hole, depth is the input's infinity if it was one, else NaN. "sensor" also
            gives NaN on a veil, the ramp of false readings between two surfaces.
        """
        metres = self.checked(metres)
        return self._upsampled(metres, self.scale_for(*metres.shape), edges)

    def noise(self, metres: np.ndarray) -> np.ndarray:
        """(h, w) float32: the deviation of each reading of a frame, as a share of it. Any value in holes."""
        return self._pyramid(self.checked(metres), scale=0)["noise"]

    def checked(self, metres: np.ndarray) -> np.ndarray:
        """The frame as (h, w) float32, maybe the caller's own array. Raises InputError if it is unfit."""
        metres = np.ma.filled(metres, 0) if np.ma.isMaskedArray(metres) else np.asarray(metres)
        if metres.ndim != 2 or metres.size == 0:
            raise InputError(f"depth must be a non-empty (height, width) array, not of shape {metres.shape}")
        if metres.dtype.kind != "f":
            raise InputError(
                f"depth must be floating-point metres, not {metres.dtype}; divide millimetres by 1000"
            )
        height, width = metres.shape
        scale = self.scale_for(height, width)
        most = min(MAX_INPUT_PIXELS, MAX_OUTPUT_PIXELS // scale**2)
        if metres.size > most or max(height, width) > MAX_SIDE:
            raise InputError(
                f"a {width}x{height} frame is too large: "
                f"the limit at x{scale} is {most} pixels, {MAX_SIDE} a side"
            )
        # torch can share neither read-only nor reversed arrays.
        return np.require(metres, np.float32, ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])

    def _network(self, scale: int) -> Callable[..., Maps]:
        scale = self._stored_scale(scale)
        if scale not in self._loaded:
            self._loaded[scale] = _loaded(self._models[scale], self.device)
        return self._loaded[scale]

    def _stored_scale(self, scale: int) -> int:
        return scale if scale in self._models else 1  # a pyramid serves x2 too

    @cached_property
    def _pyramid(self) -> Callable[..., Maps]:
        """The model's own, or else the shipped one: no other network tells the noise."""
        if 1 in self._models and self._models[1].architecture == "pyramid":
            return self._network(1)
        return _loaded(find_models("sensor", 1)[1], self.device)

    def _upsampled(self, metres: np.ndarray, scale: int, edges: bool) -> Upsampled:
        architecture = self._models[self._stored_scale(scale)].architecture
        large = self.model == "sensor" and scale == 2 and metres.size > SMALL_FRAME_PIXELS
        if architecture == "pyramid" or large:
            maps = self._pyramid(metres, scale=scale, with_edges=edges)
        else:
            maps = self._network(scale)(metres, with_edges=edges)
        depth, edge_map, noise = maps.pop("depth"), maps.pop("edges", None), None
        if architecture in ("pyramid", "sensor"):
            maps = maps or self._pyramid(metres, scale=0)
            noise = maps.pop("noise")
            apply_guards(metres, noise, maps.pop("scatter"), depth)
            if edge_map is not None:
                edge_map[np.isnan(depth)] = 0
        return Upsampled(depth, edge_map, scale, maps, noise)


def _loaded(model: Model, device: torch.device) -> Callable[..., Maps]:
    """A function from (h, w) metres and the network's options to its maps, for a frame of any size."""
    network = depth_network(model)
    if model.architecture == "paper":
        from depth_sr_ros.depth.paper.method import PaperMethod

        return PaperMethod(network, device)  # type: ignore[arg-type]
    returns = (
        ["noise", "scatter", "depth", "edges"] if model.architecture == "pyramid" else ["depth", "edges"]
    )
    return partial(_run, Runner(network, device, returns), network.reach, network.stride)  # type: ignore[arg-type]


def _run(runner: Runner, reach: int, stride: int, metres: np.ndarray, **options: int) -> Maps:
    return in_bands(
        lambda rows: runner(metres=metres[rows], **options), metres.shape, BAND_PIXELS, reach, stride
    )
