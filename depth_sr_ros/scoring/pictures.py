"""Depth and confidence as pictures. All are (H, W, 3) uint8 in OpenCV's BGR order."""

from __future__ import annotations

import cv2
import numpy as np

Span = tuple[float, float]
_FOCAL_LENGTH_PER_WIDTH = 0.85  # about 60 degrees across, for cameras without intrinsics
_LIGHT = np.array([-0.5, -0.5, 0.7071], np.float32)  # from the upper left, towards the camera
_BACKGROUND = 24


def guessed_intrinsics(shape: tuple[int, ...]) -> np.ndarray:
    """(fx, fy, cx, cy) of a usual camera, for an (h, w) frame that came with none."""
    focal_length = _FOCAL_LENGTH_PER_WIDTH * shape[1]
    return np.array([focal_length, focal_length, shape[1] / 2 - 0.5, shape[0] / 2 - 0.5])


def _valid(metres: np.ndarray) -> np.ndarray:
    return np.isfinite(metres) & (np.nan_to_num(metres) > 0)


def depth_span(metres: np.ndarray) -> Span:
    """Near and far limits that hold all but stray pixels. Share one span between pictures to compare."""
    values = metres[_valid(metres)]
    if not values.size:
        return 1.0, 2.0
    near, far = (float(limit) for limit in np.percentile(values, [0.5, 99.5]))
    return near, max(far, near * 1.01)


def colour_map(values: np.ndarray, span: Span, colours: int = cv2.COLORMAP_VIRIDIS) -> np.ndarray:
    """(H, W) `values` coloured from `span[0]` to `span[1]`; dark grey where they are not finite."""
    share = np.nan_to_num((values - span[0]) / (span[1] - span[0])).clip(0, 1)
    picture = cv2.applyColorMap(np.rint(255 * share).astype(np.uint8), colours)
    picture[~np.isfinite(values)] = _BACKGROUND
    return picture


def _depth_colours(metres: np.ndarray, span: Span) -> np.ndarray:
    """Red is near and blue far. The span is widened to leave out Turbo's dark ends."""
    near, far = np.log(span)
    margin = 0.12 * (far - near)
    levels = np.log(np.where(_valid(metres), metres, np.nan)).clip(near, far)
    return colour_map(levels, (far + margin, near - margin), cv2.COLORMAP_TURBO)


def shaded_relief(
    metres: np.ndarray, span: Span | None = None, focal_length: float | None = None
) -> np.ndarray:
    """(H, W) depth, coloured by range and lit from the side so that noise and terraces show.

    Invalid pixels are dark grey. `focal_length` is in this image's pixels.
    """
    valid = _valid(metres)
    logs = np.log(np.where(valid, metres, np.nan), dtype=np.float32)
    focal = focal_length or _FOCAL_LENGTH_PER_WIDTH * metres.shape[1]
    across = focal * np.nan_to_num(np.diff(logs, axis=1, append=np.nan))
    down = focal * np.nan_to_num(np.diff(logs, axis=0, append=np.nan))
    lit = (_LIGHT[0] * across + _LIGHT[1] * down + _LIGHT[2]) / np.sqrt(across**2 + down**2 + 1)
    colours = _depth_colours(metres, span or depth_span(metres))
    picture = ((0.7 * colours + 0.3 * 255) * (0.25 + 0.85 * lit.clip(0))[..., None]).clip(0, 255)
    picture[~valid] = _BACKGROUND
    return picture.astype(np.uint8)


def side_view(
    metres: np.ndarray,
    span: Span | None = None,
    rows: Span = (0.35, 0.65),
    size: tuple[int, int] = (480, 640),
    focal_length: float | None = None,
) -> np.ndarray:
    """The cloud of a band of image rows, seen from above with the camera below the picture.

    Flying pixels show as streaks between surfaces. `rows` is the band as shares of the height,
    `size` the picture's (height, width), and `focal_length` is in the pixels of `metres`.
    """
    near, far = span or depth_span(metres)
    height, width = metres.shape
    focal = focal_length or _FOCAL_LENGTH_PER_WIDTH * width
    first = int(rows[0] * height)
    band = metres[first : max(int(rows[1] * height), first + 1)]
    valid = _valid(band)
    forward = band[valid].astype(np.float64)
    sideways = (np.nonzero(valid)[1] + 0.5 - width / 2) * forward / focal
    margin, shown = 0.08 * (far - near), sideways[forward <= far]
    left, right = np.percentile(shown, [0.5, 99.5]) if shown.size else (-far, far)
    spare = 0.04 * (right - left) + 0.01 * near
    limits = [(-far - margin, -near + margin), (left - spare, right + spare)]
    hits = np.histogram2d(-forward, sideways, size, limits)[0]
    ranges = np.linspace(far + margin, near - margin, size[0]).clip(near, far)[:, None]
    # One point is already bright, or lone flying pixels would not show beside dense surfaces.
    opacity = np.where(hits > 0, 1 - 0.5 / np.sqrt(hits.clip(1)), 0)[..., None]
    return (_BACKGROUND * (1 - opacity) + _depth_colours(ranges, (near, far)) * opacity).astype(np.uint8)
