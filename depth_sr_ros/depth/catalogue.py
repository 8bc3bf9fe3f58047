"""From a model's name or file to its network."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from torch import nn

from depth_sr_ros.depth.clean_net import CleanNet
from depth_sr_ros.depth.pyramid.network import PyramidNet
from depth_sr_ros.depth.scales import SCALES, SHIPPED_SCALES
from depth_sr_ros.depth.sensor_net import SensorNet
from depth_sr_ros.errors import InputError
from depth_sr_ros.models.networks import build_network
from depth_sr_ros.models.store import Model, load_model, shipped


def _paper_net(scale: int) -> nn.Module:
    from depth_sr_ros.depth.paper.network import PaperNet

    return PaperNet(scale)


ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "sensor": SensorNet,
    "pyramid": PyramidNet,
    "clean": CleanNet,
    "paper": _paper_net,
}


def find_models(model: str | Path, scale: int | str) -> dict[int, Model]:
    """The stored models, by scale, that a name or a file offers at `scale`, which may be "auto"."""
    if _is_shipped(model):
        stored = {
            each: load_model(shipped(f"{model}_x{each}"), "depth") for each in SHIPPED_SCALES[str(model)]
        }
    elif not Path(model).expanduser().exists():
        raise InputError(f"model must be {', '.join(SHIPPED_SCALES)} or a model file; {model} does not exist")
    else:
        own = load_model(model, "depth")
        if own.config.get("scale") not in ((1,) if own.architecture == "pyramid" else SCALES):
            raise InputError(f"{model} is damaged: its scale is {own.config.get('scale')!r}")
        stored = {own.config["scale"]: own}
    return {each: stored.get(each) or stored[1] for each in scales_served(model, stored, scale)}


def scales_served(model: str | Path, stored: Mapping[int, Model], scale: int | str) -> tuple[int, ...]:
    """What `scale` stands for, given all of a model's `stored` networks. Raises InputError if nothing."""
    if scale == "auto":
        return tuple(stored)
    offered = (*stored, 2) if 1 in stored and stored[1].architecture == "pyramid" else tuple(stored)
    if scale in offered:
        return (int(scale),)
    if _is_shipped(model):
        raise InputError(f"scale must be auto or one of {tuple(stored)} for model {model!r}, not {scale!r}")
    raise InputError(f"{model} is a x{offered[0]} model, but scale is {scale!r}")


def _is_shipped(model: str | Path) -> bool:
    return isinstance(model, str) and model in SHIPPED_SCALES


def depth_network(model: Model) -> nn.Module:
    return build_network(model, ARCHITECTURES)
