import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from support import reference_cases, reference_data

from hdlss import RidgeLogistic

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "case", reference_cases("glmnet"), ids=lambda c: f"{c['data']}-{c['lambda']}"
)
def test_agrees_with_glmnet(case):
    X, y, _ = reference_data(case["data"])
    model = RidgeLogistic(lam=case["lambda"], balance=False).fit(X, y)
    assert_allclose(model.coef_, np.atleast_2d(case["coef"]), rtol=0, atol=1e-6)
    assert_allclose(model.intercept_, case["intercept"], rtol=0, atol=1e-6)
    if case["family"] == "multinomial":
        new = reference_data("four_test")[0]
        assert_allclose(model.predict_proba(new), case["proba_test"], rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", ["two", "four"])
def test_weighted_fit_agrees_with_scikit_learn(name):
    X, y, _ = reference_data(name)
    X, weights = X[:, :25], 1.0 + np.arange(len(y)) % 3
    reference = LogisticRegression(alpha=0.05 * weights.sum(), solver="newton-cg", tol=1e-10)
    model = RidgeLogistic(lam=0.05, balance=False).fit(X, y, weights)
    assert_allclose(
        model.predict_proba(X), reference.fit(X, y, weights).predict_proba(X), atol=1e-6
    )


@pytest.mark.parametrize("name", ["two", "four"])
def test_cv_losses_are_those_of_refitting(name):
    X, y, _ = reference_data(name)
    lams, folds = [10, 0.1, 1e-4], StratifiedKFold(4)
    single = (RidgeLogistic(lam, balance=False) for lam in lams)
    losses = [-cross_val_score(m, X, y, cv=folds, scoring="neg_log_loss").mean() for m in single]
    model = RidgeLogistic(lams, balance=False, cv=folds).fit(X, y)
    assert_allclose(model.cv_losses_, losses, rtol=1e-5)
    assert model.lam_ == lams[np.argmin(losses)]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_tall_data_with_rare_feature_converges(n_classes):
    rng, y = np.random.default_rng(0), np.arange(12_000) % n_classes
    X = rng.normal(size=(len(y), 10)) @ rng.normal(size=(10, 10)) + y[:, None]
    X[:, 0] = 0
    X[[1, 2, 3, 4, 6], 0] = 300
    ours = RidgeLogistic(lam=1e-3, balance=False).fit(X, y)
    reference = LogisticRegression(alpha=len(y) / 1e3, solver="newton-cholesky", tol=1e-12).fit(
        X, y
    )
    assert_allclose(ours.predict_proba(X), reference.predict_proba(X), atol=1e-6)
