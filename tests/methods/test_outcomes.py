"""The methods for regression and survival against glmnet and their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from outcome_support import (
    load_outcome_data,
    load_outcome_reference,
    simulate_outcome,
)
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, Ridge
from sklearn.preprocessing import scale

from hdlss import methods
from hdlss.errors import InputError
from hdlss.methods import elastic_net, ridge, screened_lasso, supervised_pca, weighted_ridge
from hdlss.methods.contract import Training
from hdlss.methods.shared.grids import score_models
from hdlss.methods.shared.summed import sum_rules
from hdlss.metrics.cox import CoxLikelihood
from hdlss.metrics.survival import build_survival_target
from hdlss.solvers.cox import CoxRisk

pytestmark = pytest.mark.filterwarnings("error")

NAMES = [
    "ridge",
    "weighted_ridge",
    "screened_lasso",
    "elastic_net",
    "supervised_pca",
    "forward_regression",
]
TASKS = ["regression", "survival"]


def fit_grid(name, X, y, weights=None):
    method, training = methods.load_method(name), Training.from_arrays(X, y, weights)
    unit = method.unit(training)
    return method.fit(training, [unit * value for value in method.GRID])


def fit_like_glmnet(X, y, case, response_sd=1.0):
    training = Training.from_arrays(X, y)
    if case["alpha"]:
        return elastic_net.fit(training, [case["lambda"]], l1_ratio=case["alpha"])[0]
    return ridge.fit(training, [case["lambda"] / response_sd])[0]


def compute_correlations(X, y):
    if y.dtype.names:
        y = CoxRisk(y["time"], y["event"]).compute_expansion(np.zeros(len(y))).gradient
    return np.abs(np.corrcoef(y, X.T)[0, 1:])


@pytest.mark.parametrize(
    "case",
    [fit for fit in load_outcome_reference("glmnet_cox")["fits"] if fit["ties"] == "efron"],
    ids=lambda case: f"{case['alpha']}-{case['lambda']}",
)
def test_cox_matches_glmnet(case):
    X, y, _ = load_outcome_data()
    model = fit_like_glmnet(X, y, case)
    assert_allclose(model.coef[0], case["coefficients"], rtol=0, atol=1e-6)
    assert abs(model.scores(X).mean()) < 1e-12


@pytest.mark.parametrize("index", range(9))
def test_regression_matches_glmnet(index):
    (X, _, y), reference = load_outcome_data(), load_outcome_reference("glmnet_gaussian")
    case = reference["fits"][index]
    model = fit_like_glmnet(X, y, case, reference["response_sd"])
    assert_allclose(model.coef[0], case["coefficients"], rtol=0, atol=1e-6)
    assert model.intercept[0] == pytest.approx(case["intercept"], abs=1e-6)


@pytest.mark.parametrize(("n", "p"), [(30, 400), (200, 400), (300, 5), (400, 80)])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("ratio", [0, 0.05, 1])
def test_solutions_satisfy_optimality_conditions(n, p, task, ratio):
    X, y = simulate_outcome(task, n, p)
    X += np.random.default_rng(1).normal(size=(n, 1))
    training = Training.from_arrays(X, y)
    method, options = (elastic_net, {"l1_ratio": ratio}) if ratio else (ridge, {})
    lams = method.unit(training, **options) * np.array(method.GRID)
    for lam, model in zip(lams, method.fit(training, lams, **options), strict=True):
        f, coef, l2 = model.scores(X)[:, 0], model.coef[0], lam * (1 - ratio)
        if task == "survival":
            gradient = CoxRisk(y["time"], y["event"]).compute_expansion(f).gradient
        else:
            gradient, l2 = (f - y) / n, l2 / (y.std() if ratio else 1)
        descent = -gradient @ X - l2 * coef
        allowed = lam * ratio * np.where(coef == 0, (descent / lam / (ratio or 1)).clip(-1, 1), 0)
        assert_allclose(descent, lam * ratio * np.sign(coef) + allowed, atol=1e-7)


@pytest.mark.parametrize("task", TASKS)
def test_weighted_ridge_is_ridge_on_scaled_genes(task):
    X, y = simulate_outcome(task, 40, 90)
    X *= np.linspace(0.5, 2, 90)
    factors = compute_correlations(X, y)
    factors /= np.sqrt(np.mean(factors**2))
    (actual,) = weighted_ridge.fit(Training.from_arrays(X, y), [0.5])
    (expected,) = ridge.fit(Training.from_arrays(X * factors, y), [0.5])
    assert_allclose(actual.scores(X), expected.scores(X * factors), atol=1e-7)


def test_screened_lasso_matches_scikit_learn_on_top_genes():
    X, y = simulate_outcome("regression", 50, 900)
    top = np.argsort(-compute_correlations(X, y))[:300]
    (model,) = screened_lasso.fit(Training.from_arrays(X, y), [0.1])
    expected = Lasso(0.1, tol=1e-12, max_iter=10**5).fit(X[:, top], y).predict(X[:, top])
    assert_allclose(model.scores(X)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("n_components", [1, 3])
def test_supervised_pca_regresses_on_components_of_top_genes(task, n_components):
    X, y = simulate_outcome(task, 60, 200)
    top = np.argsort(-compute_correlations(X, y))[:20]
    components = scale(PCA(n_components, svd_solver="full").fit_transform(X[:, top]))
    if task == "survival":
        expected = components @ CoxLikelihood(y).fit(components, precision=60 * 1e-5).coef
    else:
        expected = Ridge(60 * 1e-5).fit(components, y).predict(components)
    (model,) = supervised_pca.fit(Training.from_arrays(X, y), [20], n_components=n_components)
    assert_allclose(model.scores(X)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("task", TASKS)
def test_weights_equal_repeated_rows_and_single_precision_agrees(name, task):
    X, y = simulate_outcome(task, 30, 400)
    counts = 1 + np.arange(30) % 3
    expected = score_models(fit_grid(name, X.repeat(counts, axis=0), y.repeat(counts)), X)
    for dtype, tolerance in (float, 1e-5), (np.float32, 2e-3):
        actual = score_models(fit_grid(name, X.astype(dtype), y, counts.astype(float)), X)
        assert_allclose(actual, expected, atol=tolerance)


@pytest.mark.parametrize("name", NAMES)
def test_regression_is_equivariant_in_response(name):
    X, y = simulate_outcome("regression", 30, 100)
    expected = score_models(fit_grid(name, X, y), X)
    assert_allclose(score_models(fit_grid(name, X, 1e-9 * (y + 1e3)), X), 1e-9 * (expected + 1e3))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("case", ["no events", "last event", "constant response", "constant genes"])
def test_uninformative_training_set_gives_constant_predictor(name, case):
    X, y = simulate_outcome("survival", 12, 40)
    if case == "constant genes":
        X = np.full_like(X, 0.1)
    elif case == "constant response":
        y = np.full(12, 0.1)
    else:
        y = build_survival_target(np.arange(12), (np.arange(12) == 11) & (case == "last event"))
    scores = score_models(fit_grid(name, X, y), X + np.arange(12)[:, None])
    assert_allclose(scores, 0.1 if case == "constant response" else 0, atol=1e-12)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seed", range(8))
def test_tiny_survival_sets_converge(name, seed):
    X, y = simulate_outcome("survival", 4 + seed, [1, 2, 50][seed % 3], seed)
    assert np.isfinite(score_models(fit_grid(name, X, y), X)).all()


def test_sum_of_predictors_keeps_one_output():
    X, y = simulate_outcome("regression", 20, 30)
    first, second, *_ = fit_grid("ridge", X, y)
    total = sum_rules([first, second], np.array([0.25, 0.75]))
    assert_allclose(total.scores(X), 0.25 * first.scores(X) + 0.75 * second.scores(X))
    assert total.scores(X).shape == (20, 1)


@pytest.mark.parametrize(
    ("method", "value", "options", "message"),
    [
        (ridge, 0, {}, "lam is 0"),
        (elastic_net, 1, {"l1_ratio": 1.5}, "l1_ratio is 1.5"),
        (supervised_pca, 2.5, {}, "size is 2.5"),
        (supervised_pca, 2, {"n_components": 0}, "n_components is 0"),
    ],
)
def test_invalid_parameter_is_named_in_error(method, value, options, message):
    with pytest.raises(InputError, match=message):
        method.fit(Training.from_arrays(*simulate_outcome("regression", 9, 4)), [value], **options)


@pytest.mark.parametrize("task", TASKS)
def test_forward_regression_selects_causal_genes_and_skips_duplicates(task):
    X, y = simulate_outcome(task, 300, 200)
    X[:, 3] = X[:, 0] + 1e-3 * X[:, 4]
    (model,) = methods.load_method("forward_regression").fit(Training.from_arrays(X, y), [3])
    assert set(np.flatnonzero(model.coef)) in ({0, 1, 2}, {1, 2, 3})


@pytest.mark.parametrize("p", [2, 100])
def test_exact_fit_converges_at_tiny_penalty(p):
    X = simulate_outcome("regression", 20, p)[0]
    (model,) = ridge.fit(Training.from_arrays(X, X[:, 0]), [1e-12])
    assert_allclose(model.scores(X)[:, 0], X[:, 0], atol=1e-8)


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="no extended precision")
@pytest.mark.parametrize("name", ["weighted_ridge", "supervised_pca"])
def test_gene_that_determines_survival_time_converges(name):
    X = np.random.default_rng(0).normal(size=(300, 3))
    models = fit_grid(name, X, build_survival_target(np.exp(-X[:, 0]), np.ones(300)))
    assert np.ptp(score_models(models, X)) > 400
    assert models[0].coef.argmax() == 0
