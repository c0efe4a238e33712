"""The SVM against e1071, libsvm and a quadratic program."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from support import reference_cases, reference_data

from hdlss import SVM
from hdlss.errors import InputError
from hdlss.methods import svm
from hdlss.methods.contract import Training
from hdlss.solvers.hinge import HingeProblem
from hdlss.study.simulations import SIMULATIONS, simulate

pytestmark = pytest.mark.filterwarnings("error::hdlss.errors.ConvergenceWarning")


def compute_objective(X, y, coef, intercept, cost):
    return coef @ coef / 2 + cost * np.maximum(0, 1 - y * (X @ coef + intercept)).sum()


@pytest.mark.parametrize(
    "case", reference_cases("e1071_svm"), ids=lambda case: f"{case['data']}-{case['cost']}"
)
def test_matches_r_e1071(case):
    X, y, _ = reference_data(case["data"])
    model = SVM(case["cost"], balance=False).fit(X, y)
    # Twice e1071's own distance from the optimum, which tests/reference/README.md gives.
    is_rough = (case["data"], case["cost"]) == ("breast", 100)
    assert_allclose(model.coef_[0], case["coef"], atol=2e-4 if is_rough else 4e-6)
    assert_allclose(model.decision_function(X), case["decision"], atol=4e-3 if is_rough else 2e-5)
    ours = compute_objective(X, y, model.coef_[0], model.intercept_, case["cost"])
    assert ours <= case["objective"] * (1 + 1e-9)


def make_hard_case(name):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 60)), np.repeat([-1, 1], 20)
    X[:, 0] += y
    if name == "unscaled":
        X, y = load_breast_cancer(return_X_y=True)
        return X, 2 * y - 1
    return {
        "tall": X[:, :3],
        "n = d": X[:, :40],
        "one feature": X[:, :1],
        "binary": (X[:, :5] > 0).astype(float),
        "low rank": X[:, :3] @ rng.normal(size=(3, 60)),
        "both labels": np.vstack([X[:-4], X[:4]]),
        "no direction": np.vstack([X[:20], X[:20]]),
    }[name], y


@pytest.mark.parametrize("cost", [0.01, 100])
@pytest.mark.parametrize(
    "name",
    [
        "unscaled",
        "tall",
        "n = d",
        "one feature",
        "binary",
        "low rank",
        "both labels",
        "no direction",
    ],
)
def test_no_quadratic_program_does_better(name, cost):
    X, y = make_hard_case(name)
    coef, intercept = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ coef + intercept)))
    cp.Problem(cp.Minimize(cp.sum_squares(coef) / 2 + cost * loss)).solve(cp.CLARABEL)
    model = SVM(cost, balance=False).fit(X, y)
    theirs = compute_objective(X, y, coef.value, intercept.value, cost)
    assert compute_objective(X, y, model.coef_[0], model.intercept_, cost) <= theirs * (1 + 1e-8)


@pytest.mark.parametrize("simulation", SIMULATIONS)
@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 400), marks=pytest.mark.slow)])
def test_unscaled_simulations_reach_the_gap_at_a_large_cost(simulation, seeds):
    """The certificate warns if they do not. Rounding is worst on the spheres, of scale 2,500."""
    for seed in seeds:
        for d in 10, 40:
            X, y = simulate(simulation, np.random.default_rng(seed), 25, d)
            lower, higher = svm.fit(Training.from_arrays(X, y), [100, 1000])
            assert np.linalg.norm(higher.coef) >= np.linalg.norm(lower.coef) * (1 - 1e-4)


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("name", ["breast", "four"])
def test_a_path_equals_single_fits(name, balance):
    X, y, _ = reference_data(name)
    training, costs = (
        Training.from_arrays(X, np.unique(y, return_inverse=True)[1]),
        [1, 1e-4, 50, 0.003],
    )
    for cost, model in zip(costs, svm.fit(training, costs, balance=balance), strict=True):
        (single,) = svm.fit(training, [cost], balance=balance)
        assert_allclose(model.scores(X), single.scores(X), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_hard_margin_is_e1071s_at_a_large_cost_on_any_scale(scale):
    case = next(c for c in reference_cases("e1071_svm") if (c["data"], c["cost"]) == ("two", 100))
    X, y, _ = reference_data("two")
    model = SVM(np.inf).fit(X * scale, y)
    assert_allclose(model.coef_[0] * scale, case["coef"], atol=1e-8)


def test_the_hard_margin_finds_a_narrow_gap():
    X, y, _ = reference_data("breast")  # separable, by a 2,000th of its spread
    margins = y * SVM(np.inf, balance=False).fit(X, y).decision_function(X)
    assert margins.min() == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        *[(name, "linear") for name in ("tall", "one feature", "binary", "low rank")],
        *[
            (name, kernel)
            for name in ("both labels", "no direction")
            for kernel in ("linear", "rbf")
        ],
    ],
)
def test_hard_margin_raises_on_overlap(name, kernel):
    with pytest.raises(InputError, match="the classes overlap"):
        SVM(np.inf, kernel=kernel).fit(*make_hard_case(name))


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_multiclass_strategies_match_libsvm(kernel):
    X, y, _ = reference_data("four")
    new, settings = reference_data("four_test")[0], {"kernel": kernel, "gamma": 1e-3, "coef0": 1}
    theirs = SVC(C=2, tol=1e-9, **settings)
    pairs = SVM(2, multiclass="one-against-one", balance=False, **settings).fit(X, y)
    assert_allclose(
        pairs.decision_function(new) + 1.5, theirs.fit(X, y).decision_function(new), 1e-4, 1e-5
    )
    singles = [theirs.fit(X, y == k).decision_function(new) for k in range(4)]
    ours = SVM(2, balance=False, **settings).fit(X, y).decision_function(new)
    assert_allclose(ours, np.transpose(singles), atol=1e-5)


def test_a_precomputed_kernel_and_its_hard_margin():
    X, y = make_hard_case("tall")
    theirs = SVC(C=1e9, gamma=1.0, tol=1e-9).fit(X, y).decision_function(X + 0.1)
    model = SVM(np.inf, kernel="precomputed").fit(rbf_kernel(X, gamma=1.0), y)
    assert_allclose(model.decision_function(rbf_kernel(X + 0.1, X, gamma=1.0)), theirs, atol=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_balanced_weights_equal_repeated_rows(kernel):
    X, y, _ = reference_data("four")
    counts, model = 1 + np.arange(len(y)) % 3, SVM(kernel=kernel, balance=True)
    weighted = model.fit(X, y, counts).decision_function(X)
    model.fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(model.decision_function(X), weighted, atol=1e-5)
    assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVM(0), "cost is 0"),
        (SVM(np.nan), "cost is nan"),
        (SVM(multiclass="ovo"), "multiclass is 'ovo'"),
        (SVM(kernel="radial"), "kernel is 'radial'"),
    ],
)
def test_invalid_parameters_raise(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*make_hard_case("tall"))


def test_interior_point_method_does_not_cycle():
    """Mehrotra's long steps go back and forth for ever on these samples, one of them far out."""
    X = [
        [1.93413017, 0.22634656, 0.742040414],
        [0.400718011, -0.00590535292, 0.02932744],
        [4.00255801, -0.241345475, -0.921911335],
        [-0.255577124, 0.701249469, 0.662718165],
        [-113.723573, 172.303459, 214.493951],
        [2.36996679, 2.81626983, 2.45361836],
    ]
    y = [1, 1, 1, 0, 0, 0]
    theirs = SVC(C=1e3, kernel="linear", tol=1e-9).fit(X, y)
    assert_allclose(SVM(1e12).fit(X, y).coef_, theirs.coef_, atol=1e-5)


