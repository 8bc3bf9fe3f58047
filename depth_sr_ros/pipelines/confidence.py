"""stereo_confidence_node without ROS: disparity, or a pair to match, in; confidence out."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from depth_sr_ros.confidence.estimator import ConfidenceEstimator
from depth_sr_ros.errors import InputError
from depth_sr_ros.messages.disparity import Disparity, decode_disparity, encode_disparity
from depth_sr_ros.messages.images import decode_costs, decode_grey, decode_map, encode_image
from depth_sr_ros.messages.types import DISPARITY_IMAGE, IMAGE, Message, header_of
from depth_sr_ros.pipelines.base import Frame, Outputs, Pipeline, Warn
from depth_sr_ros.pipelines.matcher import PAIR, PAIR_INFOS, MatcherPipeline
from depth_sr_ros.pipelines.settings import ConfidenceSettings

_INPUTS_FOR = {"costs": ("cost_volume",), "images": PAIR, "confidence": ("external_confidence",)}


class ConfidencePipeline(Pipeline[ConfidenceSettings]):
    """Its inputs follow from the settings: only what the measure can use is asked for."""

    def __init__(self, settings: ConfidenceSettings, warn: Warn | None = None) -> None:
        super().__init__(settings, warn)
        self.estimator = ConfidenceEstimator(
            settings.measure, settings.tolerance, settings.device, model=settings.confidence_model or None
        )
        self.device = self.estimator.device
        self.outputs = {"confidence": IMAGE, "disparity_filtered": DISPARITY_IMAGE}
        needed = [name for need in sorted(self.estimator.needs) for name in _INPUTS_FOR[need]]
        self._matcher = MatcherPipeline(settings, warn) if settings.matcher else None
        if self._matcher:
            self.required = (*PAIR, *(name for name in needed if name == "external_confidence"))
            self.inputs = dict.fromkeys(self.required, IMAGE) | self._matcher.inputs
            self.outputs["disparity"] = DISPARITY_IMAGE
        else:
            self.required = ("disparity", *needed)
            if self.estimator.uses_costs and "cost_volume" not in needed:
                self.optional = ("cost_volume",)
            self.inputs = {"disparity": DISPARITY_IMAGE} | dict.fromkeys([*needed, *self.optional], IMAGE)

    def accept(self, name: str, message: Message) -> Frame | None:
        if self._matcher and name in PAIR_INFOS:
            return self._matcher.accept(name, message)
        return super().accept(name, message)

    def process(self, frame: Frame, wanted: Collection[str]) -> Outputs:
        header, threshold = header_of(frame[self.required[0]]), self.settings.threshold
        filtering = "disparity_filtered" in wanted
        if filtering and not self.estimator.can_filter(threshold):
            filtering = False
            self.warn(
                f"the measure {self.settings.measure} only ranks the pixels of a frame, so it has no default "
                "threshold; set threshold to get disparity_filtered"
            )
        disparity, evidence = self._evidence(frame)
        if self._matcher and "disparity" in wanted:
            yield "disparity", encode_disparity(disparity, header)
        if not (filtering or "confidence" in wanted):
            return
        confidence = self.estimator(**evidence)
        if "confidence" in wanted:
            yield "confidence", encode_image(confidence, header)
        if filtering:
            kept = self.estimator.kept(confidence, threshold)
            yield "disparity_filtered", encode_disparity(disparity, header, keep=kept)

    def warm_up(self) -> None:
        self.estimator.warm_up()
        if self._matcher:
            self._matcher.warm_up()
        elif "cost_volume" in self.inputs:
            costs = np.random.default_rng(0).integers(0, 256, (32, 32, 16))
            image = costs[..., 0]
            for element in (np.uint8, np.float32):  # each type of volume has its own kernels
                self.estimator(
                    costs.argmin(2), costs.astype(element), left=image, right=image, confidence=image
                )

    def _evidence(self, frame: Frame) -> tuple[Disparity, dict[str, Any]]:
        """The frame's disparity, and the estimator's arguments."""
        settings = self.settings
        evidence: dict[str, Any]
        if self._matcher:
            pair = self._matcher.match(frame)
            disparity = pair.disparity
            evidence = {
                "disparity": pair.shifts,
                "costs": pair.costs,
                "min_disparity": settings.min_disparity,
            }
            if "images" in self.estimator.needs:
                evidence |= {"left": pair.left, "right": pair.right}
        else:
            disparity = decode_disparity(frame["disparity"], settings.byte_order)
            evidence = {"disparity": disparity.pixels, "min_disparity": round(disparity.minimum)}
            if "cost_volume" in frame:
                evidence |= self._with_volume(disparity, frame["cost_volume"])
            if PAIR[0] in frame:
                left, right = (decode_grey(frame[name], settings.byte_order) for name in PAIR)
                evidence |= {"left": left, "right": right}
        if "external_confidence" in frame:
            external = decode_map(frame["external_confidence"], settings.byte_order)
            evidence["confidence"] = (
                -external if settings.external_polarity == "lower_is_better" else external
            )
        return disparity, evidence

    def _with_volume(self, disparity: Disparity, volume: Message) -> dict[str, Any]:
        height, width = disparity.pixels.shape
        if (volume.height, volume.width) != (height, width):
            raise InputError(
                f"the cost volume is {volume.width}x{volume.height}, but its disparity is {width}x{height}"
            )
        given = self.settings.volume_min_disparity
        first = disparity.minimum if given == "auto" else float(given)
        # Unequal principal points leave a fraction, which the volume's whole channels do not have.
        return {
            "disparity": disparity.pixels - np.float32(first - round(first)),
            "costs": decode_costs(volume, self.settings.byte_order),
            "min_disparity": round(first),
        }
