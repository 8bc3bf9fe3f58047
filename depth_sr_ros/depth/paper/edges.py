"""The paper's edge maps: Canny, its band, and the two refinements. All are (H, W)."""

from __future__ import annotations

import cv2
import numpy as np

LEVELS_PER_LOG_METRE = 400  # the paper works in grey levels; one of ours is 0.25 % of the depth
CANNY_JUMPS = (3, 6)  # levels: the steps that just pass the low and the high threshold
TRUE_JUMP = 3  # levels
RINGING = 0.2  # of the steepest slope nearby; bicubic overshoot reaches 0.12
_CROSS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.uint8)


def grey_levels(metres: np.ndarray) -> np.ndarray:
    return (LEVELS_PER_LOG_METRE * np.log(metres)).astype(np.float32)


def canny(levels: np.ndarray, scale: int) -> np.ndarray:
    """The low-quality edge map of a bicubic enlargement, as bool."""
    # Enlarging spreads a step over `scale` pixels, and Sobel has a gain of 8: so, 8 units per level.
    dx, dy = (
        cv2.Sobel(levels, cv2.CV_32F, *order, scale=scale).clip(-2e4, 2e4).astype(np.int16)
        for order in ((1, 0), (0, 1))
    )
    return cv2.Canny(dx, dy, 8 * CANNY_JUMPS[0], 8 * CANNY_JUMPS[1], L2gradient=True) > 0


def without_ringing(edges: np.ndarray, bicubic: np.ndarray, scale: int) -> np.ndarray:
    """Canny's edges less the lines that bicubic overshoot draws on both sides of a large jump."""
    levels = grey_levels(bicubic)
    slope = np.hypot(cv2.Sobel(levels, cv2.CV_32F, 1, 0), cv2.Sobel(levels, cv2.CV_32F, 0, 1))
    kernel_reach = np.ones((4 * scale + 1,) * 2, np.uint8)
    return edges & (slope > RINGING * cv2.dilate(slope, kernel_reach))


def dilated(edges: np.ndarray, scale: int) -> np.ndarray:
    """By a scale x scale square. An even square leans up and left, as `true_edges` does."""
    square = np.ones((scale, scale), np.uint8)
    return cv2.dilate(edges.view(np.uint8), square, anchor=((scale - 1) // 2,) * 2) > 0


def network_input(bicubic: np.ndarray, scale: int) -> np.ndarray:
    """(3, H, W) float32 from the enlarged metres: Canny edges, depth relief, and the edge band."""
    levels = grey_levels(bicubic)
    low_quality = canny(levels, scale)
    relief = np.arcsinh((levels - cv2.blur(levels, (11, 11))) / 8)
    return np.array([low_quality, relief, dilated(low_quality, scale)], np.float32)


def true_edges(metres: np.ndarray) -> np.ndarray:
    """The training label: pixels whose right or lower neighbour lies across a jump."""
    levels = grey_levels(metres)
    right, down = np.diff(levels, axis=1, append=levels[:, -1:]), np.diff(levels, axis=0, append=levels[-1:])
    return np.maximum(np.abs(right), np.abs(down)) > TRUE_JUMP


def reconnected(high_quality: np.ndarray, low_quality: np.ndarray, scale: int) -> np.ndarray:
    """Equation 2: take back each Canny pixel in whose window the two maps share no edge pixel.

    One next to a CNN edge marks the same jump, and a second cut would strand the pixel between them.
    """
    beside = cv2.dilate(high_quality.view(np.uint8), _CROSS) > 0
    return high_quality | (low_quality & ~beside & ~dilated(low_quality & high_quality, scale))


def holes_filled(edges: np.ndarray) -> np.ndarray:
    """Equation 3, whose four patterns we take to be the four ways to pick three of four neighbours."""
    return edges | (cv2.filter2D(edges.view(np.uint8), -1, _CROSS, borderType=cv2.BORDER_CONSTANT) > 2)
