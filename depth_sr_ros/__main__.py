"""`python -m depth_sr_ros` is `depth-sr`, in the form that torchrun's `-m` takes."""

import sys

from depth_sr_ros.cli.main import main

sys.exit(main())
