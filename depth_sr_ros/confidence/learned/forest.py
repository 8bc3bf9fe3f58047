"""Random forests as plain arrays, so that storing one needs no pickle and running one no scikit-learn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from depth_sr_ros.errors import InputError
from depth_sr_ros.kernels import bands, prange, serial, threaded

_BLOCK = 4096  # pixels that go through one tree before the next, which keeps its nodes in cache
_LANES = 8  # pixels that descend together, so that their memory reads overlap
_NODE = np.dtype([("threshold", np.float32), ("feature", np.uint32), ("child", np.uint32), ("value", "f4")])


class Forest:
    """All trees' nodes in one list. Arrays of one entry per node, apart from "roots":

    "child" is the node to take if the "feature" is at most the "threshold", and the next one is taken
    otherwise. A leaf is its own child, and "value" is its answer.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], features: int) -> None:
        try:
            roots, child, feature = (arrays[key].astype(np.int64) for key in ("roots", "child", "feature"))
            self._nodes = np.empty(len(child), _NODE)
            for key in _NODE.names or ():
                self._nodes[key] = arrays[key]
            index = np.arange(len(child))
            leaf = child == index
            # The walk checks no bounds, and ends only because children come after their parents.
            sound = (
                (leaf | ((child > index) & (child < len(child) - 1))).all()
                and 0 <= feature.min() <= feature.max() < features
                and roots.ndim == 1
                and 0 <= roots.min() <= roots.max() < len(child)
            )
        except (KeyError, TypeError, ValueError):
            sound = False
        if not sound:
            raise InputError("the model's forest is damaged: its nodes do not form trees")
        self._nodes["threshold"][leaf] = np.inf
        self._roots = roots.astype(np.uint32)

    def __call__(self, maps: Sequence[np.ndarray]) -> np.ndarray:
        """The trees' mean answer for features of any one shape, as float32 of that shape."""
        columns = [values.reshape(-1) for values in maps]
        answers = np.zeros(-(-maps[0].size // _LANES) * _LANES, np.float32)
        for start in range(0, len(answers), 16 * _BLOCK):
            part = answers[start : start + 16 * _BLOCK]
            table = np.zeros((len(columns), len(part)), np.float32)
            for row, column in zip(table, columns, strict=True):
                row[: len(column) - start] = column[start : start + len(part)]
            _vote(self._nodes, self._roots, table.T.copy(), bands(len(part), _LANES), part)
        return (answers[: maps[0].size] / len(self._roots)).reshape(maps[0].shape)


@threaded
def _vote(
    nodes: np.ndarray, roots: np.ndarray, table: np.ndarray, bounds: np.ndarray, answers: np.ndarray
) -> None:
    for band in prange(len(bounds) - 1):
        places = np.empty(_LANES, np.uint32)
        for start in range(bounds[band], bounds[band + 1], _BLOCK):
            stop = min(start + _BLOCK, bounds[band + 1])
            for root in roots:
                _descend(nodes, root, table[start:stop], places, answers[start:stop])


@serial
def _descend(
    nodes: np.ndarray, root: int, table: np.ndarray, places: np.ndarray, answers: np.ndarray
) -> None:
    for first in range(0, len(table), _LANES):
        pixels, moved = table[first : first + _LANES], 1
        places[:] = root
        while moved:
            moved = 0
            for lane in range(_LANES):
                node = nodes[places[lane]]
                place = np.uint32(node.child + np.uint32(pixels[lane, node.feature] > node.threshold))
                moved |= place ^ places[lane]
                places[lane] = place
        for lane in range(_LANES):
            answers[first + lane] += nodes[places[lane]].value
