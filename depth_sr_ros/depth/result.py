"""What upsampling returns."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Upsampled:
    """Maps are float32, and (scale h, scale w) unless stated."""

    depth: np.ndarray  # metres; NaN under holes, and infinite where the input was
    edges: np.ndarray | None  # probability of a depth edge, 0 under holes; None unless asked for
    scale: int
    stages: dict[str, np.ndarray] = field(default_factory=dict)  # the paper's edge maps, in [0, 1]
    noise: np.ndarray | None = None  # "sensor" only, (h, w): each reading's deviation, as a share of it
