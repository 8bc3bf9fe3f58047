"""Trains the models of the poster's experiment into a folder, keeping those that are already there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from depth_sr_ros.confidence.learned.catalogue import POSTER_PLUS, open_measure
from depth_sr_ros.confidence.measures.evidence import Measure
from depth_sr_ros.confidence.measures.names import EXTERNAL, FORESTS, LEARNED
from depth_sr_ros.evaluation.poster.plan import TOLERANCE, Plan, Trial
from depth_sr_ros.models.devices import choose_device
from depth_sr_ros.models.store import Model, load_model, shipped
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo import measure_networks as networks
from depth_sr_ros.training.stereo.measure_frames import Frames, Labelled, matched, plain_frames
from depth_sr_ros.training.stereo.measures import any_map_examples, train_learned
from depth_sr_ros.training.stereo.pairs import PairSource

# In multiples of the steps that one "+" network gets.
_START_STEPS, _START_FRAMES, _CCNN_STEPS = 8, 2, 6
_MOST_START_FRAMES = 1000


class Models:
    """`run` names the folder and gives the seed, the device and the steps of one "+" network."""

    def __init__(self, plan: Plan, run: Run) -> None:
        self._plan, self._run = plan, run
        self.device = choose_device(run.device)

    def train(self) -> None:
        groups = defaultdict(list)
        for trial in self._plan.trials():
            if not self._path(trial.name).exists() and trial.steps:
                groups[trial.matcher, trial.files, trial.tolerance].append(trial)
        for (matcher, files, tolerance), trials in groups.items():
            self._train_together(trials, plain_frames(files, matcher, tolerance, self._run.device))

    def refiner(self, trial: Trial) -> Model:
        return load_model(self._path(trial.name), "confidence") if trial.steps else self._start()

    def measure(self, matcher: str, name: str) -> Measure:
        return open_measure(self._learned(matcher, name) if name in LEARNED else name, self.device)

    def _train_together(self, trials: Sequence[Trial], frames: Frames) -> None:
        """Each frame is matched and scanned once for all the trials."""
        measures = {
            name: self.measure(trials[0].matcher, name) for name in (trial.measure for trial in trials)
        }

        def inputs(frame: Labelled, _: np.random.Generator) -> list[np.ndarray]:
            maps = (measure(frame.evidence) for measure in measures.values())
            return [networks.refiner_input(POSTER_PLUS, values, frame) for values in maps]

        shared = networks.examples_of(frames, inputs)

        def only(slot: int, index: int) -> list[networks.Example]:
            return [shared.of_frame(index)[slot]]

        for trial in trials:
            examples = replace(shared, of_frame=partial(only, list(measures).index(trial.measure)))
            train = partial(
                networks.train_network,
                f"{trial.measure}+",
                POSTER_PLUS,
                examples,
                optimisers=networks.sgd,
                start=None if trial.from_scratch else self._start(),
            )
            self._kept(trial.name, trial.steps, train)

    def _start(self) -> Model:
        """The network that the others start from. It sees no real pair."""

        def train(run: Run) -> Model:
            source = PairSource(seed=run.seed)

            def load(index: int) -> Labelled:
                return matched(source.draw(np.random.default_rng([run.seed, index])), "ad-census", TOLERANCE)

            size = min(_START_FRAMES * self._run.steps, _MOST_START_FRAMES)
            examples = any_map_examples(
                POSTER_PLUS, Frames(size, load, {"data": ["generated pairs"]}), self.device
            )
            return networks.train_network(f"{EXTERNAL}+", POSTER_PLUS, examples, run)

        return self._kept("start", _START_STEPS * self._run.steps, train)

    def _learned(self, matcher: str, name: str) -> Model:
        frames = plain_frames(self._plan.measure_files, matcher, TOLERANCE, self._run.device)
        if name in FORESTS:
            return self._kept(f"{matcher}_{name}", self._run.steps, partial(train_learned, name, frames))
        train = partial(train_learned, name, frames, start=load_model(shipped(name), "confidence"))
        return self._kept(f"{matcher}_{name}", _CCNN_STEPS * self._run.steps, train)

    def _kept(self, name: str, steps: int, train: Callable[[Run], Model]) -> Model:
        path = self._path(name)
        if not path.exists():
            print(f"training {name}", flush=True)
            train(replace(self._run, output=path, steps=steps))
        return load_model(path, "confidence")

    def _path(self, name: str) -> Path:
        return self._run.output / "models" / f"{name}.npz"
