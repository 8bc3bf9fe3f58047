"""Depth cleaning with a memory: the node and replay run this."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import numpy as np

from depth_sr_ros.depth.motion.fusion import History, fresh_history, fuse
from depth_sr_ros.depth.motion.lens import Lens, checked_intrinsics
from depth_sr_ros.depth.motion.tracking import Sketch, Tracker, sketch
from depth_sr_ros.depth.result import Upsampled
from depth_sr_ros.depth.upsampler import Upsampler
from depth_sr_ros.errors import InputError

LONGEST_GAP = 0.5  # seconds


@dataclass(frozen=True)
class _Past:
    stamp: float
    lens: Lens
    sketch: Sketch
    history: History
    noise: np.ndarray


class DepthStream:
    """Cleans the frames of one camera, averaging them along its motion, which it tracks from depth alone.

    A frame gives what `Upsampler` gives, and the stream starts afresh, when there are no intrinsics, after
    a gap of half a second, a stamp that does not advance or a new frame size, and when tracking is lost.
    `status` says which, or "tracking".

    Args:
        intrinsics: (fx, fy, cx, cy) of the input in pixels. It may be set again between frames.
        scale, model, device: as for `Upsampler`.

    Example:
        >>> stream = DepthStream(intrinsics=(140, 140, 79.5, 59.5), scale=1)
        >>> for frame in range(3):
        ...     out = stream(np.full((120, 160), 2.0), stamp=frame / 30)
        >>> out.depth.shape, stream.status
        ((120, 160), 'tracking')
    """

    def __init__(
        self,
        intrinsics: Sequence[float] | Lens | None = None,
        scale: int | str = "auto",
        model: str | Path = "sensor",
        device: str = "auto",
    ) -> None:
        self._intrinsics: tuple[float, ...] | Lens | None = None
        self.intrinsics = intrinsics
        self.upsampler = Upsampler(scale, model, device)
        self.device = self.upsampler.device
        self.reset()

    @property
    def intrinsics(self) -> Sequence[float] | Lens | None:
        return self._intrinsics

    @intrinsics.setter
    def intrinsics(self, given: Sequence[float] | Lens | None) -> None:
        checked = given if given is None or isinstance(given, Lens) else checked_intrinsics(given)
        if checked != self._intrinsics:
            self._intrinsics = checked
            self.reset()

    def reset(self) -> None:
        """Forget every frame so far."""
        self._past: _Past | None = None
        self._tracker = Tracker()
        self.status = "starting"
        self.motion: np.ndarray | None = None  # 4x4, from the last frame's points to the view before it

    def warm_up(self) -> None:
        """Pay the first frames' one-off costs now. The stream is left as it was."""
        self.upsampler.warm_up()
        metres = np.ones((32, 32), np.float32)
        lens = Lens.ideal((32, 32, 16, 16), metres.shape)
        inverse = lens.inverse_depth(metres)
        Tracker().step(sketch(inverse, lens), sketch(inverse, lens), 1.0)
        fuse(metres, inverse, fresh_history(inverse), metres / 100, lens, np.eye(4), 1.0)

    def __call__(self, metres: np.ndarray, stamp: float | None = None, edges: bool = True) -> Upsampled:
        """Clean the next frame. Input and result are as for `Upsampler`.

        `stamp` is its time in seconds, on any clock. Without one, frames count as 1/30 s apart.
        """
        metres, past = self.upsampler.checked(metres), self._past
        if stamp is None:
            stamp = past.stamp + 1 / 30 if past else 0.0
        if not (isinstance(stamp, Real) and math.isfinite(stamp)):
            raise InputError(f"stamp must be a finite number of seconds, not {stamp!r}")
        lens = self._lens(metres.shape)
        if lens is None:
            self.reset()
            self.status = "no intrinsics"
            return self.upsampler(metres, edges)

        inverse = lens.inverse_depth(metres)
        outline = sketch(inverse, lens)
        self.status, self.motion = self._followed(outline, lens, stamp)
        if past and self.motion is not None:
            metres, history = fuse(
                metres, inverse, past.history, past.noise, lens, self.motion, outline.usual_depth
            )
            outline = sketch(history.inverse, lens)
        else:
            self._tracker, history = Tracker(), fresh_history(inverse)
        result = self.upsampler(metres, edges)
        noise = self.upsampler.noise(metres) if result.noise is None else result.noise.copy()
        self._past = _Past(float(stamp), lens, outline, history, noise)
        return result

    def _lens(self, shape: tuple[int, ...]) -> Lens | None:
        if self._intrinsics is None or isinstance(self._intrinsics, Lens):
            return self._intrinsics if self._intrinsics and self._intrinsics.x.shape == shape else None
        if self._past and self._past.lens.x.shape == shape:
            return self._past.lens
        return Lens.ideal(self._intrinsics, shape)

    def _followed(self, outline: Sketch, lens: Lens, stamp: float) -> tuple[str, np.ndarray | None]:
        past = self._past
        if past is None:
            return "starting", None
        if lens is not past.lens:
            return "the frame size changed", None
        if stamp <= past.stamp:
            return "the stamp did not advance", None
        if stamp - past.stamp >= LONGEST_GAP - 1e-6:  # stamps of this century round at 0.2 microseconds
            return "a gap between frames", None
        motion = self._tracker.step(outline, past.sketch, stamp - past.stamp)
        return "tracking lost" if motion is None else "tracking", motion
