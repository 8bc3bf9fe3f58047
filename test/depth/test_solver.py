import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

from depth_sr_ros.depth.paper.exact_solver import solve_exactly
from depth_sr_ros.depth.solver import solve
from depth_sr_ros.training.depth.adjoint import DifferentiableSolve

problems = st.tuples(st.integers(1, 12), st.integers(1, 12), st.floats(0.1, 10), st.integers(0, 10**6))


def problem(height, width, limit, seed):
    rng = np.random.default_rng(seed)
    right, down = (
        limit * rng.uniform(-0.3, 1.3, shape).clip(0, 1)
        for shape in ((height, width - 1), (height - 1, width))
    )
    return rng.standard_normal((height, width)), right, down


def factorised(target, right, down):
    """Minimises the energy as written, from difference operators and a direct solve."""
    pixels = sparse.identity(target.size, format="csr")
    index = np.arange(target.size).reshape(target.shape)
    matrix = pixels
    for weights, first, second in ((right, index[:, :-1], index[:, 1:]), (down, index[:-1], index[1:])):
        difference = pixels[second.ravel()] - pixels[first.ravel()]
        matrix = matrix + difference.T @ difference.multiply(weights.reshape(-1, 1))
    return spsolve(matrix.tocsc(), target.ravel()).reshape(target.shape)


@given(problems)
def test_sweeps_converge_to_the_exact_solve(device, case):
    arrays = problem(*case)
    result = solve(*(torch.tensor(array, device=device) for array in arrays), 80, case[2])
    np.testing.assert_allclose(result.cpu(), factorised(*arrays), atol=1e-5)


def test_four_sweeps_cover_most_of_the_way():
    arrays = problem(40, 40, 1.0, 0)
    exact, result = factorised(*arrays), solve(*map(torch.tensor, arrays), 4, 1.0).numpy()
    assert np.linalg.norm(result - exact) < 0.15 * np.linalg.norm(arrays[0] - exact)


@given(problems)
def test_conjugate_gradients_equal_the_exact_solve(case):
    arrays = problem(*case)
    np.testing.assert_allclose(solve_exactly(*arrays), factorised(*arrays), atol=1e-7)


def test_cut_links_keep_a_step():
    target = torch.tensor([[1.0, 1, 5, 5]] * 3)
    result = solve(target, torch.tensor([[1.0, 0, 1]] * 3), torch.ones(2, 4), 4, 1.0)
    assert result.numpy() == pytest.approx(target.numpy())


def test_adjoint_gradients_match_finite_differences():
    tensors = [torch.tensor(array, requires_grad=True) for array in problem(3, 4, 1.0, 0)]
    assert torch.autograd.gradcheck(lambda *inputs: DifferentiableSolve.apply(*inputs, 40, 1.0), tensors)
