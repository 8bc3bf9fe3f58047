"""The documented import path of `checked_frame`."""

from depth_sr_ros.matching.inputs import checked_frame

__all__ = ["checked_frame"]
