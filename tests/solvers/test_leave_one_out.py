import numpy as np
import pytest

from hdlss.solvers.basis import build_linear_basis
from hdlss.solvers.leave_one_out import approximate_leave_one_out
from hdlss.solvers.losses import DWDLoss, LogisticLoss
from hdlss.solvers.path import solve_path
from hdlss.solvers.risk import BinaryRisk
from hdlss.solvers.space import Space


@pytest.mark.parametrize("loss", [DWDLoss(), LogisticLoss()], ids=["dwd", "logistic"])
@pytest.mark.parametrize(("p", "lam"), [(10, 0.05), (400, 3.0)])
def test_leave_one_out_approximates_refits(loss, p, lam):
    n = 60
    signs = np.repeat([-1.0, 1.0], [25, 35])
    X = np.random.default_rng(0).normal(size=(n, p)) + np.outer(signs, np.arange(p) < 3)
    basis, ones = build_linear_basis(Space(X)), np.ones(n)
    risk = BinaryRisk(loss, signs, ones)
    _, (fit,) = solve_path(basis, risk, [lam])
    exact = np.empty(n)
    for i in range(n):
        without = BinaryRisk(loss, signs, np.where(np.arange(n) == i, 1e-12, 1))
        exact[i] = solve_path(basis, without, [lam * n / (n - 1)])[1][0].values[i] + fit.intercept
    optimism = np.abs(fit.values + fit.intercept - exact).mean()
    assert (
        np.abs(approximate_leave_one_out(basis, risk, fit, ones, ones) - exact).mean()
        < optimism / 4
    )
