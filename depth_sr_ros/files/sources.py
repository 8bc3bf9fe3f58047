"""Depth frames from wherever users keep them."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.formats import image_files, is_bag
from depth_sr_ros.files.images import read_depth


def depth_frames(
    path: Path | str, unit: float | None = None, topic: str | None = None
) -> Iterator[np.ndarray]:
    """(H, W) float32 metres, NaN where invalid, from an image file, a folder of them or a bag.

    `unit` is as for `read_depth`, and overrules the one that a bag states.
    `topic` is needed only for a bag with several depth topics.
    A bag's bad frames are skipped and counted on stderr.
    """
    path = Path(path)
    if is_bag(path):
        yield from _bag_frames(path, unit, topic)
    elif topic:
        raise InputError(f"--topic is for bags, and {path} is not one")
    else:
        yield from (read_depth(file, unit) for file in image_files(path))


def _bag_frames(path: Path, unit: float | None, name: str | None) -> Iterator[np.ndarray]:
    # Imported here: image files need neither rosbags nor numba, which take a second to load.
    from depth_sr_ros.files.bags.reader import Bag
    from depth_sr_ros.files.bags.topics import depth_topic
    from depth_sr_ros.pipelines.depth_input import DepthInput
    from depth_sr_ros.pipelines.settings import DepthSettings

    with Bag(path) as bag:
        topic, read, skipped, reason = depth_topic(bag, name, "--topic"), 0, 0, "no message is whole"
        settings, warnings = DepthSettings.from_values({"depth_unit": unit, "float_unit": unit}), set[str]()
        source = DepthInput(settings, topic.name, warnings.add)
        for entry in bag.entries([topic]):
            try:
                metres, _ = source.decode(entry.message())
            except InputError as error:
                skipped, reason = skipped + 1, str(error)
                continue
            metres[np.isinf(metres)] = np.nan
            read += 1
            yield metres
        if not read:
            raise InputError(f"{topic.name} in {path} has no usable depth frame: {reason}")
        for problem in [
            *bag.problems,
            *sorted(warnings),
            *[f"skipped {skipped} bad frames: {reason}"] * bool(skipped),
        ]:
            print(f"warning: {problem}", file=sys.stderr)
