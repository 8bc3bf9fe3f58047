"""A depth model with parts left out, to show what each adds. For frames without holes."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch

from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.methods import depth_network
from depth_sr_ros.depth.paper.edges import holes_filled, reconnected
from depth_sr_ros.depth.paper.method import PaperMethod, bicubic_step, smoothed
from depth_sr_ros.depth.paper.network import PaperNet
from depth_sr_ros.models.store import Model
from depth_sr_ros.scoring.depth_baselines import Upsample


def ablations(model: Model) -> dict[str, Upsample]:
    network = depth_network(model)
    if isinstance(network, PaperNet):
        return _paper_ablations(network)
    assert isinstance(network, EdgeGuidedNet)
    unsolved, edgeless = deepcopy(network), deepcopy(network)
    unsolved.sweeps = 0
    edgeless.largest_threshold = 1e6

    def eager(variant: EdgeGuidedNet) -> Upsample:
        return torch.no_grad()(lambda metres, scale: variant(torch.tensor(metres))[0].numpy())

    return {"without the solver": eager(unsolved), "solver without edges": eager(edgeless)}


def _paper_ablations(network: PaperNet) -> dict[str, Upsample]:
    method = PaperMethod(network, torch.device("cpu"))

    def guided_by(choose: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Upsample:
        def upsample(metres: np.ndarray, scale: int) -> np.ndarray:
            stages = method(metres, True).stages
            edges = choose(stages["low_quality"] > 0, stages["cnn"] > 0)
            return smoothed(bicubic_step(metres, metres > 0, scale), edges, np.ones_like(edges))

        return upsample

    return {
        "Canny edges, no CNN": guided_by(lambda canny, cnn: canny),
        "CNN, no refinement": guided_by(lambda canny, cnn: cnn),
        "CNN and eq. 2": guided_by(lambda canny, cnn: reconnected(cnn, canny, network.scale)),
        "CNN and eq. 3": guided_by(lambda canny, cnn: holes_filled(cnn)),
    }
