"""Muon (Jordan et al. 2024): it trains these small networks several times faster than Adam."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps towards the nearest orthogonal matrix."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor], lr: float, weight_decay: float = 0.01) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"]:
                if kernel.grad is None:
                    continue
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                direction = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.1), 0.9)
                update = _orthogonalised(direction.reshape(len(kernel), -1)).reshape(kernel.shape)
                kernel.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])


def muon_with_adam(network: nn.Module, rate: float = 0.01) -> list[torch.optim.Optimizer]:
    """Muon on the kernels, Adam on biases and gains."""
    parameters = list(network.parameters())
    return [
        Muon([p for p in parameters if p.ndim > 1], rate),
        torch.optim.Adam([p for p in parameters if p.ndim <= 1], rate / 10),
    ]
