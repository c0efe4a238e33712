"""Weighted DWD and forward selection against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.stats import f_oneway
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight

from hdlss import ForwardSelection, RegularizedDiscriminant, WeightedDWD
from hdlss.errors import InputError
from hdlss.methods.contract import Training
from hdlss.methods.forward_selection import GAMMA, RIDGE, select_genes
from hdlss.methods.shared.f_statistic import compute_moderated_f


def simulate_samples(sizes, genes, seed=0):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), genes)) + rng.normal(size=(len(y), 1))
    X += 1.5 * (np.arange(genes) // 3 == y[:, None])
    return X * rng.uniform(0.5, 2, genes) + rng.normal(size=genes), y


def compute_reference_f(X, y):
    groups = [X[y == k] for k in np.unique(y)]
    within = sum(len(g) * g.var(axis=0) for g in groups) / (len(y) - len(groups))
    return f_oneway(*groups).statistic * within / (within + 0.1 * np.median(within))


@pytest.mark.parametrize("sizes", [(8, 15), (6, 9, 12)])
def test_the_f_statistic_is_scipys_with_a_larger_variance(sizes):
    X, y = simulate_samples(sizes, 40)
    assert_allclose(compute_moderated_f(Training.from_arrays(X, y)), compute_reference_f(X, y))


@pytest.mark.parametrize("lam", [0.01, 1.0])
def test_weighted_dwd_minimises_its_objective(lam):
    X, y = simulate_samples((9, 14), 30)
    factors = compute_reference_f(X, y) / np.sqrt(np.mean(compute_reference_f(X, y) ** 2))

    def objective(theta):
        margins = (2 * y - 1) * (X @ (factors * theta[1:]) + theta[0])
        losses = np.where(margins <= 0.5, 1 - margins, 1 / (4 * np.maximum(margins, 0.5)))
        return losses.mean() + lam * theta[1:] @ theta[1:]

    best = minimize(objective, np.zeros(31), method="BFGS", tol=1e-9).x
    model = WeightedDWD(lam=lam, balance=False).fit(X, y)
    assert_allclose(model.coef_[0], factors * best[1:], atol=1e-4)
    assert objective(np.r_[model.intercept_, model.coef_[0] / factors]) <= objective(best) + 1e-9


@pytest.mark.parametrize(("sizes", "seed"), [((8, 20), 0), ((12, 12), 1), ((6, 9, 15), 2)])
def test_each_step_adds_the_gene_that_most_lowers_the_ridge_objective(sizes, seed):
    X, y = simulate_samples(sizes, 14, seed)
    shares, classes = compute_sample_weight("balanced", y) / len(y), np.eye(len(sizes))[y]
    standardized = X / np.sqrt(np.diag(np.cov(X.T, aweights=shares, ddof=0)))

    def objective(genes):
        fit = Ridge(RIDGE).fit(standardized[:, genes], classes, shares)
        residuals = classes - fit.predict(standardized[:, genes])
        return (shares @ residuals**2).sum() + RIDGE * (fit.coef_**2).sum()

    expected = []
    for _ in range(6):
        expected.append(
            min(set(range(14)) - set(expected), key=lambda j: objective([*expected, j]))
        )
    assert select_genes(Training.from_arrays(X, y), 6).tolist() == expected
    model = ForwardSelection(size=6, balance=True).fit(X, y)
    alone = RegularizedDiscriminant(gamma=GAMMA, balance=True).fit(X[:, expected], y)
    assert_allclose(model.decision_function(X), alone.decision_function(X[:, expected]))


def test_selection_includes_weak_marker_of_second_class():
    y, X = np.arange(90) % 3, np.random.default_rng(0).normal(size=(90, 500))
    X[y == 0, :50] += 6
    X[y == 1, 50] += 3
    assert 50 not in np.argsort(-compute_reference_f(X, y))[:50]
    assert 50 in select_genes(Training.from_arrays(X, y), 3)


def test_large_size_selects_all_and_fractional_size_raises():
    X, y = simulate_samples((8, 8), 5)
    assert ForwardSelection(size=9).fit(X, y).support_.all()
    with pytest.raises(InputError, match="whole number"):
        ForwardSelection(size=2.5).fit(X, y)
