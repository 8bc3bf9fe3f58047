"""The documented import path of `Evidence`."""

from depth_sr_ros.confidence.measures.evidence import Evidence

__all__ = ["Evidence"]
