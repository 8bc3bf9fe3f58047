"""Stored models to torch modules and back."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import nn

from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model


def build_network(model: Model, architectures: Mapping[str, Callable[..., nn.Module]]) -> nn.Module:
    """The model's network with its weights, on the CPU and in evaluation mode."""
    if model.architecture not in architectures:
        known = ", ".join(architectures)
        raise InputError(f"the model's architecture is {model.architecture!r}; expected one of: {known}")
    try:
        network = architectures[model.architecture](**model.config)
        network.load_state_dict({name: torch.tensor(array) for name, array in model.weights.items()})
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"the model's weights do not fit its {model.architecture!r} description") from error
    return network.eval()


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    """A copy of the network's parameters and buffers, as `Model.weights` holds them."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
