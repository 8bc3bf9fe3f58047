"""How the measures' per-row loops are compiled."""

from __future__ import annotations

from typing import Any

import numba

# Sums may be reordered, so that they vectorise, but NaN and Inf keep their meaning.
summing: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
