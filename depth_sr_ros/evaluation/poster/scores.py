"""Scores the poster's trials frame by frame, keeping each frame's AUCs in a file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from depth_sr_ros.atomic import atomic_output
from depth_sr_ros.confidence.learned.catalogue import POSTER_PLUS, open_measure, refiner_network
from depth_sr_ros.confidence.learned.patch_network import MARGIN, PatchNetwork
from depth_sr_ros.confidence.measures.evidence import Evidence
from depth_sr_ros.errors import InputError
from depth_sr_ros.evaluation.poster.plan import Plan, Trial
from depth_sr_ros.evaluation.poster.training import Models
from depth_sr_ros.files.stereo_sets import PairFiles
from depth_sr_ros.matching.inputs import StereoFrame
from depth_sr_ros.scoring.sparsification import auc, optimal_auc
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo.measure_frames import matched
from depth_sr_ros.training.stereo.measure_networks import refiner_input

STRIP_ROWS = 16


class Score(NamedTuple):
    """AUCs: of one frame, or their means over a set."""

    optimal: float
    plain: float
    poster: float  # after the trial's own "+" network
    shipped: float  # after the shipped one


Scores = dict[tuple[str, Trial], Score]


class Scorer:
    """Scores one strip of rows in every `stride`; which one moves on from frame to frame."""

    def __init__(self, models: Models, run: Run, stride: int) -> None:
        self._models, self._run, self._stride = models, run, stride
        self._measure, self._network = cache(models.measure), cache(self._load_network)
        self._shipped = open_measure("external+", models.device)

    def score(self, plan: Plan, limit: int | None) -> Scores:
        """Means over the first `limit` pairs of each set, or over all."""
        scores = {}
        for set_name, pairs in plan.sets.items():
            trials = plan.trials(set_name)
            folder = self._run.output / "scores" / set_name.replace(" ", "_")
            frames = [
                self._kept(folder / f"{index}_{pair.name}.json", pair, index, trials)
                for index, pair in enumerate(tqdm(pairs[:limit], desc=set_name, mininterval=1))
            ]
            for trial in trials:
                if not (rows := [row for frame in frames if (row := frame[trial.name])]):
                    raise InputError(f"{set_name} has no ground truth in the scored rows: lower --stride")
                scores[set_name, trial] = Score(*map(float, np.mean(rows, 0)))
        return scores

    def _kept(
        self, path: Path, pair: PairFiles, index: int, trials: Sequence[Trial]
    ) -> dict[str, Score | None]:
        known = json.loads(path.read_text()) if path.exists() else {}
        for matcher in dict.fromkeys(trial.matcher for trial in trials if trial.name not in known):
            missing = [trial for trial in trials if trial.matcher == matcher and trial.name not in known]
            known |= self._frame(pair, index, missing)
            with atomic_output(path, overwrite=True) as draft:
                draft.write_text(json.dumps(known))
        return known

    def _frame(self, files: PairFiles, index: int, trials: Sequence[Trial]) -> dict[str, Score | None]:
        pair = files.read()
        frame = matched(pair, trials[0].matcher, pair.tolerance, self._run.device)
        strips = np.arange(len(frame.labels)) // STRIP_ROWS
        scored = np.isfinite(frame.labels) & (strips % self._stride == index % self._stride)[:, None]
        if not scored.any():
            return {trial.name: None for trial in trials}
        wrong = frame.labels[scored] == 0

        @cache
        def common(name: str) -> tuple[np.ndarray, float, float]:
            values = self._measure(trials[0].matcher, name)(frame.evidence)
            refined = self._shipped(Evidence(StereoFrame(frame.evidence.frame.disparity, confidence=values)))
            return (
                refiner_input(POSTER_PLUS, values, frame),
                auc(values[scored], wrong),
                auc(refined[scored], wrong),
            )

        scores: dict[str, Score | None] = {}
        for trial in trials:
            inputs, plain, shipped = common(trial.measure)
            poster = auc(self._logits(self._network(trial), inputs, scored), wrong)
            scores[trial.name] = Score(optimal_auc(wrong), plain, poster, shipped)
        return scores

    def _load_network(self, trial: Trial) -> PatchNetwork:
        network = refiner_network(self._models.refiner(trial))
        return network.to(self._models.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def _logits(self, network: PatchNetwork, inputs: np.ndarray, scored: np.ndarray) -> np.ndarray:
        device, logits = self._models.device, []
        for top in np.unique(np.flatnonzero(scored.any(1)) // STRIP_ROWS) * STRIP_ROWS:
            strip = torch.from_numpy(inputs[None, None, top : top + STRIP_ROWS + 2 * MARGIN]).to(device)
            wanted = torch.from_numpy(scored[None, top : top + STRIP_ROWS]).to(device)
            with torch.autocast(device.type, torch.bfloat16, enabled=self._run.precision == "bfloat16"):
                logits.append(network.logits_at(strip, wanted))
        return torch.cat(logits).cpu().numpy()
