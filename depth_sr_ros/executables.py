"""What the installed commands start. The private environment comes first, before any library is imported."""

from __future__ import annotations

import sys
from typing import NoReturn

from depth_sr_ros.dependencies import activate, advice_for


def depth_sr() -> NoReturn:
    activate()
    try:
        from depth_sr_ros.cli.main import main

        sys.exit(main())
    except ModuleNotFoundError as error:
        sys.exit(f"depth-sr: error: {advice_for(error)}")


def node(executable: str) -> NoReturn:
    activate()
    from depth_sr_ros.nodes.main import run

    run(executable)


def depth_sr_node() -> NoReturn:
    node("depth_sr_node")


def stereo_confidence_node() -> NoReturn:
    node("stereo_confidence_node")


def stereo_matcher_node() -> NoReturn:
    node("stereo_matcher_node")
