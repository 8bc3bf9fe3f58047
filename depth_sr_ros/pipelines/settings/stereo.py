"""The settings of the two stereo nodes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from depth_sr_ros.pipelines.declaration import setting, unless_auto
from depth_sr_ros.pipelines.settings.cloud import CloudSettings
from depth_sr_ros.pipelines.settings.common import PipelineSettings

if TYPE_CHECKING:
    from depth_sr_ros.messages.pairing import Pairer


@dataclass(frozen=True)
class MatcherSettings(PipelineSettings):
    method: str = setting("sgm", "The stereo matcher.", choices=("sgm", "ad-census", "mc-cnn"))
    disparities: int = setting(128, "How many disparities the matcher searches.", limits=(2, 1024))
    min_disparity: int = setting(
        0, "The first disparity that the matcher searches.", limits=(-1024, 1024), unit="px"
    )
    matcher_model: str = setting("", "A model file for mc-cnn, in place of the shipped one.")
    sync_tolerance: float | str = setting(
        "auto",
        "Inputs whose stamps differ by no more than this make one frame. auto is a tenth of the frame "
        "period, and at most 5 ms. Half the period or more is never allowed.",
        kind=float,
        limits=(0, 1),
        choices=("auto",),
        unit="s",
    )
    queue_size: int = setting(
        10,
        "How many messages of each input may wait for their partners. Replay keeps more.",
        limits=(1, 1000),
    )

    def pairer(self) -> Pairer:
        from depth_sr_ros.messages.pairing import Pairer  # not above: the launch file has no numpy

        return Pairer(self.queue_size, unless_auto(self.sync_tolerance))


@dataclass(frozen=True)
class ConfidenceSettings(CloudSettings, MatcherSettings):
    matcher: bool = setting(False, "Read the stereo pair and match it here, so no cost volume crosses DDS.")
    measure: str = setting(
        "fused", "fused, a measure such as pkr or pkr+, external+ (refines external_confidence) or a file."
    )
    confidence_model: str = setting("", "A model file for the measure, in place of the shipped one.")
    tolerance: int = setting(3, "The error in pixels up to which a disparity is right.", choices=(1, 3))
    threshold: float | str = setting(
        "auto",
        "disparity_filtered and depth keep pixels of at least this confidence. Only fused has auto, which "
        "asks less of thin things in front.",
        kind=float,
        limits=(0, 1),
        choices=("auto",),
        live=True,
    )
    volume_min_disparity: float | str = setting(
        "auto",
        "The disparity of cost_volume's channel 0; auto is the disparity message's min_disparity.",
        kind=float,
        limits=(-1024, 1024),
        choices=("auto",),
        unit="px",
    )
    external_polarity: str = setting(
        "higher_is_better",
        "How external_confidence is read.",
        choices=("higher_is_better", "lower_is_better"),
    )
