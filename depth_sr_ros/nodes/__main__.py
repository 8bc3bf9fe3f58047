"""`python -m depth_sr_ros.nodes EXECUTABLE --ros-args ...` runs a node without its installed script."""

import sys

from depth_sr_ros.dependencies import activate
from depth_sr_ros.nodes.main import run

activate()
run(sys.argv[1])
