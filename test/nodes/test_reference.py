"""The reference pages and the packaging must match the code."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from depth_sr_ros import __version__
from depth_sr_ros.pipelines.catalogue import open_pipeline
from depth_sr_ros.pipelines.settings import ALL_SETTINGS, NODE_SETTINGS

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs/nodes.md").read_text("utf-8")
VARIANTS = {"stereo_confidence_node": [{}, {"matcher": True, "measure": "external+"}]}


def documented_topics(node, heading):
    section = REFERENCE.split(f"\n## {node}\n")[1].split(f"### {heading}\n")[1].split("###")[0]
    rows = re.findall(r"^\| `(\S+)` \| (\w+)/(\w+) \|", section, re.MULTILINE)
    return {topic: f"{package}/msg/{name}" for topic, package, name in rows}


@pytest.mark.parametrize("node", NODE_SETTINGS)
def test_the_documented_topics_are_the_pipelines(node):
    inputs, outputs = {}, {}
    for values in VARIANTS.get(node, [{}]):
        pipeline = open_pipeline(NODE_SETTINGS[node].from_values(values))
        inputs |= pipeline.inputs
        outputs |= pipeline.outputs
    assert documented_topics(node, "Subscribed topics") == inputs
    assert documented_topics(node, "Published topics") == outputs


def test_the_generated_tables_are_current_and_complete():
    subprocess.run([sys.executable, ROOT / "scripts/update_reference.py", "--check"], check=True)
    assert not [name for name in ALL_SETTINGS if f"| `{name}`" not in REFERENCE]


def test_package_xml_has_the_packages_version():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__


def test_installing_keeps_what_is_new_enough_and_upgrades_the_rest():
    spec = importlib.util.spec_from_file_location("installer", ROOT / "scripts/install_dependencies.py")
    installer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(installer)

    def asked_of_pip(**present):
        installer.installed_version = present.get
        wanted = installer.what_to_install(installer.declared_requirements([]))
        return [name for name in wanted if name.startswith(("numpy", "torch", "opencv"))]

    assert asked_of_pip(numpy="1.21.5", torch="2.1.0a0+41361538.nv23.06", cv2="4.5.4") == ["numpy==1.21.5"]
    assert asked_of_pip(numpy="1.19.0", torch="1.8.1") == [
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        installer.TESTED_TORCH,
    ]
