"""The settings that replay has no use for."""

from __future__ import annotations

from dataclasses import dataclass

from depth_sr_ros.pipelines.declaration import Settings, setting


@dataclass(frozen=True)
class StreamSettings(Settings):
    """What only a live node needs."""

    image_transport: str = setting(
        "raw",
        "Read camera images from the subtopic of this name, such as IMAGE/compressedDepth. If you give "
        "that subtopic as the image topic, leave this at raw.",
        choices=("raw", "compressed", "compressedDepth", "zstd"),
    )
    input_reliability: str = setting(
        "auto",
        "auto is reliable while every publisher offers it, and best-effort otherwise.",
        choices=("auto", "reliable", "best_effort"),
    )
    stale_after: float = setting(
        2.0, "Diagnostics go stale after this long without input.", limits=(0.1, 3600), unit="s", live=True
    )
