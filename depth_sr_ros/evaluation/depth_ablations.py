"""A depth model with parts left out, to show what each adds. For frames without holes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch

from depth_sr_ros.depth.catalogue import depth_network
from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.paper.edges import holes_filled, reconnected
from depth_sr_ros.depth.paper.method import PaperMethod, bicubic_step, smoothed
from depth_sr_ros.depth.paper.network import PaperNet
from depth_sr_ros.depth.standalone import Standalone
from depth_sr_ros.models.store import Model
from depth_sr_ros.scoring.depth_baselines import Upsample


def ablations(model: Model, scale: int) -> dict[str, Upsample]:
    if isinstance(network := depth_network(model), PaperNet):
        return _paper_ablations(network)

    def changed(**attributes: float) -> Upsample:
        variant = Standalone(model, scale)
        (network,) = (module for module in variant.modules() if hasattr(module, "sweeps"))
        vars(network).update(attributes)
        return torch.no_grad()(lambda metres, scale: variant(torch.tensor(metres)).numpy())

    parts = {"the network alone": changed(), "the network without its solver": changed(sweeps=0)}
    if isinstance(network, EdgeGuidedNet):
        parts["solver without edges"] = changed(largest_threshold=1e6)
    return parts


def _paper_ablations(network: PaperNet) -> dict[str, Upsample]:
    method = PaperMethod(network, torch.device("cpu"))

    def guided_by(choose: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Upsample:
        def upsample(metres: np.ndarray, scale: int) -> np.ndarray:
            stages = method(metres, True)
            edges = choose(stages["low_quality"] > 0, stages["cnn"] > 0)
            return smoothed(bicubic_step(metres, metres > 0, scale), edges, np.ones_like(edges))

        return upsample

    return {
        "Canny edges, no CNN": guided_by(lambda canny, cnn: canny),
        "CNN, no refinement": guided_by(lambda canny, cnn: cnn),
        "CNN and eq. 2": guided_by(lambda canny, cnn: reconnected(cnn, canny, network.scale)),
        "CNN and eq. 3": guided_by(lambda canny, cnn: holes_filled(cnn)),
    }
