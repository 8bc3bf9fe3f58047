"""Command-line options made from the nodes' settings."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import Any

from depth_sr_ros.pipelines.declaration import spelled
from depth_sr_ros.pipelines.settings import ALL_SETTINGS


def add_setting_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    """An option such as --depth-unit for each named setting."""
    for name in dict.fromkeys(names):
        declared = ALL_SETTINGS[name]
        allowed = "" if declared.allowed == "text" else f"{declared.allowed}; "
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            dest=f"setting_{name}",
            metavar=name.upper(),
            help=f"{declared.description} ({allowed}default: {spelled(declared.default) or 'none'})",
        )


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given on the command line, checked, for `Settings.from_values`."""
    given = {name: getattr(args, f"setting_{name}", None) for name in ALL_SETTINGS}
    return {name: ALL_SETTINGS[name].parse(name, text) for name, text in given.items() if text is not None}
