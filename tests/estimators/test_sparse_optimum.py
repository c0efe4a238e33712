"""Sparse DWD and the lasso reach the optimum that other solvers find."""

import json

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from support import REFERENCE, reference_cases, reference_data

from hdlss import LassoLogistic, SparseDWD, sparse_dwd_path
from hdlss.errors import ConvergenceWarning
from hdlss.methods import sparse_dwd
from hdlss.methods.contract import Training
from hdlss.solvers import lasso, orthant
from hdlss.solvers.elastic import solve_dual

pytestmark = pytest.mark.filterwarnings("error::hdlss.errors.ConvergenceWarning")


def compute_dwd_loss(u):
    return np.where(u <= 0.5, 1 - u, 1 / (4 * np.maximum(u, 0.5)))


def compute_dwd_derivative(u):
    return -1 / (4 * np.maximum(u, 0.5) ** 2)


def compute_logistic_derivative(u):
    return -np.exp(-np.logaddexp(0, u))


def compute_dwd_objective(X, y, coef, intercept, l1, l2):
    penalty = l1 * np.abs(coef).sum() + l2 / 2 * coef @ coef
    return compute_dwd_loss(y * (X @ coef + intercept)).mean() + penalty


def assert_optimal(X, y, coef, intercept, slope, l1, l2):
    """The conditions of Karush, Kuhn and Tucker, over every gene."""
    pulls = -y * slope(y * (X @ coef + intercept)) / len(y)
    force = pulls @ (X - X.mean(axis=0)) - l2 * coef
    assert abs(pulls.sum()) <= 1e-6 * np.abs(pulls).sum()
    assert np.abs(force).max() <= l1 * (1 + 1e-5)
    assert_allclose(force[coef != 0], l1 * np.sign(coef[coef != 0]), rtol=1e-5)


@pytest.mark.parametrize(
    "case", reference_cases("sdwd"), ids=lambda c: f"{c['data']}-{c['lambda1']}-{c['lambda2']}"
)
def test_matches_r_sdwd(case):
    X, y, _ = reference_data(case["data"])
    model = SparseDWD(case["lambda1"], case["lambda2"], balance=False).fit(X, y)
    assert_allclose(model.coef_[0], case["coef"], atol=1e-6)
    assert_allclose(model.decision_function(X), case["decision"], atol=1e-5)
    assert_array_equal(model.support_, np.array(case["coef"]) != 0)
    reached = compute_dwd_objective(X, y, model.coef_[0], model.intercept_, model.l1, model.l2)
    assert reached == pytest.approx(case["objective"], rel=1e-10)
    assert -1e-12 < model.duality_gap_ <= 1e-8


@pytest.mark.parametrize(
    "case",
    [case for case in reference_cases("glmnet") if case["family"] == "binomial"],
    ids=lambda case: f"{case['data']}-{case['lambda']}",
)
def test_elastic_net_limit_matches_glmnet_ridge(case):
    X, y, _ = reference_data(case["data"])
    model = LassoLogistic(1e-8 * case["lambda"], case["lambda"], balance=False).fit(X, y)
    assert_allclose(model.coef_[0], case["coef"], atol=1e-7)
    assert_allclose(model.decision_function(X), case["decision"], atol=1e-5)


@pytest.mark.parametrize(
    "case",
    json.loads((REFERENCE / "glmnet_lasso.json").read_text()),
    ids=lambda case: f"alpha={case['alpha']}",
)
def test_glmnets_lasso_and_elastic_net(case):
    """The values are glmnet 5.0's on two.csv: lambda=0.05, standardize=FALSE, thresh=1e-20."""
    X, y, _ = reference_data("two")
    model = LassoLogistic(0.05 * case["alpha"], 0.05 * (1 - case["alpha"]), balance=False).fit(X, y)
    assert np.flatnonzero(model.support_).tolist() == list(map(int, case["coef"]))
    assert_allclose(model.coef_[0, model.support_], list(case["coef"].values()), atol=1e-7)
    assert_allclose(model.intercept_, case["intercept"], atol=1e-7)


