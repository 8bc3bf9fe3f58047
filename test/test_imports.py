"""Imports point one way, and only the nodes and the demo know rclpy."""

import ast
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
    assert {layer_of(path) for path in MODULES if "torch.jit.script" in path.read_text("utf-8")} == {"models"}
