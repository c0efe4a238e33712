"""The demos, against other computations and the published values."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.svm import SVC
from study_support import run_demo

from hdlss.errors import InputError
from hdlss.study.demos import geometry, piling, ridge
from hdlss.study.public import read_public_dataset
from hdlss.study.simulations import simulate
from hdlss.utils.seeds import derive_rng


@pytest.mark.parametrize("d", [2, 82, 1000])
def test_piling_directions(d):
    X, y = simulate("gaussian", derive_rng(2007, "piling"), 20, 1000)
    X = X[:, :d]
    svc = SVC(kernel="linear", C=1000, tol=1e-9).fit(X, y)
    difference = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    directions = {"mdp": np.linalg.pinv(np.cov(X.T), 1e-10) @ difference, "svm": svc.coef_[0]}
    explorer = run_demo("piling")["explorer"].set_index(["dimension", "method"])
    assert len(explorer) == 999 * 4
    for method, coef in directions.items():
        row, direction = explorer.loc[d, method], coef / np.linalg.norm(coef)
        assert row["projections"] == pytest.approx(X @ direction, abs=1e-3)
        assert np.cos(np.radians(row["angle"])) == pytest.approx(direction[0], abs=1e-4)

    svm = explorer.loc[d, "svm"]
    assert svm["error"] == pytest.approx(
        1 - svc.score(*simulate("gaussian", np.random.default_rng(0), 2500, d)),
        abs=4 * np.sqrt(svm["error"] / 5000),
    )
    assert explorer.loc[d, "bayes"]["error"] == pytest.approx(stats.norm.sf(2.2))
    if d > 2:
        assert explorer.loc[d, "mdp"]["piled"] == 1
        assert svm["piled"] == len(svc.support_) / 40


def test_compute_piled_fraction():
    y = np.repeat([0, 1], 3)
    assert piling.compute_piled_fraction(np.array([-1, -1, -2, 1, 2, 3.0]), y) == 2 / 6


@pytest.mark.parametrize("simulation", ["gaussian", "outliers"])
@pytest.mark.parametrize("standardize", [True, False])
def test_support_vectors_match_libsvm(simulation, standardize):
    X, y = simulate(simulation, np.random.default_rng(0), 25, 100)
    svc = SVC(kernel="linear", C=100, tol=1e-9)
    svc.fit(stats.zscore(X, ddof=1) if standardize else X, y)
    actual = np.flatnonzero(geometry.find_support_vectors(X, y, standardize))
    assert actual.tolist() == sorted(svc.support_)


def test_distance_spread_matches_chi_distribution():
    for d, spreads in run_demo("geometry")["replicates"].groupby("dimension")["spread"]:
        assert spreads.mean() == pytest.approx(stats.chi(d).std() / np.sqrt(d - 0.5), rel=0.1)


def test_ridge_replicate_matches_sklearn():
    rng = derive_rng(5, "ridge", 20, 0)
    shared, own = rng.standard_normal((100, 1)), rng.standard_normal((100, 20))
    X, coef = 0.2**0.5 * shared + 0.8**0.5 * own, rng.standard_normal(20)
    covariance = 0.2 + 0.8 * np.eye(20)
    sigma = np.sqrt(coef @ covariance @ coef / 2)
    y = X @ coef + sigma * rng.standard_normal(100)
    new = rng.multivariate_normal(np.zeros(20), covariance, 100_000)
    residuals = (
        new @ coef + sigma * rng.standard_normal(len(new)) - Ridge(100).fit(X, y).predict(new)
    )
    centred = X - X.mean(axis=0)
    hat = centred @ np.linalg.solve(centred.T @ centred + 100 * np.eye(20), centred.T)
    slopes = [stats.linregress(column, y) for column in X.T]

    actual = ridge.run(5, dimensions=[20], grid=[100], replicates=2)["replicates"].iloc[0]
    assert actual["error"] == pytest.approx(np.mean(residuals**2) / sigma**2, rel=0.02)
    assert actual["freedom"] == pytest.approx(np.trace(hat))
    assert actual["significant"] == sum(abs(fit.slope) >= 2 * fit.stderr for fit in slopes)


@pytest.mark.parametrize(
    ("p", "best", "freedom", "significant"),
    [(20, 0.001, 20, 9), (100, 100, 35, 33), (1000, 1000, 43, 331)],
)
def test_ridge_matches_published_values(p, best, freedom, significant):
    fits = run_demo("ridge")["replicates"].query("dimension == @p")
    assert fits.groupby("parameter")["error"].mean().idxmin() == best
    at_best = fits[fits["parameter"] == best]
    assert at_best["freedom"].mean() == pytest.approx(freedom, abs=1)
    counts = at_best["significant"]
    assert counts.mean() == pytest.approx(significant, abs=4 * np.sqrt(2) * counts.sem())


def test_margin_tree_matches_libsvm():
    data = read_public_dataset("srbct", None)
    labels, train = np.array(data.columns["label"]), np.array(data.columns["split"]) == "train"
    junctions = run_demo("margin_tree")["junctions"]
    assert len(junctions) == 3
    for junction in junctions.itertuples():
        in_junction, right = (
            np.isin(labels, junction.left + junction.right),
            np.isin(labels, junction.right),
        )
        fitted, tested = in_junction & train, in_junction & ~train
        svc = SVC(kernel="linear", C=1e6, tol=1e-9).fit(data.values[fitted], right[fitted])
        assert junction.margin == pytest.approx(2 / np.linalg.norm(svc.coef_), rel=1e-4)
        assert junction.test_wrong == (svc.predict(data.values[tested]) != right[tested]).sum()
        assert (junction.training_samples, junction.test_samples) == (fitted.sum(), tested.sum())


def test_solvers_agree():
    runs = run_demo("solvers")["runs"].query("tolerance == 1e-10")
    assert runs["gap"].max() < 1e-8
    for _, problem in runs.groupby(["samples", "penalty"]):
        newton, *others = problem["decisions"]
        assert len(others) == 2
        assert all(abs(other - newton).max() < 1e-3 * abs(newton).max() for other in others)


@pytest.mark.parametrize(
    ("demo", "options"),
    [
        (piling, {"largest": 50}),
        (piling, {"replicates": 1}),
        (geometry, {"dimensions": 10}),
        (ridge, {"dimensions": []}),
        (ridge, {"dimensions": ["many"]}),
        (ridge, {"grid": [-1]}),
        (ridge, {"grid": ["weak"]}),
    ],
)
def test_invalid_option_is_named_in_error(demo, options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} is "):
        demo.run(0, **options)
