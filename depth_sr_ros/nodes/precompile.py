"""`python -m depth_sr_ros.nodes.precompile` compiles the nodes' kernels into numba's cache. No rclpy.

setup.py runs this during `colcon build`, so that a first launch is as quick as later ones.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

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
_USES_NUMBA = re.compile(rb"^(from|import) .*\b(numba|kernels|compiled)\b", re.MULTILINE)


def forget_outdated_kernels(package: Path) -> None:
    """numba watches only a kernel's own file, and would keep what it inlined from one that has changed."""
    cached = list(package.rglob("*.nb[ic]"))
    sources = [file for file in package.rglob("*.py") if _USES_NUMBA.search(file.read_bytes())]
    if cached and max(map(_changed_at, sources)) > min(map(_changed_at, cached)):
        for file in cached:
            file.unlink()


def _changed_at(file: Path) -> float:
    return file.stat().st_mtime


def precompile() -> None:
    from depth_sr_ros.pipelines.catalogue import open_pipeline
    from depth_sr_ros.pipelines.settings import NODE_SETTINGS

    for executable, values in CONFIGURATIONS:
        open_pipeline(NODE_SETTINGS[executable].from_values(values | {"device": "cpu"})).warm_up()


if __name__ == "__main__":
    activate()
    forget_outdated_kernels(Path(__file__).parents[1])
    try:
        precompile()
    except ImportError as error:
        sys.exit(f"the kernels will be compiled at the first launch instead: {advice_for(error)}")
