"""Scores what the depth node would publish for a bag, beside the filters that its owner already has."""

from __future__ import annotations

import math
import statistics
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from depth_sr_ros.depth.scales import SCALES
from depth_sr_ros.depth.stream import LONGEST_GAP
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Bag, Topic
from depth_sr_ros.messages.types import Message, stamp_of
from depth_sr_ros.pipelines.depth import DepthPipeline
from depth_sr_ros.replay.jobs import Job
from depth_sr_ros.replay.report.depth_figures import (
    LEAST_LATER,
    Reference,
    accuracy_figures,
    own_reference,
    plain_figures,
)
from depth_sr_ros.replay.report.depth_samples import BILATERAL, LIBREALSENSE, RAW, Sample, Sampler, finite
from depth_sr_ros.replay.report.study import OURS, Scored, Study, mean
from depth_sr_ros.replay.run import frames_of
from depth_sr_ros.scoring.references import SPAN

EARLIER = 15  # frames that the methods see before a scored one
SHORTEST_BAG = EARLIER + 1 + LEAST_LATER
USUAL_RANGE = 5.0  # metres: beyond it, a cheap camera's noise drowns out the rest
_MOST_REFERENCES, _APART = 12, 10  # each takes about a second, and close ones say the same
_SECOND = 10**9


