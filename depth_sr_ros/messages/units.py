"""What a stored depth value means in metres. Messages and files follow the same rules."""

from __future__ import annotations

import numpy as np

from depth_sr_ros.messages.types import Message

MILLIMETRE = 0.001
SATURATED = 65535
_FARTHEST_PLAUSIBLE_MEDIAN = 150.0  # metres
# The largest half float. Renderers mark the background with this, 65535, 1e10 or the largest float.
_FLOAT_MARKER = 65504.0


def stated_unit(message: Message) -> float | None:
    """Metres per count of an integer image whose recording states that; the bag reader attaches it."""
    return getattr(message, "depth_unit", None)


def to_metres(stored: np.ndarray, unit: float | None = None, offset: float = 0.0) -> np.ndarray:
    """New float32 metres as in REP 117: NaN for no reading, and -Inf and +Inf kept.

    `unit` is metres per stored value: by default, millimetres for integers and metres for floats.
    `offset` metres are added to every reading.
    """
    is_float = stored.dtype.kind == "f"
    with np.errstate(over="ignore", invalid="ignore"):
        metres = stored.astype(np.float32)
        holes = (metres <= 0) | (metres == SATURATED)
        # Dividing rounds as a driver's own millimetres / 1000 does, so both encodings agree exactly.
        metres /= np.float32(1 / (unit or (1.0 if is_float else MILLIMETRE)))
    if stored.dtype != np.uint16:
        holes = (holes | (metres >= _FLOAT_MARKER)) & np.isfinite(stored)
    metres[holes] = np.nan
    if offset:
        metres += np.float32(offset)
        metres[(metres <= 0) & np.isfinite(metres)] = np.nan
    return metres


def implausible_median(metres: np.ndarray) -> float | None:
    """The median, if it is so far that the values are more likely millimetres than metres."""
    if not (metres > _FARTHEST_PLAUSIBLE_MEDIAN).any():
        return None
    valid = metres[np.isfinite(metres)]
    if not valid.size:
        return None
    # A simulator's sky is its far plane, however much of the frame it fills.
    scene = valid[valid < valid.max()]
    scene = scene if scene.size else valid
    mostly_far = 2 * np.count_nonzero(scene > _FARTHEST_PLAUSIBLE_MEDIAN) > scene.size
    return float(np.median(scene)) if mostly_far else None
