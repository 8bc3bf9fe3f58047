"""Imports point one way, and only the nodes and the demo know rclpy."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "depth_sr_ros"
LAYERS = [
    {"errors"},
    {"atomic", "dependencies", "kernels", "tuning"},
    {"models"},
    {"depth"},
    {"matching"},
    {"confidence"},
    {"stereo"},
    {"messages"},
    {"pipelines"},
    {"nodes"},
    {"files"},
    {"scoring"},
    {"replay"},
    {"simulation"},
    {"training"},
    {"evaluation"},
    {"demo"},
    {"cli"},
    {"__main__", "executables"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "__init__.py"]


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_each_layer_imports_only_lower_ones():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {'.'.join(parts)}"
        for path in MODULES
        for parts in imported_by(path)
        if parts[0] == "depth_sr_ros"
        and parts[1] != layer_of(path)
        # The package's own names lead to depth, matching and confidence.
        and LEVEL.get(parts[1], LEVEL["confidence"]) >= LEVEL[layer_of(path)]
    ]
    assert upward == []


@pytest.mark.parametrize("library", ["rclpy", "rcl_interfaces", "sensor_msgs", "stereo_msgs"])
def test_only_the_nodes_import_ros(library):
    importers = {
        layer_of(path) for path in MODULES if any(parts[0] == library for parts in imported_by(path))
    }
    assert importers <= {"nodes", "demo"}


def test_torch_jit_stays_behind_the_runtime():
    named = re.compile(r"torch\.jit|import.*\bjit\b")
    assert {layer_of(path) for path in MODULES if named.search(path.read_text("utf-8"))} == {"models"}


LEAN = """
import sys
from depth_sr_ros.pipelines.catalogue import open_pipeline
from depth_sr_ros.pipelines.settings import ConfidenceSettings, DepthSettings
for settings in (DepthSettings(), ConfidenceSettings(matcher=True)):
    open_pipeline(settings).warm_up()
print(*sys.modules)
"""
RESEARCH = ("depth.paper", "confidence.measures", "confidence.learned", "files", "simulation", "training")


def test_a_node_with_default_settings_imports_no_research_code():
    modules = subprocess.run(
        [sys.executable, "-c", LEAN], check=True, capture_output=True, text=True
    ).stdout.split()
    assert "depth_sr_ros.depth.stream" in modules
    assert [
        name for name in modules if name.removeprefix("depth_sr_ros.").startswith(RESEARCH) and "." in name
    ] == []
