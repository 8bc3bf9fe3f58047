"""The edge-weighted quadratic TV solve, by a fixed number of sweeps."""

from __future__ import annotations

from torch import Tensor


def solve(target: Tensor, right: Tensor, down: Tensor, sweeps: int, limit: float) -> Tensor:
    """Minimise sum (x - target)^2 + sum weight (x_i - x_j)^2 by Chebyshev-accelerated Jacobi.

    Args:
        target: (..., H, W), finite.
        right: (..., H, W - 1) weights of the links to each right neighbour, from 0 to `limit`.
        down: (..., H - 1, W) weights of the links to each lower neighbour, likewise.

    It works in place for speed, so gradients need `training.depth.adjoint`.
    """
    diagonal = target.new_ones(target.shape)
    diagonal[..., :-1].add_(right)
    diagonal[..., 1:].add_(right)
    diagonal[..., :-1, :].add_(down)
    diagonal[..., 1:, :].add_(down)
    radius = 4 * limit / (1 + 4 * limit)  # bounds the spectrum of the Jacobi step
    previous, x, omega = target, target, 1.0
    for sweep in range(sweeps):
        step = target.clone()
        step[..., :-1].addcmul_(right, x[..., 1:])
        step[..., 1:].addcmul_(right, x[..., :-1])
        step[..., :-1, :].addcmul_(down, x[..., 1:, :])
        step[..., 1:, :].addcmul_(down, x[..., :-1, :])
        step.div_(diagonal)
        previous, x = x, step.lerp_(previous, 1 - omega) if sweep > 0 else step
        omega = 1 / (1 - radius**2 * (0.5 if sweep == 0 else omega / 4))
    return x
