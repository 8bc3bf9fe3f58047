"""Running a local method on a large frame in bands of rows, to bound its memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

Maps = dict[str, np.ndarray]


class Band(NamedTuple):
    rows: slice  # the frame's rows that this band answers for
    read: slice  # those and their halo
    kept: slice  # where `rows` lie in a result computed from `read`


def bands(shape: tuple[int, ...], pixels: int, halo: int, alignment: int = 1) -> Iterator[Band]:
    """Even bands of about `pixels` pixels over an (h, w) frame. Each reads from a multiple of `alignment`."""
    height, width = shape
    halo = _rounded_up(halo, alignment)
    count = -(-height // max(pixels // width, 4 * halo, 1))
    rows = _rounded_up(-(-height // count), alignment)
    for top in range(0, height, rows):
        bottom, start = min(top + rows, height), max(top - halo, 0)
        read = slice(start, min(bottom + halo, height))
        yield Band(slice(top, bottom), read, slice(top - start, bottom - start))


def in_bands(
    compute: Callable[[slice], Maps],
    shape: tuple[int, ...],
    pixels: int,
    halo: int,
    alignment: int = 1,
) -> Maps:
    """The maps of a whole (h, w) frame, from `compute`, which gives those of a slice of its rows.

    A map has a whole number of rows per row of the frame, and depends on none more than `halo` rows away.
    """
    whole: Maps = {}
    for band in bands(shape, pixels, halo, alignment):
        if band.rows == slice(0, shape[0]):
            return compute(band.read)
        for name, part in compute(band.read).items():
            scale = len(part) // (band.read.stop - band.read.start)
            rows, kept = (slice(scale * each.start, scale * each.stop) for each in (band.rows, band.kept))
            if name not in whole:
                whole[name] = np.empty((scale * shape[0], *part.shape[1:]), part.dtype)
            whole[name][rows] = part[kept]
    return whole


def _rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
