"""The estimators for a continuous response and for survival."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcome_support import load_outcome_data, load_outcome_reference, simulate_outcome
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import hdlss
from hdlss import ElasticNetCox, ElasticNetRegression, RidgeCox, RidgeRegression
from hdlss.errors import InputError
from hdlss.solvers.cox import CoxRisk

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.filterwarnings("error::hdlss.errors.ConvergenceWarning"),
]

NAMES = [name for name in hdlss.__all__ if name.endswith(("Cox", "Regression"))]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:y has only times")
@pytest.mark.parametrize("name", NAMES)
def test_scikit_learn_checks_pass(name):
    check_estimator(getattr(hdlss, name)(), on_skip=None)
    check_dataframe_column_names_consistency(name, getattr(hdlss, name)())


@pytest.mark.parametrize("name", NAMES)
def test_default_fit_predicts_new_samples_and_ignores_row_order(name):
    estimator = getattr(hdlss, name)()
    X, y = simulate_outcome("regression" if is_regressor(estimator) else "survival", 400, 30)
    X[:, :3] += X[:, :3].sum(axis=1, keepdims=True)  # co-expressed, as supervised PCA assumes
    assert estimator.fit(X[:100], y[:100]).score(X[100:], y[100:]) > (
        0.3 if is_regressor(estimator) else 0.7
    )
    assert_allclose(clone(estimator).fit(X[99::-1], y[99::-1]).coef_, estimator.coef_, atol=1e-6)


def test_regression_losses_match_scikit_learn():
    X, y = simulate_outcome("regression", 40, 90)
    model = RidgeRegression([0.1, 10], cv=KFold(4)).fit(X, y)
    predictions = [cross_val_predict(Ridge(30 * lam), X, y, cv=4) for lam in model.grid_]
    assert_allclose(model.cv_losses_, np.mean((predictions - y) ** 2, axis=1))
    assert model.lam_ == model.grid_[model.cv_losses_.argmin()]


def test_cox_losses_are_cross_validated_partial_likelihood():
    X, y = simulate_outcome("survival", 40, 90)
    model = ElasticNetCox([0.2, 0.4], cv=StratifiedKFold(3)).fit(X, y)

    def compute_loss(coef, rows):
        risk = CoxRisk(y["time"][rows], y["event"][rows])
        return len(rows) * risk.compute_expansion(X[rows] @ coef).value

    expected = np.zeros(2)
    for train, _ in StratifiedKFold(3).split(X, y["event"]):
        for i, lam in enumerate(model.grid_):
            coef = ElasticNetCox(lam).fit(X[train], y[train]).coef_
            expected[i] += compute_loss(coef, np.arange(40)) - compute_loss(coef, train)
    assert_allclose(model.cv_losses_, expected / 40, rtol=1e-6)


@pytest.mark.parametrize("cv", [5, GroupKFold(5)])
def test_groups_prevent_leak_between_replicates(cv):
    rng, groups = np.random.default_rng(0), np.arange(90) // 3
    X, y = rng.normal(size=(30, 300))[groups] + rng.normal(0, 0.1, (90, 300)), rng.normal(size=30)
    assert RidgeRegression().fit(X, y[groups]).cv_losses_.min() < 0.3 * y.var()
    assert RidgeRegression(cv=cv).fit(X, y[groups], groups=groups).cv_losses_.min() > 0.7 * y.var()


def test_elastic_net_passes_options_and_matches_glmnet():
    X, _, y = load_outcome_data()
    case = load_outcome_reference("glmnet_gaussian")["fits"][-1]
    model = ElasticNetRegression(case["lambda"], case["alpha"]).fit(X, y)
    assert_allclose(model.predict(X), X @ case["coefficients"] + case["intercept"], atol=1e-5)


def test_survival_function_matches_breslow_definition():
    X, y = simulate_outcome("survival", 50, 10)
    model = RidgeCox(0.1).fit(X, y)
    ratios = np.exp(model.predict(X))
    hazard = sum(1 / ratios[y["time"] >= t].sum() for t in y["time"][y["event"]] if t <= 0.55)
    survival = model.predict_survival_function(X, [-1, 0.55, 1e3])
    assert_allclose(survival[:, :2], np.c_[np.ones(50), np.exp(-hazard * ratios)])
    assert np.isnan(survival[:, 2]).all()


def test_target_formats_give_equal_fits_and_work_in_grid_search():
    X, y = simulate_outcome("survival", 50, 10)
    expected = RidgeCox(0.1).fit(X, y).coef_
    frame = pd.DataFrame({"time": y["time"], "event": y["event"].astype(int)})
    for target in frame, y.astype([("status", bool), ("days", float)]):
        assert_allclose(RidgeCox(0.1).fit(X, target).coef_, expected)
    search = GridSearchCV(make_pipeline(StandardScaler(), RidgeCox()), {"ridgecox__lam": [0.1, 1]})
    assert search.fit(X, frame).best_score_ > 0.7
    with pytest.warns(UserWarning, match="no sample is censored"):
        RidgeCox(0.1).fit(X, y["time"])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (pd.DataFrame({"time": [1, 2, -3], "event": [1, 1, 0]}), "negative"),
        (pd.DataFrame({"time": [1, 2, 3], "event": [1, 2, 2]}), "event codes"),
        (pd.DataFrame({"time": [1, 2, 3], "event": [1, np.nan, 0]}), "event codes"),
        (pd.DataFrame({"time": [1, 2, 3], "event": ["dead", "alive", "dead"]}), "event codes"),
        (pd.DataFrame({"time": [1, 2, 3], "event": [0, 0, 0]}), "no event"),
        (pd.DataFrame({"time": [1, 2], "event": [1, 1]}), "3 rows"),
        (pd.DataFrame({"days": [1, 2, 3], "status": [1, 1, 0]}), "fields"),
        (np.ones((3, 2)), "shape"),
    ],
)
def test_invalid_target_raises_and_leaves_estimator_unfitted(y, message):
    model = RidgeCox(1).fit(*simulate_outcome("survival", 9, 3))
    with pytest.raises(InputError, match=message):
        model.fit(np.eye(3), y)
    with pytest.raises(NotFittedError):
        model.predict(np.eye(3))
