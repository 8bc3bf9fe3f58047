"""Report whether the package helps on your recording, as JSON and one self-contained HTML page.

What the depth node would publish is scored beside a bilateral filter and librealsense's filters: against
--truth, or else against a reference fused from the bag's later frames. Stereo gets the density kept at each
threshold, and with --truth the sparsification curve.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from depth_sr_ros import __version__
from depth_sr_ros.atomic import atomic_output, refuse_existing
from depth_sr_ros.cli.bag_options import add_bag_options, chosen_settings, chosen_topics
from depth_sr_ros.cli.options import add_overwrite, whole_number
from depth_sr_ros.errors import InputError
from depth_sr_ros.tuning import keep_freed_memory, tune_libraries

if TYPE_CHECKING:
    from depth_sr_ros.files.bags.reader import Bag
    from depth_sr_ros.replay.report.section import Section
    from depth_sr_ros.replay.report.study import Study

_CLOUD_ONLY = ("cloud_stride", "clear_too_far")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: depth-sr evaluate bag my_bag"
    parser.add_argument(
        "input", type=Path, metavar="IN", help="a bag folder, or a .mcap, .db3 or ROS 1 .bag file"
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FOLDER",
        help="for report.html and report.json (default: ./NAME_report)",
    )
    parser.add_argument(
        "--truth",
        metavar="TOPIC",
        help="ground truth with the input's stamps: depth at 1, 2 or 4 times its size, or a DisparityImage",
    )
    parser.add_argument(
        "--frames",
        type=whole_number(1, 10**9),
        default=100,
        help="score at most this many, spread over the bag, and 12 for depth alone (default: %(default)s)",
    )
    add_overwrite(parser)
    add_bag_options(parser, without=_CLOUD_ONLY)


def run(args: argparse.Namespace) -> None:
    keep_freed_memory()
    tune_libraries()
    recording = Path(os.path.realpath(args.input))
    folder = args.output or Path(f"{recording.stem}_report")
    html, json = folder / "report.html", folder / "report.json"
    if folder.is_file():
        raise InputError(f"{folder} is a file, but --output names a folder")
    for path in (html, json):
        refuse_existing(path, args.overwrite)

    from depth_sr_ros.files.bags.reader import Bag

    with Bag(args.input) as bag:
        studies = _studies(bag, args)

    from depth_sr_ros.evaluation.tables import markdown_table
    from depth_sr_ros.replay.report.page import element, json_bytes, page_bytes

    warnings = [
        *bag.problems,
        *(warning for study, _ in studies.values() for warning in study.job.warnings()),
    ]
    figures = {name: study.as_json() for name, (study, _) in studies.items()}
    body = [element("p", f"Warning: {warning}.", class_="note") for warning in warnings]
    body += [part for _, section in studies.values() for part in section.elements()]
    with atomic_output(html, args.overwrite) as page, atomic_output(json, args.overwrite) as data:
        page.write_bytes(page_bytes(f"depth_sr_ros on {recording.name}", body))
        data.write_bytes(
            json_bytes({"version": __version__, "bag": str(args.input), "problems": bag.problems, **figures})
        )
    for _, section in studies.values():
        print(
            section.title,
            section.verdict,
            *filter(None, [section.command]),
            markdown_table(*section.figures),
            section.method,
            "",
            sep="\n\n",
            end="",
        )
    print(*(f"warning: {warning}" for warning in warnings), f"wrote {html} and {json}", sep="\n")


def _studies(bag: Bag, args: argparse.Namespace) -> dict[str, tuple[Study, Section]]:
    from depth_sr_ros.files.bags.topics import PICTURES, named_topic
    from depth_sr_ros.messages.types import DISPARITY_IMAGE
    from depth_sr_ros.replay.jobs import choose_sources, start_job

    depth, stereo = chosen_settings(args)
    truth = named_topic(bag, args.truth, [*PICTURES, DISPARITY_IMAGE], "--truth") if args.truth else None
    choice = choose_sources(bag, chosen_topics(args), depth, stereo, ignoring=[truth])
    if any(truth in sources.values() for sources in choice):
        raise InputError(f"{args.truth} cannot be its own truth; leave --truth out to score without one")
    for_depth = bool(truth and truth.msgtype in PICTURES and choice.depth)
    if truth and not (for_depth or choice.stereo):
        raise InputError(f"--truth {truth.name} is a disparity, but only depth is being scored")

    from depth_sr_ros.replay.report.depth_section import depth_section
    from depth_sr_ros.replay.report.depth_study import DepthStudy
    from depth_sr_ros.replay.report.stereo_section import stereo_section
    from depth_sr_ros.replay.report.stereo_study import StereoStudy

    studies: dict[str, tuple[Study, Section]] = {}
    if choice.depth:
        job = start_job(bag, choice.depth, depth)
        depth_study = DepthStudy(job, truth if for_depth else None, args.frames)
        depth_study.run(bag)
        studies["depth"] = depth_study, depth_section(depth_study)
    if choice.stereo:
        job = start_job(bag, choice.stereo, stereo)
        stereo_study = StereoStudy(job, None if for_depth else truth, args.frames, depth)
        stereo_study.run(bag)
        studies["stereo"] = stereo_study, stereo_section(stereo_study)
    return studies
