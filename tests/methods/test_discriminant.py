"""Diagonal LDA, shrunken centroids and RDA against pamr, dense formulas and published results."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score
from support import SRBCT, reference_cases, reference_data

from hdlss import DiagonalLDA, RegularizedDiscriminant, ShrunkenCentroids
from hdlss.errors import InputError
from hdlss.methods import shrunken_centroids
from hdlss.methods.contract import Training


def simulate_samples(sizes, p, seed=0):
    """Correlated genes of unequal scales, and as many new samples."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(2, len(y), p)) + rng.normal(size=(2, len(y), 1))
    X += rng.normal(size=(len(sizes), p))[y] / p**0.25
    X = X * rng.uniform(0.1, 10, p) + rng.normal(size=p)
    return X[0], y, X[1]


@pytest.fixture(scope="module")
def srbct():
    X = pd.read_csv(SRBCT / "data.csv.gz", index_col=0)
    sheet = pd.read_csv(SRBCT / "labels.csv", index_col=0)
    train = sheet["split"] == "train"
    return X[train], sheet["Class"][train], X[~train], sheet["Class"][~train]


@pytest.mark.parametrize(
    "case", reference_cases("pamr"), ids=lambda case: f"{case['data']}-{case['threshold']}"
)
def test_shrunken_centroids_equal_pamr(case):
    X, y, _ = reference_data(case["data"])
    new, _, _ = reference_data(f"{case['data']}_test")
    model = ShrunkenCentroids(threshold=case["threshold"]).fit(X, y)
    assert np.flatnonzero(model.support_).tolist() == np.ravel(case["genes"]).tolist()
    assert_allclose(model.centroids_, case["centroids"], atol=1e-12)
    assert_allclose(model.predict_proba(X), case["posterior"], atol=1e-12)
    assert_allclose(model.predict_proba(new), case["posterior_test"], atol=1e-12)
    assert_array_equal(model.predict(new), case["predict_test"])


def test_diagonal_lda_makes_five_errors_on_srbct(srbct):
    X, y, new, true_labels = srbct
    assert (DiagonalLDA().fit(X, y).predict(new) != true_labels).sum() == 5


def test_shrunken_centroids_keep_43_genes_of_srbct_and_make_no_error(srbct):
    X, y, new, true_labels = srbct
    model = ShrunkenCentroids(threshold=4.34).fit(X, y)
    assert model.support_.sum() == 43
    assert (model.predict(new) == true_labels).all()


def test_unit_is_the_least_threshold_that_drops_every_gene():
    X, y, _ = simulate_samples((8, 9, 12), 50)
    training = Training.from_arrays(X, y)
    unit = shrunken_centroids.unit(training)
    empty, almost = shrunken_centroids.fit(training, [unit, 0.9999 * unit])
    assert not empty.coef.any()
    assert almost.coef.any(axis=0).sum() == 1


def compute_dense_posterior(X, y, new, alpha, gamma):
    parts = [X[y == k] for k in np.unique(y)]
    own = [np.cov(part.T) for part in parts]
    pooled = sum((len(part) - 1) * S for part, S in zip(parts, own, strict=True))
    pooled /= len(y) - len(parts)
    shared = gamma * pooled + (1 - gamma) * np.diag(np.diag(pooled))
    scores = [
        multivariate_normal(part.mean(axis=0), alpha * S + (1 - alpha) * shared).logpdf(new)
        + np.log(len(part))
        for part, S in zip(parts, own, strict=True)
    ]
    return softmax(np.transpose(scores), axis=1)


@pytest.mark.parametrize("sizes", [(12, 15), (10, 14, 18)])
@pytest.mark.parametrize("p", [5, 24, 60])
@pytest.mark.parametrize("alpha", [0, 0.4])
@pytest.mark.parametrize("gamma", [0, 0.3, 0.95])
def test_rda_equals_the_dense_formula(sizes, p, alpha, gamma):
    X, y, new = simulate_samples(sizes, p)
    model = RegularizedDiscriminant(alpha, gamma).fit(X, y)
    assert_allclose(
        model.predict_proba(new), compute_dense_posterior(X, y, new, alpha, gamma), atol=1e-8
    )
    assert hasattr(model, "coef_") == (alpha == 0)


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_rda_needs_no_shrinkage_with_few_genes(alpha):
    X, y, new = simulate_samples((10, 14, 18), 5)
    model = RegularizedDiscriminant(alpha, gamma=1).fit(X, y)
    assert_allclose(
        model.predict_proba(new), compute_dense_posterior(X, y, new, alpha, 1), atol=1e-9
    )


