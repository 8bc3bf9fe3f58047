"""The MC-CNN recipe: each left pixel must pick out its match from the whole row of the right image."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from depth_sr_ros.files.stereo_sets import PairFiles, StereoPair
from depth_sr_ros.matching.mc_cnn import ARCHITECTURE, PatchFeatures, standardised
from depth_sr_ros.models.store import Model
from depth_sr_ros.training.loop import Recipe, fit
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo.pairs import split_sources

_POOL_PAIRS = 1000
_VALIDATION_PAIRS = 24
_STRIPS, _STRIP_ROWS = 4, 6
_SHARPNESS = 24  # turns cosines into logits


def train_matcher(run: Run, files: Sequence[PairFiles]) -> Model:
    """Train on generated pairs and on variations of `files`, and save the model."""
    training, validation = split_sources(files, run.seed)
    torch.manual_seed(run.seed)
    network = PatchFeatures()

    @cache
    def pooled(index: int) -> StereoPair:
        return training.draw(np.random.default_rng([run.seed, index]))

    def loss(rng: np.random.Generator, device: torch.device) -> Tensor:
        pairs = [pooled(int(index)) for index in rng.integers(_POOL_PAIRS, size=_STRIPS)]
        logits, columns = _row_logits(network, pairs, rng, device)
        either_side = torch.stack([columns.floor(), columns.ceil()], 1).long()
        share = (columns - columns.floor())[:, None]
        weights = torch.cat([1 - share, share], 1).clamp(min=1e-3)
        chances = logits.log_softmax(1).gather(1, either_side) + weights.log()
        return -chances.logsumexp(1).sum() / max(len(columns), 1)

    def validate(device: torch.device) -> dict[str, float]:
        rng = np.random.default_rng(0)
        pairs = [validation.draw(rng) for _ in range(_VALIDATION_PAIRS)]
        logits, columns = _row_logits(network, pairs, rng, device)
        return {"bad_1px_percent": 100 * float(((logits.argmax(1) - columns).abs() > 1).float().mean())}

    data = {"data": ["generated pairs", *(pair.name for pair in files)]}
    model = Model("matching", ARCHITECTURE, {}, {}, data)
    return fit(Recipe(network, model, loss, validate, stored_as=np.float16), run)


def matched_columns(truth: np.ndarray) -> np.ndarray:
    """(H, W) column of the right image that each left pixel shows; NaN where unknown or not seen there."""
    columns = np.arange(truth.shape[1], dtype=np.float32) - truth
    furthest_left = np.fmin.accumulate(columns[:, ::-1], 1)[:, ::-1]
    seen = (columns >= 0) & (columns <= truth.shape[1] - 1) & (columns <= furthest_left + 0.5)
    return np.where(seen, columns, np.float32(np.nan))


def _row_logits(
    network: PatchFeatures, pairs: Sequence[StereoPair], rng: np.random.Generator, device: torch.device
) -> tuple[Tensor, Tensor]:
    """For the N visible pixels of one strip per pair: (N, W) logits over their row, and (N,) true columns."""
    strips, truths = [], []
    for pair in pairs:
        top = rng.integers(len(pair.truth) - _STRIP_ROWS + 1)
        rows = slice(top, top + _STRIP_ROWS + 2 * network.margin)
        strips += [standardised(view, network.margin)[rows] for view in (pair.left, pair.right)]
        truths.append(matched_columns(pair.truth[top : top + _STRIP_ROWS]))
    features = network.in_training(torch.from_numpy(np.stack(strips))[:, None].to(device))
    left, right = features.unflatten(0, (-1, 2)).unbind(1)
    columns = torch.from_numpy(np.stack(truths)).to(device).flatten()
    seen = columns.isfinite().nonzero()[:, 0]
    logits = (_SHARPNESS * left) @ right.transpose(2, 3)
    return logits.flatten(0, 2).index_select(0, seen).float(), columns[seen]
