"""Growing the four forests with scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tqdm import trange

from depth_sr_ros.confidence.learned.features import FEATURES
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model, save_model
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo.measure_frames import Frames

PIXELS_PER_STEP = 500
# With 0/1 labels, a regression tree splits and answers just as a classification tree does.
_SETTINGS: dict[str, dict[str, Any]] = {
    "ensemble": {"n_estimators": 50, "max_depth": 15, "min_samples_split": 20, "max_features": "sqrt"},
    "gcp": {"n_estimators": 50, "min_samples_leaf": 0.002, "max_features": 1},
    "lev": {"n_estimators": 50, "max_depth": 25, "min_samples_leaf": 20, "max_features": "sqrt"},
    "o1": {"n_estimators": 10, "max_depth": 25, "min_samples_split": 20, "max_features": "sqrt"},
}


def train_forest(name: str, frames: Frames, run: Run) -> Model:
    """Grow the forest on `PIXELS_PER_STEP` random pixels for each of the run's steps, and save it."""
    try:
        from sklearn.ensemble import RandomForestRegressor
    except ImportError as error:
        raise InputError(f"training {name} needs scikit-learn: pip install scikit-learn") from error
    features, labels = _samples(name, frames, run)
    forest = RandomForestRegressor(**_SETTINGS[name], n_jobs=torch.get_num_threads(), random_state=run.seed)
    trees = [member.tree_ for member in forest.fit(features, labels).estimators_]
    facts = {"measure": name, **frames.facts, "command": run.command, "seed": run.seed, "pixels": len(labels)}
    model = Model("confidence", name, {}, forest_arrays(trees), facts)
    save_model(model, run.output, run.overwrite)
    return model


def forest_arrays(trees: Sequence[Any]) -> dict[str, np.ndarray]:
    """scikit-learn's trees as `Forest` takes them: renumbered so that siblings are neighbours."""
    parts: dict[str, list[np.ndarray]] = {key: [] for key in ("child", "feature", "threshold", "value")}
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    for root, tree in zip(roots, trees, strict=True):
        inner = np.flatnonzero(tree.children_left >= 0)
        order = np.r_[0, np.c_[tree.children_left[inner], tree.children_right[inner]].ravel()]
        place = root + np.argsort(order)
        child = np.where(tree.children_left >= 0, place[tree.children_left], place)
        # Rounded down, a threshold splits float32 features exactly as it did in float64.
        threshold = tree.threshold.astype(np.float32)
        threshold = np.where(
            threshold > tree.threshold, np.nextafter(threshold, np.float32(-np.inf)), threshold
        )
        parts["child"].append(child[order].astype(np.int32))
        parts["feature"].append(tree.feature[order].clip(0).astype(np.uint8))
        parts["threshold"].append(threshold[order])
        parts["value"].append(tree.value[order, 0, 0].astype(np.float32))
    return {"roots": roots, **{key: np.concatenate(arrays) for key, arrays in parts.items()}}


def _samples(name: str, frames: Frames, run: Run) -> tuple[np.ndarray, np.ndarray]:
    rng, used = np.random.default_rng(run.seed), min(frames.size, run.steps)
    features, labels = [], []
    for index in trange(used, desc=name, mininterval=1):
        frame = frames.load(index)
        known = np.flatnonzero(np.isfinite(frame.labels))
        chosen = rng.choice(known, min(len(known), PIXELS_PER_STEP * run.steps // used), replace=False)
        features.append(np.stack([values.flat[chosen] for values in FEATURES[name].maps(frame.evidence)], 1))
        labels.append(frame.labels.flat[chosen])
    if not sum(map(len, labels)):
        raise InputError("no pixel of the training frames has both a disparity and a ground truth")
    return np.concatenate(features).astype(np.float32), np.concatenate(labels)
