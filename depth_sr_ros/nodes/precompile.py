"""`python -m depth_sr_ros.nodes.precompile` compiles the nodes' kernels into numba's cache. No rclpy.

setup.py runs this during `colcon build`, so that a first launch is as quick as later ones.
"""

from __future__ import annotations

import sys

from depth_sr_ros.dependencies import activate, advice_for

# Between them, these reach the kernels of every node, matcher and family of measures.
CONFIGURATIONS: list[tuple[str, dict[str, object]]] = [
    ("depth_sr_node", {}),
    ("stereo_confidence_node", {}),
    ("stereo_confidence_node", {"matcher": True}),
    ("stereo_confidence_node", {"measure": "pkr+"}),
    ("stereo_matcher_node", {"method": "ad-census"}),
    ("stereo_matcher_node", {"method": "mc-cnn"}),
]


def precompile() -> None:
    from depth_sr_ros.pipelines.catalogue import open_pipeline
    from depth_sr_ros.pipelines.settings import NODE_SETTINGS

    for executable, values in CONFIGURATIONS:
        open_pipeline(NODE_SETTINGS[executable].from_values(values | {"device": "cpu"})).warm_up()


if __name__ == "__main__":
    activate()
    try:
        precompile()
    except ImportError as error:
        sys.exit(f"the kernels will be compiled at the first launch instead: {advice_for(error)}")
