"""Every setting of the three nodes. A name means the same in each, so one params file serves all."""

from __future__ import annotations

from depth_sr_ros.pipelines.declaration import Setting, Settings
from depth_sr_ros.pipelines.settings.common import PipelineSettings
from depth_sr_ros.pipelines.settings.depth import DepthSettings
from depth_sr_ros.pipelines.settings.live import StreamSettings
from depth_sr_ros.pipelines.settings.stereo import ConfidenceSettings, MatcherSettings

NODE_SETTINGS: dict[str, type[PipelineSettings]] = {
    "depth_sr_node": DepthSettings,
    "stereo_confidence_node": ConfidenceSettings,
    "stereo_matcher_node": MatcherSettings,
}
_GROUPS: list[type[Settings]] = [*NODE_SETTINGS.values(), StreamSettings]
ALL_SETTINGS: dict[str, Setting] = {
    name: declared for group in _GROUPS for name, declared in group.declared().items()
}
