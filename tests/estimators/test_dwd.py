"""DWD against kerndwd, cvxpy and its own definitions."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import StratifiedKFold, cross_val_score
from support import reference_cases, reference_data

from hdlss import DWD, DWDCV, dwd_path
from hdlss.errors import ConvergenceWarning, InputError
from hdlss.methods import dwd
from hdlss.methods.contract import Training
from hdlss.solvers import newton

pytestmark = pytest.mark.filterwarnings("error")

CASES = reference_cases("kerndwd")


def format_case_id(case):
    return "-".join(str(case[key]) for key in ("data", "kernel", "q", "lambda", "weighted"))


def fit_case(case, **changes):
    X, y, weights = reference_data(case["data"])
    weights = weights if case["weighted"] else np.ones(len(y))
    settings = {key: case[key] for key in ("q", "kernel", "gamma")}
    settings |= {"lam": case["lambda"] / weights.mean(), "balance": False} | changes
    return DWD(**settings).fit(X, y, weights), X


def make_data(sizes, p, shift=1.0, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), p)) + shift * np.eye(p)[y], y


@pytest.mark.parametrize("case", CASES, ids=format_case_id)
def test_newton_agrees_with_kerndwd(case):
    model, X = fit_case(case)
    assert_allclose(model.decision_function(X), case["decision"], rtol=0, atol=1e-4)
    assert model.duality_gap_ <= 1e-8
    if "coef" in case:
        assert_allclose(model.coef_[0], case["coef"], rtol=0, atol=1e-5)
    if "decision_test" in case:
        new = reference_data("two_test")[0]
        assert_allclose(model.decision_function(new), case["decision_test"], rtol=0, atol=1e-4)


@pytest.mark.parametrize("solver", ["mm", "socp"])
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(
            case, marks=[] if index % 13 == 0 else pytest.mark.slow, id=format_case_id(case)
        )
        for index, case in enumerate(CASES)
    ],
)
def test_the_published_solvers_agree_with_kerndwd(case, solver):
    model, X = fit_case(case, solver=solver)
    reach = np.abs(case["decision"]).max()
    assert_allclose(model.decision_function(X), case["decision"], rtol=0, atol=1e-4 * reach)


@pytest.mark.parametrize("solver", ["mm", "socp"])
@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("p", [3, 200])
@pytest.mark.parametrize("C", ["marron", None])
def test_solvers_agree_on_default_penalty(solver, balance, p, C):
    X, y = make_data((12, 28), p, shift=2)
    ours, other = (DWD(C=C, balance=balance, solver=name).fit(X, y) for name in ("newton", solver))
    assert_allclose(other.decision_function(X), ours.decision_function(X), atol=1e-4)
    assert other.lam_ == pytest.approx(ours.lam_, rel=1e-4)


@pytest.mark.parametrize("case", [c for c in CASES if not c["weighted"]], ids=format_case_id)
def test_lambda_and_c_convert_both_ways(case):
    q = case["q"]
    cost = (q + 1) ** (q + 1) * q**-q * case["norm2"] ** ((q + 1) / 2)
    assert pytest.approx(cost, rel=1e-5) == fit_case(case)[0].C_
    model, X = fit_case(case, lam=None, C=cost)
    assert model.lam_ == pytest.approx(case["lambda"], rel=1e-5)
    assert model.duality_gap_ <= 1e-8
    assert_allclose(model.decision_function(X), case["decision"], rtol=0, atol=1e-4)


@pytest.mark.parametrize(("p", "cost", "free"), [(60, 3, False), (2, 3, False), (2, 1e4, True)])
def test_the_c_form_is_marrons_program(p, cost, free):
    X, y = make_data((14, 18), p)
    w, b, slack = cp.Variable(p), cp.Variable(), cp.Variable(len(y), nonneg=True)
    r = cp.multiply(2 * y - 1, X @ w + b) + slack
    cp.Problem(cp.Minimize(cp.sum(cp.inv_pos(r) + cost * slack)), [cp.norm(w) <= 1]).solve()
    model, radius = DWD(C=cost, balance=False).fit(X, y), np.sqrt(cost) / 2
    assert_allclose(model.decision_function(X), radius * (X @ w.value + b.value), atol=2e-3)
    assert (model.lam_ == 0) == free
    assert pytest.approx(cost) == model.C_


def test_marron_cost_subsamples_tall_data_without_bias():
    X, y = make_data((200, 6000), 4, shift=2)
    assert (
        pytest.approx(100 / np.median(cdist(X[:200], X[200:])) ** 2, 0.02)
        == DWD(C="marron").fit(X, y).C_
    )


@pytest.mark.parametrize("q", [0.5, 1, 3])
@pytest.mark.parametrize("p", [4, 100])
def test_marron_keyword_selects_marrons_rule(q, p):
    X, y = make_data((10, 13), p)
    distance = np.median(cdist(X[y == 0], X[y == 1]))
    assert pytest.approx(100 / distance ** (q + 1)) == DWD(C="marron", q=q).fit(X, y).C_
    assert pytest.approx(100 / distance ** (q + 1)) == DWD(lam="marron", q=q).fit(X, y).C_


def test_default_penalty_is_robust_to_latent_factors():
    errors = []
    for seed in range(10):
        rng, y = np.random.default_rng(seed), np.arange(460) % 2
        X = rng.normal(size=(460, 2000)) + rng.normal(size=(460, 5)) @ rng.normal(size=(5, 2000))
        X[:, :50] += y[:, None]
        models = DWD(), DWDCV(), DWD(C="marron")
        errors.append([1 - model.fit(X[:60], y[:60]).score(X[60:], y[60:]) for model in models])
    default, tuned, marron = np.mean(errors, axis=0)
    assert default < min(tuned + 0.02, marron - 0.1)


def test_the_default_suits_features_in_their_own_units():
    X, y = load_breast_cancer(return_X_y=True)
    default, tuned = (cross_val_score(model, X, y).mean() for model in (DWD(), DWDCV()))
    assert default > max(tuned - 0.02, 0.93)


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize(("sizes", "p"), [((15, 25), 200), ((40, 50), 3), ((9, 9, 12), 40)])
def test_the_default_is_the_fit_at_the_lam_that_it_reports(sizes, p, balance):
    X, y = make_data(sizes, p, shift=2)
    model = DWD(balance=balance).fit(X, y)
    again = DWD(lam=model.lam_, balance=balance).fit(X, y)
    assert_allclose(model.predict_proba(X), again.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("sizes", [(10, 25), (9, 9, 12)])
def test_path_thresholds_match_single_fits(sizes):
    X, y = make_data(sizes, 200, shift=2)
    lams = [1e-5, 1.0, 1e-2, 1e-3]  # the small ones are multiples of one solution
    for lam, rule in zip(
        lams, dwd.fit(Training.from_arrays(X, y), lams, balance=True), strict=True
    ):
        assert_allclose(rule.intercept, DWD(lam).fit(X, y).intercept_, rtol=1e-5)


@pytest.mark.parametrize(
    ("p", "lam", "q"), [(50, 0.1, 1), (50, 1e-3, 2), (4, 0.01, 1), (4, 1, 0.5)]
)
def test_multiclass_equals_cvxpy(p, lam, q):
    X, y = make_data((6, 9, 11, 14), p, shift=2)
    weights, knee = np.random.default_rng(1).uniform(0.5, 2, len(y)), q / (q + 1)
    B, b = cp.Variable((p, 4)), cp.Variable((1, 4))
    f = X @ B + np.ones((len(y), 1)) @ b
    rows, rivals = np.nonzero(y[:, None] != np.arange(4))
    slack = cp.Variable(len(rows), nonneg=True)
    losses = cp.power((f[rows, y[rows]] - f[rows, rivals] + slack) / knee, -q) / (q + 1) + slack
    objective = weights[rows] @ losses / weights.sum() + lam * cp.sum_squares(B)
    problem = cp.Problem(cp.Minimize(objective), [cp.sum(B, axis=1) == 0, cp.sum(b) == 0])
    problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11)
    model = DWD(lam=lam, q=q, balance=False).fit(X, y, weights)
    assert_allclose(model.decision_function(X), f.value, rtol=0, atol=1e-4)
    assert model.duality_gap_ <= 1e-8


@pytest.mark.parametrize("sizes", [(12, 20), (8, 10, 14)])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_a_precomputed_kernel_gives_the_named_kernels_fit(kernel, sizes):
    (X, y), (new, _) = make_data(sizes, 5, shift=2), make_data(sizes, 5, seed=1)
    settings = {"gamma": 0.3, "degree": 2, "coef0": 0.5}
    known, unseen = (
        pairwise_kernels(A, X, kernel, filter_params=True, **settings) for A in (X, new)
    )
    weights = np.arange(len(y)) % 3 / 2
    for estimator in DWD, DWDCV:
        folds = {"cv": StratifiedKFold(3)} if estimator is DWDCV else {}
        named = estimator(kernel=kernel, **settings, **folds).fit(X, y, weights)
        given = estimator(kernel="precomputed", **folds).fit(known, y, weights)
        assert_allclose(given.predict_proba(unseen), named.predict_proba(new), atol=1e-5)


@pytest.mark.parametrize(
    ("sizes", "p", "options"),
    [
        ((15, 20), 200, {}),
        ((40, 50), 3, {"q": 2}),
        ((9, 9, 12), 40, {}),
        ((15, 20), 3, {"kernel": "rbf"}),
    ],
)
def test_the_path_holds_the_single_fits_in_the_order_given(sizes, p, options):
    X, y = make_data(sizes, p)
    lams = np.random.default_rng(0).permutation(np.geomspace(10, 1e-7, 9))
    path = dwd_path(X, y, lams, **options)
    assert path.duality_gap.max() <= 1e-8
    for lam, coef, intercept in zip(lams, path.coef, path.intercept, strict=True):
        model = DWD(lam=lam, balance=False, **options).fit(X, y)
        expected = np.squeeze(model.dual_coef_ if "kernel" in options else model.coef_)
        assert_allclose(coef, expected, rtol=0, atol=1e-5 * np.abs(expected).max())
        assert_allclose(intercept, np.squeeze(model.intercept_), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"kernel": "rbf"}, {"balance": False}])
def test_cv_equals_refitting_in_each_fold(options):
    X, y = make_data((20, 30), 80, shift=2.5)
    X += 2 * np.random.default_rng(1).normal(size=(50, 1))
    lams, folds = [100, 1, 1e-3], StratifiedKFold(5)
    model = DWDCV(lams, cv=folds, **options).fit(X, y)
    scoring = "balanced_accuracy" if model.balance else "accuracy"
    errors = [
        1 - cross_val_score(DWD(lam, **options), X, y, cv=folds, scoring=scoring).mean()
        for lam in lams
    ]
    assert_allclose(model.cv_losses_, errors)
    best = DWD(lams[np.argmin(np.round(errors, 9))], **options).fit(X, y)
    assert_allclose(model.predict_proba(X), best.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-6, 2500, 1e6])
@pytest.mark.parametrize(("sizes", "p"), [((15, 20), 200), ((40, 50), 3), ((9, 9, 12), 40)])
def test_the_default_fit_ignores_a_scale_and_an_offset(sizes, p, scale):
    X, y = make_data(sizes, p, shift=2)
    moved = scale * (X + 1e6)
    model = DWD().fit(moved, y)
    assert model.duality_gap_ <= 1e-8
    assert_allclose(model.predict_proba(moved), DWD().fit(X, y).predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("p", [10, 40, 400])
@pytest.mark.parametrize("contradiction", [False, True])
def test_scale_2500_with_duplicates_is_solved_along_the_whole_path(p, contradiction):
    X, y = make_data((20, 20), p)
    X, y = 2500 * np.vstack([X, X[:2]]) + 1e6, np.append(y, [0, contradiction])
    assert dwd_path(X, y, np.geomspace(1e3, 1e-3, 7)).duality_gap.max() <= 1e-8


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize(("sizes", "p"), [((40, 40), 500), ((100, 100), 5), ((30, 30, 30), 300)])
def test_probabilities_are_calibrated_on_new_samples(sizes, p, balance):
    """Training scores are all but separated here, so calibrating on them would be overconfident."""
    new, truth = make_data([500] * len(sizes), p, shift=2, seed=99)
    excesses = []
    for seed in range(5):
        model = DWD(balance=balance).fit(*make_data(sizes, p, shift=2, seed=seed))
        loss = log_loss(truth, probabilities := model.predict_proba(new))
        assert loss < 0.95 * np.log(len(sizes))
        excesses.append(probabilities.max(axis=1).mean() - model.score(new, truth))
    assert abs(np.mean(excesses)) < 0.05


def test_unconverged_fit_warns(monkeypatch):
    monkeypatch.setattr(newton, "_MAX_STEPS", 1)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        model = DWD(lam=1e-4).fit(*make_data((40, 50), 20))
    assert model.duality_gap_ > 1e-8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lam": 1, "C": 1}, "only one"),
        ({"lam": 0}, "lam is 0"),
        ({"lam": [1, 2]}, "positive number"),
        ({"C": "best"}, "'marron' or None"),
        ({"C": -1}, "C is -1"),
        ({"q": 0}, "q is 0"),
        ({"kernel": "gauss"}, "one of linear, rbf"),
        ({"kernel": "rbf", "gamma": "scale"}, "gamma is 'scale'"),
        ({"kernel": "poly", "degree": 1.5}, "whole number"),
        ({"kernel": "precomputed"}, "square"),
        ({"solver": "admm"}, "one of newton"),
        ({"solver": "mm"}, "two classes"),
    ],
)
def test_invalid_parameters_raise(options, message):
    with pytest.raises(InputError, match=message):
        DWD(**options).fit(*make_data((4, 4, 4), 5))
