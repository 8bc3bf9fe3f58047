"""Opens any measure but "fused", by its name or from its model file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from depth_sr_ros.confidence.learned import patch_network as patches
from depth_sr_ros.confidence.learned.features import FEATURES
from depth_sr_ros.confidence.learned.forest import Forest
from depth_sr_ros.confidence.learned.plus_network import PlusNetwork, plus_input
from depth_sr_ros.confidence.learned.ranks import ranks
from depth_sr_ros.confidence.measures.evidence import Evidence, Measure
from depth_sr_ros.confidence.measures.formulas import MEASURES
from depth_sr_ros.confidence.measures.names import EXTERNAL, FORESTS, HAND_CRAFTED, LEARNED
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.networks import build_network
from depth_sr_ros.models.runtime import Runner
from depth_sr_ros.models.store import Model, load_model, shipped

PLUS, POSTER_PLUS = "plus", "poster-plus"
NETWORKS: dict[str, Callable[..., torch.nn.Module]] = {
    "ccnn": patches.ccnn_network,
    PLUS: PlusNetwork,
    POSTER_PLUS: patches.poster_network,
}
_BASE = "base/"


def open_measure(measure: str | Model, device: torch.device, model: Model | None = None) -> Measure:
    """`model` stands in for the shipped weights: those of a learned measure, or the "+" network."""
    if isinstance(measure, Model):
        if model is not None:
            raise InputError("give a model file either as the measure or as the model, not as both")
        return open_measure(name_of(measure), device, measure)
    base = measure.removesuffix("+")
    if base not in (*HAND_CRAFTED, *LEARNED) and measure != f"{EXTERNAL}+":
        raise InputError(
            f"unknown measure {measure!r}: choose fused, external+, a model file, or one of "
            f"{', '.join((*HAND_CRAFTED, *LEARNED))}, with or without a closing +"
        )
    refiner = None
    if model is not None and model.architecture in (PLUS, POSTER_PLUS) and measure != base:
        refiner, model = model, _base_of(model) if name_of(model) == measure else None
    if model is not None and (base not in LEARNED or model.architecture != base):
        raise InputError(f"the model file holds {name_of(model)}, which cannot serve the measure {measure}")
    if base == EXTERNAL:
        return _refined(measure, frozenset({"confidence"}), _external_map, refiner, device)
    plain = MEASURES.get(base) or _learned(base, model, device)
    return plain if measure == base else _refined(measure, plain.needs, plain, refiner, device)


def name_of(model: Model) -> str:
    """The measure that a model was trained as."""
    return str(model.provenance.get("measure", model.architecture))


def with_base(refiner: Model, base: Model) -> Model:
    """A "+" model that carries the learned measure it refines, so that one file is enough."""
    return replace(
        refiner,
        weights=refiner.weights | {_BASE + name: array for name, array in base.weights.items()},
        provenance=refiner.provenance | {"base": base.provenance},
    )


def refiner_network(model: Model) -> torch.nn.Module:
    own = {name: array for name, array in model.weights.items() if not name.startswith(_BASE)}
    return build_network(replace(model, weights=own), NETWORKS)


def _base_of(refiner: Model) -> Model | None:
    weights = {name[len(_BASE) :]: array for name, array in refiner.weights.items() if name.startswith(_BASE)}
    return Model("confidence", name_of(refiner).removesuffix("+"), {}, weights) if weights else None


def _external_map(evidence: Evidence) -> np.ndarray:
    assert evidence.frame.confidence is not None
    return evidence.frame.confidence


def _learned(name: str, model: Model | None, device: torch.device) -> Measure:
    if name in FORESTS:
        if model is None:
            raise InputError(
                f"the {name} forest is not shipped. Train it with "
                f"`depth-sr train confidence --measure {name} --output {name}.npz`, "
                f"then give {name}.npz as the model"
            )
        features = FEATURES[name]
        forest = Forest(model.weights, features.size)
        return Measure(name, features.needs, lambda evidence: forest(features.maps(evidence)))
    runner = Runner(
        build_network(model or load_model(shipped(name), "confidence"), NETWORKS), device, ["logits"]
    )

    def ccnn(evidence: Evidence) -> np.ndarray:
        return _probability(patches.logits_in_bands(runner, patches.ccnn_input(evidence.frame)))

    return Measure(name, frozenset(), ccnn, None if model else name)


def _refined(
    name: str,
    needs: frozenset[str],
    plain: Callable[[Evidence], np.ndarray],
    model: Model | None,
    device: torch.device,
) -> Measure:
    stored = model or load_model(shipped(PLUS), "confidence")
    runner = Runner(refiner_network(stored), device, ["logits"])

    def refine(evidence: Evidence) -> np.ndarray:
        ranked = ranks(plain(evidence), evidence.frame.disparity)
        if stored.architecture == POSTER_PLUS:
            logits = patches.logits_in_bands(runner, patches.poster_input(ranked))
        else:
            logits = runner(inputs=plus_input(ranked, evidence.frame.disparity)[None].transpose(0, 3, 1, 2))[
                "logits"
            ][0]
        return _probability(logits[: ranked.shape[0], : ranked.shape[1]]) * ~np.isnan(ranked)

    return Measure(name, needs, refine)


def _probability(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -80)))
