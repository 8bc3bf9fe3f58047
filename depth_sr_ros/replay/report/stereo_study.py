"""Measures what a confidence threshold keeps on a recording, and with truth, how much of that is wrong."""

from __future__ import annotations

import math
import statistics
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Topic
from depth_sr_ros.messages.disparity import Disparity, decode_disparity
from depth_sr_ros.messages.images import decode_map
from depth_sr_ros.messages.types import DISPARITY_IMAGE, Message
from depth_sr_ros.pipelines.base import Frame
from depth_sr_ros.pipelines.confidence import ConfidencePipeline
from depth_sr_ros.pipelines.depth_input import DepthInput
from depth_sr_ros.pipelines.settings import DepthSettings
from depth_sr_ros.replay.jobs import Job
from depth_sr_ros.replay.report.study import FrameByFrameStudy, Scored, mean
from depth_sr_ros.scoring.sparsification import optimal_auc, scored_pixels, sparsification_curve

STEPS = np.arange(101) / 100  # thresholds, and densities
_MEANS = ("valid_percent", "kept_percent", "wrong_percent", "wrong_kept_percent", "auc", "optimal_auc")


def _at_least(confidence: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many of (N,) `confidence` reach each threshold."""
    return len(confidence) - np.searchsorted(np.sort(confidence), thresholds.astype(np.float32))


class StereoStudy(FrameByFrameStudy):
    def __init__(self, job: Job, truth: Topic | None, most: int, depth: DepthSettings) -> None:
        super().__init__(job, truth, most)
        assert isinstance(job.pipeline, ConfidencePipeline)
        self.settings, self._estimator = job.pipeline.settings, job.pipeline.estimator
        given = self.settings.threshold
        self.threshold = given if self._estimator.can_filter(given) else None
        self._true_depth = DepthInput(depth, truth.name if truth else "", job.pipeline.warn)
        self._totals: dict[str, np.ndarray] = {}
        job.pipeline.warm_up()

    def score(self, frame: Frame, truth: Message | None) -> Scored:
        start = perf_counter()
        outputs = dict(self.job.pipeline.process(frame, ["confidence", "disparity"]))
        figures = {"ms": 1000 * (perf_counter() - start)}
        disparity = decode_disparity(
            (frame | outputs)["disparity"], "auto" if self.settings.matcher else self.settings.byte_order
        )
        confidence, valid = decode_map(outputs["confidence"]), np.isfinite(disparity.pixels)
        kept = valid & self._estimator.kept(confidence, self.threshold or 0, disparity=disparity.pixels)
        figures |= {"valid_percent": 100 * float(valid.mean()), "kept_percent": 100 * float(kept.mean())}
        curves = {"kept": _at_least(confidence[valid], STEPS) / valid.size}
        if truth:
            scored, wrong = scored_pixels(
                disparity.pixels, self._truth(truth, disparity), self.settings.tolerance
            )
            if not len(wrong):
                raise InputError("no pixel has both a disparity and a truth")
            ranked = sparsification_curve(confidence[scored], wrong)
            figures |= {
                "wrong_percent": 100 * float(wrong.mean()),
                "wrong_kept_percent": 100 * float(wrong[kept[scored]].mean())
                if kept[scored].any()
                else math.nan,
                "auc": float(ranked.mean()),
                "optimal_auc": optimal_auc(wrong),
            }
            left = _at_least(confidence[scored], STEPS)
            counts = np.ceil(STEPS[1:] * len(wrong)).astype(int)
            curves |= {
                "error": ranked[counts - 1],
                "optimal": (1 - (len(wrong) - wrong.sum()) / counts).clip(0),
                "wrong": _at_least(confidence[scored][wrong], STEPS) / left.clip(1),
                "any_left": left > 0,
            }
        self._totals = {name: self._totals.get(name, 0) + curve for name, curve in curves.items()}
        maps = {
            "disparity": disparity.pixels,
            "confidence": confidence,
            "kept": np.where(kept, disparity.pixels, np.nan),
        }
        badness = np.nan_to_num(figures["wrong_kept_percent"]) if truth else -figures["kept_percent"]
        return Scored(figures, maps, float(badness))

    def summary(self) -> dict[str, Any]:
        percent = {name: (100 * total / len(self.frames)).tolist() for name, total in self._totals.items()}
        summary = {
            "measure": Path(self.settings.measure).name,
            "tolerance_px": self.settings.tolerance,
            "threshold": self.threshold,
            **{key: mean(frame[key] for frame in self.frames) for key in _MEANS if key in self.frames[0]},
            "ms": statistics.median(frame["ms"] for frame in self.frames),
        }
        density = {"threshold": STEPS.tolist(), "kept_percent": percent["kept"]}
        if not self.truth:
            return summary | {"density": density}
        with np.errstate(invalid="ignore"):
            density["wrong_kept_percent"] = (100 * self._totals["wrong"] / self._totals["any_left"]).tolist()
        sparsification = {
            "density_percent": list(range(1, len(STEPS))),
            "wrong_percent": percent["error"],
            "optimal_wrong_percent": percent["optimal"],
        }
        return summary | {"density": density, "sparsification": sparsification}

    def _truth(self, message: Message, disparity: Disparity) -> np.ndarray:
        if message.__msgtype__ == DISPARITY_IMAGE:
            pixels = decode_disparity(message).pixels
        elif disparity.focal_length * disparity.baseline > 0:
            metres, _ = self._true_depth.decode(message)
            pixels = np.where(
                np.isfinite(metres), disparity.focal_length * disparity.baseline / metres, np.nan
            )
        else:
            raise InputError("its f or t is 0, so depth cannot serve as its truth")
        if pixels.shape != disparity.pixels.shape:
            sizes = [f"{each.shape[1]}x{each.shape[0]}" for each in (pixels, disparity.pixels)]
            raise InputError(f"the truth is {sizes[0]}, but the disparity is {sizes[1]}")
        return pixels
