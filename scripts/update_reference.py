#!/usr/bin/env python3
"""Write config/params.yaml and the generated tables under docs/ from the declarations in the code."""

import argparse
import re
import sys
import textwrap
from pathlib import Path

import yaml

from depth_sr_ros.nodes.launch_plan import LAUNCH_ARGUMENTS
from depth_sr_ros.pipelines.cameras import CAMERAS
from depth_sr_ros.pipelines.declaration import spelled
from depth_sr_ros.pipelines.settings import (
    ConfidenceSettings,
    DepthSettings,
    MatcherSettings,
    PipelineSettings,
    StreamSettings,
)

ROOT = Path(__file__).resolve().parents[1]


def added_by(group, base):
    return {name: declared for name, declared in group.declared().items() if name not in base.declared()}


GROUPS = {
    "every node": PipelineSettings.declared() | StreamSettings.declared(),
    "depth_sr_node": added_by(DepthSettings, PipelineSettings),
    "stereo_confidence_node": added_by(ConfidenceSettings, MatcherSettings),
    "stereo_matcher_node": added_by(MatcherSettings, PipelineSettings),
}


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def settings_table(settings):
    rows = [
        [
            f"`{name}`" + " (live)" * declared.live,
            f"`{spelled(declared.default)}`" if declared.default != "" else "",
            declared.allowed,
            declared.description,
        ]
        for name, declared in settings.items()
    ]
    return table(["Name", "Default", "Values", "Meaning"], rows)


def tables():
    presets = [
        [f"`{name}`", each.driver, f"`{each.topic}`", each.geometry, f"{1000 * each.unit:.3g} mm"]
        for name, each in CAMERAS.items()
    ]
    return {
        name: settings_table(group) for name, group in (GROUPS | {"launch": LAUNCH_ARGUMENTS}).items()
    } | {"presets": table(["`camera:=`", "Driver", "Depth topic", "Geometry", "16-bit unit"], presets)}


def params_file():
    lines = ["# Every parameter at its default. Copy this, and pass the copy as params_file:=FILE.", "/**:"]
    lines.append("  ros__parameters:")
    written = set()  # a setting of two nodes stands once, or editing its first line would do nothing
    for title, group in GROUPS.items():
        lines += ["", f"    # ---- {title}"]
        for name, declared in group.items():
            if name in written:
                continue
            written.add(name)
            allowed = "" if declared.allowed == "text" else f" Values: {declared.allowed}."
            lines += [f"    # {line}" for line in textwrap.wrap(declared.description + allowed, 100)]
            lines.append(f"    {yaml.safe_dump({name: declared.default}).strip()}")
    return "\n".join(lines) + "\n"


def current_texts():
    yield ROOT / "config/params.yaml", params_file()
    generated = tables()
    for page in (ROOT / "docs/nodes.md", ROOT / "docs/cameras.md"):
        marked_table = r"(<!-- generated: (.+) -->\n)(?:\|.*\n)*"
        yield (
            page,
            re.sub(marked_table, lambda found: found[1] + generated[found[2]], page.read_text("utf-8")),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; fail if a file is out of date")
    args = parser.parse_args()
    for path, text in current_texts():
        if not args.check:
            path.write_text(text, "utf-8")
        elif path.read_text("utf-8") != text:
            sys.exit(f"{path} is out of date; run {sys.argv[0]}")


if __name__ == "__main__":
    main()
