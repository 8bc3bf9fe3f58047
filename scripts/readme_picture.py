#!/usr/bin/env python3
"""Draw the README's picture: a generated room through two simulated cameras, before and after."""

from pathlib import Path

import cv2
import numpy as np

from depth_sr_ros import DepthStream, Upsampler
from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.scoring.pictures import depth_span, shaded_relief
from depth_sr_ros.simulation.large_cameras import waves
from depth_sr_ros.simulation.showcase import FOCAL_LENGTH, room, showcase, walking_pose

SHAPE, FOCAL = (480, 640), 4 * FOCAL_LENGTH
PICTURE = Path(__file__).resolve().parents[1] / "docs/images/before_after.jpg"


def stereo_camera():
    """The last frame of half a second of walking, raw and cleaned. The noise is 0.06 px of disparity."""
    rng, intrinsics = np.random.default_rng(0), (FOCAL, FOCAL, 319.5, 239.5)
    lens, stream = Lens.ideal(intrinsics, SHAPE), DepthStream(intrinsics)
    for frame in range(-15, 1):
        truth = room(np.dstack([lens.x, lens.y, np.ones(SHAPE)]), walking_pose(frame))
        disparity = cv2.GaussianBlur(0.05 * FOCAL / truth, (0, 0), 1) + 0.06 * waves(rng, SHAPE, 3.5)
        seen = (0.05 * FOCAL / disparity).round(3)
        cleaned = stream(seen).depth
    return seen, cleaned


def main():
    seen, truth = showcase(4)
    pairs = [stereo_camera(), (repeat(seen, 4), Upsampler(4)(seen).depth)]
    rows = [np.hstack([shaded_relief(metres, depth_span(truth), FOCAL) for metres in pair]) for pair in pairs]
    cv2.imwrite(str(PICTURE), np.vstack(rows), [cv2.IMWRITE_JPEG_QUALITY, 80])


if __name__ == "__main__":
    main()