@pytest.mark.parametrize("name", ["breast", "two"])
@pytest.mark.parametrize(("lam", "l2"), [(0.1, 0), (0.01, 0), (0.02, 0.3)])
def test_the_weighted_lasso_and_elastic_net_equal_a_cone_program(name, lam, l2):
    X, y, weights = reference_data(name)
    coef, intercept = cp.Variable(X.shape[1]), cp.Variable()
    loss = weights @ cp.logistic(-cp.multiply(y, X @ coef + intercept)) / weights.sum()
    problem = cp.Problem(cp.Minimize(loss + lam * cp.norm1(coef) + l2 / 2 * cp.sum_squares(coef)))
    problem.solve(cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    model = LassoLogistic(lam, l2, balance=False).fit(X, y, weights)
    assert_allclose(model.coef_[0], coef.value, atol=1e-5)
    assert_allclose(model.intercept_, intercept.value, atol=1e-5)


def test_probabilities_are_scikit_learns():
    X, y, _ = reference_data("two")
    new, lam, l2 = reference_data("two_test")[0], 0.05, 0.15
    reference = LogisticRegression(
        alpha=len(y) * (lam + l2), l1_ratio=0.25, solver="saga", tol=1e-10, random_state=0
    )
    reference.set_params(max_iter=10_000).fit(X, y)
    ours = LassoLogistic(lam, l2, balance=False).fit(X, y)
    assert_allclose(ours.predict_proba(new), reference.predict_proba(new), atol=1e-6)


def make_hard_case(name):
    rng = np.random.default_rng(0)
    n, p = {"tall": (2000, 8), "square": (60, 60)}.get(name, (60, 900))
    y = np.where(np.arange(n) < (4 if name == "unequal" else n // 2), 1, -1)
    X = rng.normal(size=(n, p))
    X[:, :3] += 0 if name == "no signal" else y[:, None]
    changes = {
        "correlated": lambda: X[:, :30].repeat(30, axis=1) + 0.01 * X,
        "low rank": lambda: X[:, :4] @ rng.normal(size=(4, p)),
        "binary": lambda: (X > 1).astype(float),
        "counts": lambda: rng.poisson(np.exp(X + rng.normal(2, 2, p))).astype(float),
        "outliers": lambda: X * np.abs(rng.standard_cauchy((n, 1))),
        "both labels": lambda: np.vstack([X[:-5], X[:5]]),
    }
    return changes.get(name, lambda: X)(), y


HARD_CASES = [
    *("tall", "square", "unequal", "no signal", "correlated"),
    *("low rank", "binary", "counts", "outliers", "both labels"),
]


@pytest.mark.parametrize("l2", [0, 0.1])
@pytest.mark.parametrize("name", HARD_CASES)
def test_every_fit_on_a_path_is_optimal(name, l2):
    X, y = make_hard_case(name)
    path = sparse_dwd_path(X, y, l2=l2)
    assert path.duality_gap.max() <= 1e-8
    for l1, coef, intercept in zip(path.l1s, path.coef, path.intercept, strict=True):
        assert_optimal(X, y, coef, intercept, compute_dwd_derivative, l1, l2)


@pytest.mark.parametrize("name", HARD_CASES)
def test_tiny_penalty_converges_from_cold_start(name):
    X, y = make_hard_case(name)
    l1 = 1e-4 * SparseDWD(balance=False).fit(X, y).l1_
    for kind, slope in (
        (SparseDWD, compute_dwd_derivative),
        (LassoLogistic, compute_logistic_derivative),
    ):
        model = kind(l1, balance=False).fit(X, y)
        assert_optimal(X, y, model.coef_[0], model.intercept_, slope, l1, 0)


def test_unconverged_fit_warns_with_valid_gap(monkeypatch):
    case = next(c for c in reference_cases("sdwd") if (c["lambda1"], c["lambda2"]) == (0.01, 0))
    X, y, _ = reference_data(case["data"])
    monkeypatch.setattr(orthant, "_MAX_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        model = SparseDWD(0.01, balance=False).fit(X, y)
    reached = compute_dwd_objective(X, y, model.coef_[0], model.intercept_, 0.01, 0)
    assert 1e-8 < 1 - case["objective"] / reached <= model.duality_gap_


@pytest.mark.parametrize("l2", [0, 0.01])
def test_a_loose_tolerance_bounds_the_distance_from_the_optimum(l2):
    X, y = np.random.default_rng(0).normal(size=(40, 600)), np.arange(40) % 2

    def compute_objective(model):
        margins = (2 * y - 1) * (X @ model.coef[0] + model.intercept)
        losses = np.where(margins < 0.5, 1 - margins, 0.25 / np.maximum(margins, 0.5))
        return losses.mean() + 0.03 * np.abs(model.coef).sum() + l2 / 2 * (model.coef**2).sum()

    training = Training.from_arrays(X, y)
    loose, tight = (sparse_dwd.fit(training, [0.03], l2=l2, tol=tol)[0] for tol in (1e-2, 1e-8))
    assert 1 - compute_objective(tight) / compute_objective(loose) <= loose.duality_gap <= 1e-2
    assert loose.duality_gap > tight.duality_gap


@pytest.mark.parametrize("seed", range(24))
def test_dual_start_matches_primal_solution(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(6, 40), 600
    y = (np.arange(n) < rng.integers(2, n - 1)).astype(int)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) * (seed % 3) + 0.5 * y[:, None]
    X = X * rng.lognormal(sigma=seed % 2, size=p) + 1e3 * rng.normal(size=p)
    X[-1], X[:, :5] = X[0], X[:, 5:10]
    weights, l2 = rng.lognormal(sigma=seed % 4, size=n), 10 ** rng.uniform(0.5, 3)
    l1 = SparseDWD(balance=False).fit(X, y, weights).l1_ / 10
    starts = []
    monkeypatch.setattr(lasso, "solve_dual", lambda *a: starts.append(a) or solve_dual(*a))
    ours = SparseDWD(l1, l2, balance=False).fit(X, y, weights)
    monkeypatch.setattr(lasso, "_MIN_DUAL_L2", np.inf)
    plain = SparseDWD(l1, l2, balance=False).fit(X, y, weights)
    assert len(starts) == 1
    assert_allclose(ours.coef_, plain.coef_, atol=1e-6 * np.abs(plain.coef_).max())
