"""Stored models to torch modules and back."""

from __future__ import annotations

import inspect
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from depth_sr_ros.errors import InputError
from depth_sr_ros.models.store import Model

MAX_COUNT = 64  # of what has no weights to bear it out, such as a solver's sweeps
_MAX_FLOAT = 1e6
_TYPES_BY_ANNOTATION: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "float": (float, int),
    "bool": (bool,),
    "str": (str,),
    "None": (type(None),),
    **dict.fromkeys(("list", "tuple", "Sequence"), (list, tuple)),
}


def build_network(model: Model, architectures: Mapping[str, Callable[..., nn.Module]]) -> nn.Module:
    """The model's network with its weights, on the CPU and in evaluation mode.

    The config is checked against the constructor's annotations and against the weights, so a damaged
    file costs no more memory or time than a sound one of its size.
    """
    if model.architecture not in architectures:
        known = ", ".join(architectures)
        raise InputError(f"the model's architecture is {model.architecture!r}; expected one of: {known}")
    constructor = architectures[model.architecture]
    misfit = f"the model's weights do not fit its {model.architecture!r} description"
    # A width is borne out by the weights' shapes, however large it is.
    largest = max([MAX_COUNT, *(side for array in model.weights.values() for side in array.shape)])
    for name, parameter in inspect.signature(constructor).parameters.items():
        if name in model.config and not _suits(model.config[name], parameter, largest):
            raise InputError(f"{misfit}: {name} cannot be {repr(model.config[name])[:60]}")
    try:
        with _parameters_within(model.weights):
            network = constructor(**model.config)
        network.load_state_dict({name: torch.tensor(array) for name, array in model.weights.items()})
    except (TypeError, ValueError, RuntimeError, LookupError, ArithmeticError, AssertionError) as error:
        raise InputError(misfit) from error
    return network.eval()


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    """A copy of the network's parameters and buffers, as `Model.weights` holds them."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def _suits(value: Any, parameter: inspect.Parameter, largest: int) -> bool:
    words = re.findall(r"\w+", str(parameter.annotation))
    types = [kind for word in words for kind in _TYPES_BY_ANNOTATION.get(word, ())]
    is_list = isinstance(value, (list, tuple))
    if types and is_list != (list in types) and value is not None:
        return False
    has_default = isinstance(parameter.default, (int, float))
    for item in _leaves(value):
        if types and type(item) not in types:
            return False
        if isinstance(item, (int, float)):
            most = _MAX_FLOAT if float in types else max(largest, parameter.default if has_default else 0)
            least = -most if has_default and parameter.default < 0 else 0
            if not least <= item <= most:
                return False
    return True


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


@contextmanager
def _parameters_within(weights: Mapping[str, np.ndarray]) -> Iterator[None]:
    """Raise ValueError once this thread has made far more parameters than `weights` can fill.

    A layer registers each parameter before it fills it, so the memory is never touched.
    """
    thread = threading.get_ident()
    # Twice over, since a constructor may replace a parameter.
    tensors, values = 2 * len(weights), 2 * sum(array.size for array in weights.values())

    def count(_module: nn.Module, _name: str, parameter: nn.Parameter) -> None:
        nonlocal tensors, values
        if threading.get_ident() == thread:
            tensors, values = tensors - 1, values - parameter.numel()
            if min(tensors, values) < 0:
                raise ValueError("the network is larger than its weights")

    with nn.modules.module.register_module_parameter_registration_hook(count):
        yield