def test_rda_direction_matches_lda_at_gamma_one():
    X, y, _ = simulate_samples((20, 30), 6)
    actual = RegularizedDiscriminant(gamma=1).fit(X, y).coef_
    expected = LinearDiscriminantAnalysis().fit(X, y).coef_
    assert_allclose(actual / np.linalg.norm(actual), expected / np.linalg.norm(expected))


@pytest.mark.parametrize(("alpha", "gamma", "p"), [(0, 1, 60), (1, 0.5, 60), (1, 0.5, 13)])
def test_rda_refuses_a_singular_covariance(alpha, gamma, p):
    X, y, _ = simulate_samples((12, 15), p)
    with pytest.raises(InputError, match="no inverse"):
        RegularizedDiscriminant(alpha, gamma).fit(X, y)


def test_diagonal_lda_equals_the_dense_formula():
    X, y, new = simulate_samples((10, 14, 18), 60)
    assert_allclose(
        DiagonalLDA().fit(X, y).predict_proba(new),
        compute_dense_posterior(X, y, new, 0, 0),
        atol=1e-10,
    )


def test_balanced_rda_matches_diagonal_lda(monkeypatch):
    # Two routes to the classes' mean held-out scores: Stein's lemma, and leaving one out.
    monkeypatch.setattr(
        "hdlss.methods.shared.balance.fit_softmax_calibration", lambda *_: (1.0, 0.0)
    )
    X, y, new = simulate_samples((6, 14, 30), 200)
    assert_allclose(
        RegularizedDiscriminant(gamma=0, balance=True).fit(X, y).predict_proba(new),
        DiagonalLDA(balance=True).fit(X, y).predict_proba(new),
        atol=1e-9,
    )


def test_balancing_preserves_accuracy_on_skewed_scores():
    X, y = load_breast_cancer(return_X_y=True)
    published, balanced = (
        cross_val_score(RegularizedDiscriminant(0.9, 0.9, b), X, y, scoring="balanced_accuracy")
        for b in (False, True)
    )
    assert balanced.mean() > published.mean() - 0.01


@pytest.mark.parametrize(
    "model", [DiagonalLDA(), ShrunkenCentroids(0.5), RegularizedDiscriminant(gamma=0.5)], ids=repr
)
def test_constant_genes_have_no_weight_and_change_nothing(model):
    X, y, _ = simulate_samples((10, 14, 18), 40)
    expected = model.fit(X, y).coef_
    padded = np.hstack([X, np.zeros((len(y), 60)), np.full((len(y), 10), 0.1)])
    model.fit(padded, y)
    assert not model.coef_[:, 40:].any()
    assert_allclose(model.coef_[:, :40], expected)


@pytest.mark.parametrize(
    "model", [DiagonalLDA(), ShrunkenCentroids(1), RegularizedDiscriminant(gamma=0.5)], ids=repr
)
def test_a_gene_that_varies_only_between_classes_is_used(model):
    y = np.repeat([0, 1], 15)
    X, new = np.random.default_rng(0).normal(size=(2, 30, 50))
    X[:, 0] = new[:, 0] = 0.1 + y
    assert_array_equal(model.fit(X, y).predict(new), y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ShrunkenCentroids(-1), "threshold is -1"),
        (ShrunkenCentroids(np.nan), "threshold is nan"),
        (ShrunkenCentroids("high"), "threshold is 'high'"),
        (RegularizedDiscriminant(gamma=1.5), "gamma is 1.5"),
        (RegularizedDiscriminant(alpha=None), "alpha is None"),
    ],
)
def test_invalid_parameter_is_named_in_error(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*simulate_samples((10, 10), 5)[:2])


def test_insufficient_total_weight_raises():
    X, y, _ = simulate_samples((10, 10), 5)
    with pytest.raises(InputError, match="average 1"):
        DiagonalLDA().fit(X, y, sample_weight=np.full(20, 1 / 20))
