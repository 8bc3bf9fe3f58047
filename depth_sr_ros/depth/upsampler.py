"""The public face of depth super-resolution."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from depth_sr_ros.depth.methods import depth_network, find_models, method_for
from depth_sr_ros.depth.result import Upsampled
from depth_sr_ros.depth.scales import MAX_INPUT_PIXELS, MAX_OUTPUT_PIXELS, MAX_SIDE, auto_scale
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.devices import choose_device


class Upsampler:
    """Enlarges a depth frame, removes its noise and keeps its edges sharp.

    Args:
        scale: 4, 2, 1 ("sensor" only), or "auto": per frame, the largest that keeps the output
            within 2.1 megapixels. With "auto", a model file runs at its own scale.
        model: "sensor" for cameras; "clean" or "paper" to compare with the literature; or a file.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Example:
        >>> Upsampler(scale=4)(np.full((120, 160), 2.0)).depth.shape
        (480, 640)
    """

    def __init__(self, scale: int | str = 4, model: str | Path = "sensor", device: str = "auto") -> None:
        self.scale, self.model, self.device = scale, model, choose_device(device)
        self._methods = {
            each: method_for(depth_network(stored), self.device)
            for each, stored in find_models(model, scale).items()
        }

    def scale_for(self, height: int, width: int) -> int:
        """The scale at which a frame of this size is processed."""
        return auto_scale(height, width, tuple(self._methods))

    def warm_up(self) -> None:
        """Pay the first call's one-off costs now."""
        for method in self._methods.values():
            method(np.ones((16, 16), np.float32), True)

    def __call__(self, metres: np.ndarray, edges: bool = True) -> Upsampled:
        """Upsample one frame.

        Args:
            metres: (h, w) float depth. NaN, infinities, 0 and negative values are holes.
            edges: whether to compute the edge map too.

        Returns:
            `depth`, (scale h, scale w) float32 metres, and `edges`, probabilities of that shape.
            Under a hole, depth is the input's infinity if it was one, else NaN.
        """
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
        # A copy, since torch can share neither read-only nor reversed arrays.
        return self._methods[scale](np.array(metres, np.float32, order="C"), edges)
