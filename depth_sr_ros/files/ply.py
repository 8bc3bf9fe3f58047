"""Point clouds as PLY files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from depth_sr_ros.atomic import atomic_output


def write_ply(path: Path, points: np.ndarray, overwrite: bool = False) -> None:
    """Write the finite ones of (..., 3) points as binary x, y, z floats."""
    kept = points[np.isfinite(points).all(-1)].astype("<f4")
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(kept)}\n{properties}end_header\n"
    with atomic_output(path, overwrite) as draft:
        draft.write_bytes(header.encode() + kept.tobytes())
