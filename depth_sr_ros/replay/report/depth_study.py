"""Scores depth on a recording, beside nearest and bicubic."""

from __future__ import annotations

import statistics
from functools import cache, partial
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from depth_sr_ros.depth.scales import SCALES
from depth_sr_ros.depth.upsampler import Upsampler
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Topic
from depth_sr_ros.messages.types import Message
from depth_sr_ros.pipelines.base import Frame
from depth_sr_ros.pipelines.depth import DepthPipeline
from depth_sr_ros.replay.jobs import Job
from depth_sr_ros.replay.report.study import OURS, Scored, Study, mean
from depth_sr_ros.scoring.depth_baselines import BASELINES, Upsample
from depth_sr_ros.scoring.depth_metrics import FLYING_TOLERANCE, depth_errors

_MEANS = ("mae_mm", "rmse_mm", "flying_percent", "valid_percent")


def timed(method: Upsample, metres: np.ndarray, scale: int) -> tuple[np.ndarray, float]:
    """The result, and the milliseconds that it took."""
    start = perf_counter()
    return method(metres, scale), 1000 * (perf_counter() - start)


def block_centres(metres: np.ndarray, scale: int) -> np.ndarray:
    """(scale h, scale w) to (h, w), for an even scale: the depth at each block's centre.

    That is the mean of the middle four pixels, since any one of them lies half a pixel off. Those on
    another surface are left out, or shrinking would add flying pixels that the camera never made.
    """
    middle = np.stack(
        [metres[y::scale, x::scale] for y, x in product((scale // 2, scale // 2 - 1), repeat=2)]
    )
    same_surface = np.abs(middle / middle[0] - 1) <= FLYING_TOLERANCE
    same_surface[0] = True  # so that a hole stays one
    return middle.mean(0, where=same_surface)


class DepthStudy(Study):
    def __init__(self, job: Job, truth: Topic | None, most: int) -> None:
        super().__init__(job, truth, most)
        assert isinstance(job.pipeline, DepthPipeline)
        self.settings, self.upsampler = job.pipeline.settings, job.pipeline.upsampler
        self._source = job.pipeline.source
        self.methods = {**BASELINES, OURS: self.upsample}
        self._at_scale = cache(partial(Upsampler, model=self.settings.model, device=self.settings.device))
        self._warm: set[tuple[int, ...]] = set()

    def upsample(self, metres: np.ndarray, scale: int) -> np.ndarray:
        upsampler = (
            self.upsampler if self.upsampler.scale_for(*metres.shape) == scale else self._at_scale(scale)
        )
        return upsampler(metres, edges=False).depth

    def warm_up(self, metres: np.ndarray, scale: int) -> None:
        """Pay a new frame size's one-off costs, so that they are not timed."""
        if (*metres.shape, scale) not in self._warm:
            self._warm.add((*metres.shape, scale))
            for method in self.methods.values():
                method(metres, scale)

    def score(self, frame: Frame, truth: Message | None) -> Scored:
        recorded = self._metres(frame["image"])
        seen, reference = (recorded, self._metres(truth)) if truth else self._shrunk(recorded)
        scale = self._scale_between(seen, reference)
        self.warm_up(seen, scale)
        results = {name: timed(method, seen, scale) for name, method in self.methods.items()}
        shared = np.logical_and.reduce([np.isfinite(depth) for depth, _ in results.values()])
        if not (shared & np.isfinite(reference)).any():
            raise InputError("it has no valid depth to score")
        methods = {}
        for name, (depth, milliseconds) in results.items():
            errors = depth_errors(depth, reference, scale, shared)._asdict()
            del errors["dropped_percent"]
            methods[name] = errors | {
                "valid_percent": 100 * float(np.isfinite(depth).mean()),
                "ms": milliseconds,
            }
        figures = {"input_size": seen.shape[::-1], "scale": scale, "methods": methods}
        maps = {"recorded": recorded, "reference": reference, "result": results[OURS][0]}
        return Scored(figures, maps, methods[OURS]["mae_mm"])

    def summary(self) -> dict[str, Any]:
        methods = {}
        for name in self.methods:
            rows = [frame["methods"][name] for frame in self.frames]
            methods[name] = {key: mean(row[key] for row in rows) for key in _MEANS}
            methods[name]["ms"] = statistics.median(row["ms"] for row in rows)
        return {
            "model": Path(self.settings.model).name,
            "reference": "ground truth" if self.truth else "the camera's own noisy frame",
            "input_size": self.middle.figures["input_size"],
            "scale": self.middle.figures["scale"],
            "methods": methods,
        }

    def _metres(self, message: Message) -> np.ndarray:
        metres, _ = self._source.decode(message)
        metres[np.isinf(metres)] = np.nan
        return metres

    def _shrunk(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = self.upsampler.scale_for(*recorded.shape)
        if scale == 1 and self.settings.scale != "auto":
            raise InputError("at scale 1 nothing is shrunk, so scoring it needs a --truth topic")
        scale = max(scale, 2)
        height, width = (side - side % scale for side in recorded.shape)
        if not height * width:
            raise InputError(f"it is too small to shrink {scale} times")
        reference = recorded[:height, :width]
        return block_centres(reference, scale), reference

    def _scale_between(self, seen: np.ndarray, reference: np.ndarray) -> int:
        allowed = SCALES if self.settings.scale == "auto" else (int(self.settings.scale),)
        for scale in allowed:
            if reference.shape == (scale * seen.shape[0], scale * seen.shape[1]):
                return scale
        raise InputError(
            f"the truth is {reference.shape[1]}x{reference.shape[0]}, which is not "
            f"{' or '.join(map(str, allowed))} times the depth's {seen.shape[1]}x{seen.shape[0]}"
        )
