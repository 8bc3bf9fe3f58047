"""Every setting of the three nodes. A name means the same in each, so one params file serves all."""

from __future__ import annotations

from dataclasses import dataclass

from depth_sr_ros.errors import InputError
from depth_sr_ros.pipelines.cameras import CAMERAS
from depth_sr_ros.pipelines.declaration import Setting, Settings, setting


@dataclass(frozen=True)
class PipelineSettings(Settings):
    device: str = setting("auto", "Where networks run: auto (CUDA if present), cpu, cuda or cuda:N.")
    threads: int = setting(0, "CPU threads to compute on; 0 is the libraries' default.", limits=(0, 1024))
    byte_order: str = setting(
        "auto", "Overrules the input's is_bigendian flag.", choices=("auto", "little", "big")
    )


@dataclass(frozen=True)
class DepthSettings(PipelineSettings):
    scale: int | str = setting(
        "auto",
        "Enlargement; auto is the largest that keeps the output within 2.1 megapixels.",
        choices=("auto", 1, 2, 4),
    )
    model: str = setting("sensor", "The depth model: sensor, clean, paper or a model file.")
    camera: str = setting("none", "Preset for a driver's topic and geometry.", choices=("none", *CAMERAS))
    depth_unit: float = setting(
        0.001, "One count of 16-bit depth, in and out. Float depth is in metres.", limits=(1e-6, 1), unit="m"
    )
    geometry: str = setting(
        "auto",
        "What pixels mean to the cloud: rectified (Z, by P), distorted (Z, by K and D) or radial (distance "
        "along the ray, by K and D). auto is the preset's; else rectified if D is zero, R is a rotation or "
        "the topic is named as rectified; else distorted.",
        choices=("auto", "rectified", "distorted", "radial"),
    )
    cloud_stride: int = setting(
        1, "The cloud takes every nth output pixel along each axis.", limits=(1, 64), live=True
    )
    min_range: float = setting(
        0.0, "Nearer depth is left out of the cloud.", limits=(0, 10_000), unit="m", live=True
    )
    max_range: float = setting(
        0.0, "Farther depth is left out of the cloud; 0 is no limit.", limits=(0, 10_000), unit="m", live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.max_range <= self.min_range:
            raise InputError(f"max_range ({self.max_range:g}) must be above min_range ({self.min_range:g})")


@dataclass(frozen=True)
class MatcherSettings(PipelineSettings):
    method: str = setting("sgm", "The stereo matcher.", choices=("sgm", "ad-census", "mc-cnn"))
    disparities: int = setting(128, "How many disparities the matcher searches.", limits=(2, 1024))
    min_disparity: int = setting(
        0, "The first disparity that the matcher searches.", limits=(-1024, 1024), unit="px"
    )
    matcher_model: str = setting("", "A model file for mc-cnn, in place of the shipped one.")


@dataclass(frozen=True)
class ConfidenceSettings(MatcherSettings):
    matcher: bool = setting(False, "Read the stereo pair and match it here, so no cost volume crosses DDS.")
    measure: str = setting(
        "fused", "fused, a measure such as pkr or pkr+, external+ (refines external_confidence) or a file."
    )
    confidence_model: str = setting("", "A model file for the measure, in place of the shipped one.")
    tolerance: int = setting(3, "The error in pixels up to which a disparity is right.", choices=(1, 3))
    threshold: float | str = setting(
        "auto",
        "disparity_filtered keeps pixels of at least this confidence. Only fused has an auto value.",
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


@dataclass(frozen=True)
class StreamSettings(Settings):
    """What only a live node needs."""

    image_transport: str = setting(
        "raw",
        "Read camera images from this subtopic. A topic that already ends so needs no setting.",
        choices=("raw", "compressed", "compressedDepth"),
    )
    input_reliability: str = setting(
        "auto",
        "auto is reliable while every publisher offers it, and best-effort otherwise.",
        choices=("auto", "reliable", "best_effort"),
    )
    stale_after: float = setting(
        2.0, "Diagnostics go stale after this long without input.", limits=(0.1, 3600), unit="s", live=True
    )


NODE_SETTINGS: dict[str, type[PipelineSettings]] = {
    "depth_sr_node": DepthSettings,
    "stereo_confidence_node": ConfidenceSettings,
    "stereo_matcher_node": MatcherSettings,
}
_GROUPS: list[type[Settings]] = [*NODE_SETTINGS.values(), StreamSettings]
ALL_SETTINGS: dict[str, Setting] = {
    name: declared for group in _GROUPS for name, declared in group.declared().items()
}
