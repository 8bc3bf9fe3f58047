"""From a model's name or file to the method that runs it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from depth_sr_ros.depth.clean_net import CleanNet
from depth_sr_ros.depth.edge_guided import EdgeGuidedNet
from depth_sr_ros.depth.result import Upsampled
from depth_sr_ros.depth.scales import SHIPPED_SCALES
from depth_sr_ros.depth.sensor_net import SensorNet
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.bands import in_bands
from depth_sr_ros.models.networks import build_network
from depth_sr_ros.models.runtime import Runner
from depth_sr_ros.models.store import Model, load_model, shipped


def _paper_net(scale: int) -> nn.Module:
    from depth_sr_ros.depth.paper.network import PaperNet

    return PaperNet(scale)


ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "sensor": SensorNet,
    "clean": CleanNet,
    "paper": _paper_net,
}
BAND_PIXELS = 1 << 20

Method = Callable[[np.ndarray, bool], Upsampled]


def find_models(model: str | Path, scale: int | str) -> dict[int, Model]:
    """The stored models, by scale, that a name or a file offers at `scale`, which may be "auto"."""
    if isinstance(model, str) and model in SHIPPED_SCALES:
        offered = SHIPPED_SCALES[model]
        scales = [each for each in offered if scale in (each, "auto")]
        if not scales:
            raise InputError(f"scale must be auto or one of {offered} for model {model!r}, not {scale!r}")
        return {each: load_model(shipped(f"{model}_x{each}"), "depth") for each in scales}
    if not Path(model).expanduser().exists():
        raise InputError(f"model must be {', '.join(SHIPPED_SCALES)} or a model file; {model} does not exist")
    stored = load_model(model, "depth")
    own_scale = stored.config.get("scale")
    if own_scale not in SHIPPED_SCALES["sensor"]:
        raise InputError(f"{model} is damaged: its scale is {own_scale!r}")
    if scale not in (own_scale, "auto"):
        raise InputError(f"{model} is a x{own_scale} model, but scale is {scale!r}")
    return {own_scale: stored}


class EdgeGuidedMethod:
    def __init__(self, network: EdgeGuidedNet, device: torch.device) -> None:
        self._scale, self._reach = network.scale, network.reach
        self._runner = Runner(network, device, ["depth", "edges"])

    def __call__(self, metres: np.ndarray, edges: bool) -> Upsampled:
        maps = in_bands(
            lambda rows: self._runner(metres=metres[rows], with_edges=edges),
            metres.shape,
            BAND_PIXELS,
            self._reach,
            4,
            self._scale,
        )
        return Upsampled(maps["depth"], maps.get("edges"), self._scale)


def method_for(network: nn.Module, device: torch.device) -> Method:
    if isinstance(network, EdgeGuidedNet):
        return EdgeGuidedMethod(network, device)
    from depth_sr_ros.depth.paper.method import PaperMethod

    return PaperMethod(network, device)  # type: ignore[arg-type]


def depth_network(model: Model) -> nn.Module:
    return build_network(model, ARCHITECTURES)
