"""Approximate leave-one-out decision values from one Hessian factorisation."""

import numpy as np

from hdlss.solvers.basis import Basis
from hdlss.solvers.hessian import Curvature, IllConditioned
from hdlss.solvers.newton import Solution
from hdlss.solvers.risk import Risk
from hdlss.utils.arrays import Floats


def approximate_leave_one_out(
    basis: Basis, risk: Risk, solution: Solution, centre: Floats, left_out_fractions: Floats
) -> Floats:
    """Predict each sample by one Newton step that removes `left_out_fractions` of its weight.

    The step keeps the mean decision value, weighted by `centre`. The intercept would otherwise
    shift against the class that lost a sample, most of all for a small class.
    """
    f = solution.values + solution.intercept
    gradient = risk.compute_expansion(f).gradient
    curvature = risk.compute_expansion(
        f * (1 - 1e-6)
    ).curvature  # a margin on DWD's knee counts as before it
    assert isinstance(curvature, np.ndarray)
    if f.ndim > 1:
        curvature = np.einsum("iaa->i", curvature) / f.shape[1]
    total_variance = risk.weights.dot(basis.squared_radii)
    if total_variance == 0:
        return f
    curvature = curvature + risk.weights * (1e-9 * min(solution.lam / total_variance, 1) or 1e-12)
    lam = solution.lam or 1e-12 * total_variance
    try:
        factor = basis.factor_hessian(Curvature(curvature, 0.0), lam)
    except IllConditioned:
        factor = basis.to_feature_basis().factor_hessian(Curvature(curvature, 0.0), lam)
    total, relative = factor.compute_influences(centre / centre.sum())
    denominator = np.maximum(1 - left_out_fractions * curvature * total, 1e-12)
    return f + (gradient.T * (left_out_fractions * relative / denominator)).T