class DepthStudy(Study):
    def __init__(self, job: Job, truth: Topic | None, most: int) -> None:
        super().__init__(job, truth)
        assert isinstance(job.pipeline, DepthPipeline)
        self.pipeline, self._most = job.pipeline, most
        self.reach = (0.0, math.inf)
        self._sampler = Sampler(job.pipeline)
        self._stamps: list[int] = []
        self._calibrated = False

    def run(self, bag: Bag) -> None:
        if self.truth:
            self._run_with_truth(bag, self.truth)
        else:
            self._run_alone(bag)
        if not self.frames:
            self.job.fail_for_lack_of_frames(*[self.truth] if self.truth else [])

    def summary(self) -> dict[str, Any]:
        judged = [frame for frame in self.frames if "error_percent" in frame["methods"][RAW]]
        methods = {}
        for name in self.frames[0]["methods"]:
            rows = [frame["methods"][name] for frame in self.frames]
            keys = (judged or self.frames)[0]["methods"][name]
            methods[name] = {key: mean(row.get(key, math.nan) for row in rows) for key in keys}
            methods[name]["ms"] = statistics.median(self._sampler.milliseconds.get(name, [math.nan]))
        # The bilateral filter gets the setting that does best on this very bag.
        tried = [name for name in methods if name.startswith(BILATERAL)]
        tuned = min(tried, key=lambda name: methods[name]["error_percent"]) if judged else tried[-1]
        shown = {RAW: RAW, BILATERAL: tuned, LIBREALSENSE: LIBREALSENSE, OURS: OURS}
        steps = [step for step in np.diff(self._stamps) if step > 0]
        return {
            "model": Path(self.pipeline.settings.model).name,
            "reference": ("ground truth" if self.truth else "later frames") if judged else None,
            "why_no_reference": None if judged else self._why_no_reference(),
            "frames_with_reference": len(judged),
            "camera_still": bool(judged) and all(frame["camera_still"] for frame in judged),
            "input_size": self.middle.figures["input_size"],
            "scale": self.middle.figures["scale"],
            "range_m": [self.reach[0], self.reach[1] if self.reach[1] < math.inf else None],
            "rate_hz": _SECOND / float(np.median(steps)) if steps else math.nan,
            "bilateral_setting": tuned.partition(", ")[2],
            "methods": {name: methods[source] for name, source in shown.items() if source in methods},
        }

    def _why_no_reference(self) -> str:
        if len(self._stamps) < SHORTEST_BAG:
            return f"the bag is too short: it has {len(self._stamps)} frames, and {SHORTEST_BAG} are needed"
        if not self._calibrated:
            return "the bag has no usable CameraInfo, so the camera cannot be tracked; give --intrinsics"
        return f"the clips are too short or too fast to track for {LEAST_LATER} frames in a row"

    def _run_alone(self, bag: Bag) -> None:
        count = self.job.main_topic.count
        first, last = min(EARLIER, count - 1), max(count - 1 - SPAN, count // 2 - 3, EARLIER)
        last = max(min(last, count - 1 - LEAST_LATER), first)
        number = min(self._most, _MOST_REFERENCES, (last - first) // _APART + 1)
        chosen = np.linspace(first, last, number).round().astype(int).tolist()
        waiting: list[Sample] = []
        for index, (_, frame) in enumerate(frames_of(bag, self.job)):
            stamp = self.job.stamp_of(frame)
            follows = bool(self._stamps) and 0 < stamp - self._stamps[-1] < LONGEST_GAP * _SECOND
            self._stamps.append(stamp)
            leads_up = bool(chosen) and chosen[0] - index <= EARLIER
            if not leads_up:
                self._sampler.interrupt()
            if not (leads_up or waiting):
                continue
            with self.job.attempt():
                raw = self._sampler.raw(frame)
                while waiting and (
                    not follows
                    or len(waiting[0].later) == SPAN
                    or waiting[0].results[RAW][-1].shape != raw.shape
                ):
                    self._score(waiting.pop(0))
                for sample in waiting:
                    sample.later.append(raw)
                if leads_up:
                    self._sampler.run(frame, raw)
                if leads_up and index >= chosen[0] and np.isfinite(raw).any():
                    waiting.append(self._sampler.sample(frame, stamp, (stamp - self._stamps[0]) / _SECOND))
                    chosen = [each for each in chosen if each > index]
        for sample in waiting:
            self._score(sample)

    def _run_with_truth(self, bag: Bag, topic: Topic) -> None:
        entries = islice(bag.entries([topic]), 0, None, math.ceil(topic.count / self._most) or 1)
        truths = {stamp_of(message): message for entry in entries if (message := self.job.decoded(entry))}
        for _, frame in frames_of(bag, self.job):
            stamp = self.job.stamp_of(frame)
            self._stamps.append(stamp)
            if not any(0 <= wanted - stamp <= _SECOND for wanted in truths):
                self._sampler.interrupt()
                continue
            with self.job.attempt():
                raw = self._sampler.raw(frame)
                truth = self._truth(truths.get(stamp) or next(iter(truths.values())), raw)
                self._sampler.run(frame, raw)
                if truths.pop(stamp, None):
                    if not np.isfinite(truth).any() or not np.isfinite(raw).any():
                        raise InputError("it has no valid depth to score")
                    seconds = (stamp - self._stamps[0]) / _SECOND
                    self._score(self._sampler.sample(frame, stamp, seconds), Reference(truth))

    def _truth(self, message: Message, raw: np.ndarray) -> np.ndarray:
        """Its metres. An enlarged truth decides an automatic scale."""
        truth, settings = finite(self.pipeline.source.decode(message)[0]), self.pipeline.settings
        scale = len(truth) // len(raw)
        if scale not in SCALES or truth.shape != (scale * len(raw), scale * raw.shape[1]):
            raise InputError(
                f"the truth is {truth.shape[1]}x{len(truth)}, which is not 1, 2 or 4 times "
                f"the depth's {raw.shape[1]}x{len(raw)}"
            )
        if settings.scale == "auto" and scale not in (1, self.pipeline.upsampler.scale_for(*raw.shape)):
            self.pipeline.change_settings(replace(settings, scale=scale))
        return truth

    def _score(self, sample: Sample, truth: Reference | None = None) -> None:
        raw, settings = sample.results[RAW][-1], self.pipeline.settings
        if not self.frames:
            # A camera that sees mostly far things is judged on those.
            usual = math.inf if truth else max(USUAL_RANGE, float(np.nanpercentile(raw, 25)) * 1.5)
            self.reach = settings.min_range, settings.max_range or usual
        self._calibrated |= sample.lens is not None
        methods, reference = plain_figures(sample, self.reach), truth or own_reference(sample, self.reach)
        maps = {"raw": np.array(sample.results[RAW]), "result": np.array(sample.results[OURS])}
        if reference:
            accuracy = accuracy_figures(sample, reference.metres, self.reach, bool(truth))
            methods, maps["reference"] = (
                {name: accuracy[name] | methods[name] for name in methods},
                reference.metres,
            )
        figures = {
            "stamp_ns": sample.stamp,
            "seconds": sample.seconds,
            "input_size": raw.shape[::-1],
            "scale": maps["result"].shape[1] // len(raw),
            "focal_length": sample.lens and sample.lens.pinhole[0],
            "camera_still": bool(reference and reference.camera_still),
            "methods": methods,
        }
        badness = np.nan_to_num(methods[OURS].get("mae_mm", methods[OURS].get("error_percent", -1)), nan=-1)
        self.keep(
            Scored(figures, maps, badness),
            len(self._stamps) <= self.job.main_topic.count // 2 + SPAN * (not truth),
        )
