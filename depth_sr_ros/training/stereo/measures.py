"""Training any measure but "fused", by its name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from depth_sr_ros.atomic import refuse_existing
from depth_sr_ros.confidence.learned.catalogue import PLUS, POSTER_PLUS, open_measure, with_base
from depth_sr_ros.confidence.learned.features import FEATURES
from depth_sr_ros.confidence.learned.patch_network import ccnn_input
from depth_sr_ros.confidence.measures.evidence import Measure
from depth_sr_ros.confidence.measures.formulas import MEASURES
from depth_sr_ros.confidence.measures.names import EXTERNAL, FORESTS, HAND_CRAFTED, LEARNED, default_steps
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.stereo_sets import PairFiles
from depth_sr_ros.models.devices import choose_device
from depth_sr_ros.models.store import Model, load_model, save_model
from depth_sr_ros.training.muon import muon_with_adam
from depth_sr_ros.training.run import Run
from depth_sr_ros.training.stereo.any_maps import any_maps
from depth_sr_ros.training.stereo.forests import train_forest
from depth_sr_ros.training.stereo.measure_frames import Frames, plain_frames, varied_frames
from depth_sr_ros.training.stereo.measure_networks import (
    Examples,
    examples_of,
    refiner_input,
    sgd,
    train_network,
)


def train_measure(
    name: str,
    run: Run,
    files: Sequence[PairFiles],
    recipe: str = "shipped",
    matcher: str = "ad-census",
    tolerance: float = 3,
    start: Path | None = None,
) -> Model:
    """Train and save a learned measure, a "+" network for one measure, or "external+", the one for any.

    The recipe "shipped" uses the data of "fused" and the small "+" network. "poster" uses `files` as they
    are, through `matcher` and labelled at `tolerance`, and the poster's network with SGD.
    """
    base, poster = name.removesuffix("+"), recipe == "poster"
    if name not in (*LEARNED, *(f"{known}+" for known in (*HAND_CRAFTED, *LEARNED, EXTERNAL))):
        raise InputError(
            f"cannot train {name!r}: choose fused, {', '.join(LEARNED)}, a measure with a closing +, "
            'such as pkr+, or external+ for the "+" network that serves any map'
        )
    if start is not None and name in FORESTS:
        raise InputError(f"{name} is a forest, which cannot start from a trained model")
    refuse_existing(run.output, run.overwrite)
    first = load_model(start, "confidence") if start else None
    device = choose_device(run.device)

    def frames(pairs: Sequence[PairFiles], seed: int, target: str) -> Frames:
        if poster:
            return plain_frames(pairs, matcher, tolerance, run.device)
        needs_costs = base in MEASURES or (base in FEATURES and bool(FEATURES[base].needs))
        return varied_frames(pairs, seed, needs_costs, mostly_right=target != "ccnn")  # CCNN is fused's peer

    if name in LEARNED:
        return train_learned(name, frames(files, run.seed, name), run, first)
    architecture, optimisers = (POSTER_PLUS, sgd) if poster else (PLUS, muon_with_adam)
    if base not in LEARNED:
        own = frames(files, run.seed, name)
        if base == EXTERNAL:
            examples = any_map_examples(architecture, own, device)
        else:
            examples = _map_examples(architecture, own, MEASURES[base])
        return train_network(name, architecture, examples, run, optimisers, first)

    # A measure is too sure of the frames that it has seen, so its "+" learns from others.
    if poster and len(files) == 1:
        raise InputError(f"{name} needs at least two pairs: some for {base} and others for its + network")
    seen, unseen = halves(files)
    base_run = replace(_stage(run, base), steps=min(run.steps, default_steps(base)))
    base_model = _finished(base_run) or train_learned(base, frames(seen, run.seed + 1, base), base_run)
    own = frames(unseen, run.seed, name)
    examples = _map_examples(architecture, own, open_measure(base_model, device))
    plus_run = _stage(run, "plus")
    refiner = _finished(plus_run) or train_network(name, architecture, examples, plus_run, optimisers, first)
    model = with_base(refiner, base_model)
    save_model(model, run.output, run.overwrite)
    for stage in (base_run, plus_run):
        stage.output.unlink()
    return model


def halves(files: Sequence[PairFiles]) -> tuple[Sequence[PairFiles], Sequence[PairFiles]]:
    """The pairs for a learned measure, and those for its "+" network."""
    return files[: len(files) // 2], files[len(files) // 2 :]


def train_learned(name: str, frames: Frames, run: Run, start: Model | None = None) -> Model:
    if name in FORESTS:
        return train_forest(name, frames, run)
    examples = examples_of(frames, lambda frame, _: [ccnn_input(frame.evidence.frame)])
    return train_network(name, name, examples, run, start=start)


def any_map_examples(architecture: str, frames: Frames, device: torch.device) -> Examples:
    ccnn = open_measure("ccnn", device)
    return examples_of(
        frames,
        lambda frame, rng: [
            refiner_input(architecture, values, frame) for values in any_maps(rng, frame, ccnn)
        ],
    )


def _map_examples(architecture: str, frames: Frames, measure: Measure) -> Examples:
    return examples_of(frames, lambda frame, _: [refiner_input(architecture, measure(frame.evidence), frame)])


def _stage(run: Run, part: str) -> Run:
    return replace(run, output=run.output.with_name(f"{run.output.name}.{part}"), overwrite=False)


def _finished(stage: Run) -> Model | None:
    """The stage's model, if an interrupted run of the same command left it."""
    if not stage.output.exists():
        return None
    model = load_model(stage.output, "confidence")
    if model.provenance.get("command") != stage.command:
        raise InputError(
            f"{stage.output} belongs to another run; repeat that run's command, or delete the file"
        )
    return model
