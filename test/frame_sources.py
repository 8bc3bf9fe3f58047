"""The depth frames of a bag or an image, read as the commands read them, but without loading a model."""

import sys

from depth_sr_ros.files.bags.reader import Bag
from depth_sr_ros.files.bags.topics import depth_topic
from depth_sr_ros.files.formats import is_bag
from depth_sr_ros.files.images import read_depth
from depth_sr_ros.pipelines.depth_input import DepthInput
from depth_sr_ros.pipelines.settings import DepthSettings


def depth_frames(path):
    if not is_bag(path):
        return [read_depth(path)]
    with Bag(path) as bag:
        topic = depth_topic(bag, None, "--topic")
        source = DepthInput(DepthSettings(), topic.name, print)
        frames = [source.decode(entry.message())[0] for entry in bag.entries([topic])]
        print(*bag.problems, end="", file=sys.stderr)
        return frames
