"""The pipeline that belongs to a group of settings."""

from __future__ import annotations

from depth_sr_ros.pipelines.base import Pipeline, Warn
from depth_sr_ros.pipelines.settings import (
    ConfidenceSettings,
    DepthSettings,
    MatcherSettings,
    PipelineSettings,
)


def open_pipeline(settings: PipelineSettings, warn: Warn | None = None) -> Pipeline:
    """Imports only the pipeline asked for, which saves a node the others' start-up time."""
    if isinstance(settings, DepthSettings):
        from depth_sr_ros.pipelines.depth import DepthPipeline

        return DepthPipeline(settings, warn)
    if isinstance(settings, ConfidenceSettings):
        from depth_sr_ros.pipelines.confidence import ConfidencePipeline

        return ConfidencePipeline(settings, warn)
    if isinstance(settings, MatcherSettings):
        from depth_sr_ros.pipelines.matcher import MatcherPipeline

        return MatcherPipeline(settings, warn)
    raise TypeError(f"no pipeline takes {type(settings).__name__}")
