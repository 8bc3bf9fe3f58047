"""Depth super-resolution and stereo confidence for robots. Importing this needs no ROS."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from depth_sr_ros.dependencies import activate
from depth_sr_ros.errors import InputError

if TYPE_CHECKING:
    from depth_sr_ros.confidence.estimator import ConfidenceEstimator
    from depth_sr_ros.depth.stream import DepthStream
    from depth_sr_ros.depth.upsampler import Upsampler
    from depth_sr_ros.matching.matcher import Matcher

__version__ = "0.1.0"
__all__ = ["ConfidenceEstimator", "DepthStream", "InputError", "Matcher", "Upsampler"]

# Imported on first use: torch takes seconds to load, and `depth-sr --help` must not wait for it.
_HOMES = {
    "ConfidenceEstimator": "confidence.estimator",
    "DepthStream": "depth.stream",
    "Matcher": "matching.matcher",
    "Upsampler": "depth.upsampler",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    activate()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
