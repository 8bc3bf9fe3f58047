"""The reference pages and the packaging must match the code."""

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
