"""The settings that replay has no use for."""

from __future__ import annotations

from dataclasses import dataclass

from depth_sr_ros.pipelines.declaration import Settings, setting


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
