"""Gradients through the TV solve."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from depth_sr_ros.depth.solver import solve


class DifferentiableSolve(torch.autograd.Function):
    """The system is symmetric, so its gradient is one more solve, and no sweep needs storing."""

    @staticmethod
    def forward(ctx: Any, target: Tensor, right: Tensor, down: Tensor, sweeps: int, limit: float) -> Tensor:
        solution = solve(target, right, down, sweeps, limit)
        ctx.save_for_backward(solution, right, down)
        ctx.settings = sweeps, limit
        return solution

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:  # type: ignore[override]
        solution, right, down = ctx.saved_tensors
        adjoint = solve(gradient.contiguous(), right, down, *ctx.settings)
        by_right, by_down = (-adjoint.diff(dim=axis) * solution.diff(dim=axis) for axis in (-1, -2))
        return adjoint, by_right, by_down, None, None
