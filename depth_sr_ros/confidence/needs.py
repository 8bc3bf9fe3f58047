"""What a measure may need besides the disparity, and the names that each interface has for it."""

from __future__ import annotations

from typing import NamedTuple


class Need(NamedTuple):
    description: str
    arguments: tuple[str, ...]  # of a ConfidenceEstimator's call
    topics: tuple[str, ...]  # of the node
    options: tuple[str, ...]  # of `depth-sr confidence`


NEEDS = {
    "costs": Need("the cost volume", ("costs",), ("cost_volume",), ("--costs",)),
    "images": Need(
        "both images", ("left", "right"), ("left/image_rect", "right/image_rect"), ("--left", "--right")
    ),
    "confidence": Need(
        "the map to refine", ("confidence",), ("external_confidence",), ("--external-confidence",)
    ),
}
