"""Running a local method on a large frame in bands, to bound its memory."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

ALIGNMENT = 4  # bands start on the grid of the CNN's coarsest level


def in_bands(
    method: Callable[[np.ndarray], list[np.ndarray]], image: np.ndarray, scale: int, reach: int, pixels: int
) -> list[np.ndarray]:
    """`method(image)`, computed about `pixels` input pixels at a time.

    `method` maps (..., h, w) to a list of (scale h, scale w) maps, and looks at most `reach` rows away.
    """
    height, width = image.shape[-2:]
    halo = _aligned(reach)
    count = -(-height // max(pixels // width, 4 * halo))
    if count == 1:
        return method(image)
    rows = _aligned(-(-height // count))
    outputs: list[np.ndarray] = []
    for top in range(0, height, rows):
        start = max(top - halo, 0)
        parts = method(image[..., start : top + rows + halo, :])
        outputs = outputs or [np.empty((height * scale, width * scale), part.dtype) for part in parts]
        for output, part in zip(outputs, parts, strict=True):
            output[top * scale : (top + rows) * scale] = part[(top - start) * scale :][: rows * scale]
    return outputs


def _aligned(rows: int) -> int:
    return -(-rows // ALIGNMENT) * ALIGNMENT