def make_tall_problem(n, shift, small=0.5):
    rng, signs = np.random.default_rng(0), np.where(np.arange(n) < small * n, 1.0, -1.0)
    return HingeProblem(rng.normal(size=(n, 6)) + shift * signs[:, None], signs), rng.uniform(
        1, 2, n
    )


@pytest.mark.parametrize(("shift", "small"), [(0.4, 0.5), (0.6, 0.1), (3.0, 0.5)])
@pytest.mark.parametrize("cost", [1e-3, 10.0])
def test_pooling_far_samples_changes_nothing(shift, small, cost):
    hinge, weights = make_tall_problem(9000, shift, small)  # too few for `path` to pool them
    (whole,) = hinge.solve_path(weights, [cost])
    pooled = hinge._solve_pooled(cost * weights)
    assert_allclose(pooled.coef, whole.coef, rtol=1e-9)
    assert_allclose(pooled.duals, whole.duals, atol=1e-7 * cost)


def test_overlapping_minority_class_converges_quickly():
    """The optimum is w = 0, with the whole large class on the margin."""
    hinge, weights = make_tall_problem(12_000, 0.1, small=0.1)
    (fit,) = hinge.solve_path(weights, [1.0])
    assert_allclose([*fit.coef, fit.intercept], [0] * 6 + [-1], atol=1e-12)
    assert len(list(hinge._iter_central_path(weights, weights / 2))) < 30
