"""Cross-validation over a grid

Our default grid and the same five folds for all, with the final fit, on simulated expression of
two classes and of five. The peers keep their default tolerances, and get at least three times our
time. scikit-learn's shrunken LDA is left out, as it needs a matrix of genes by genes.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestCentroid

from benchmarks.data import Problem, simulate_expression
from benchmarks.objectives import (
    compute_relative_gap,
    compute_ridge_logistic_bound,
    compute_ridge_logistic_objective,
)
from benchmarks.r import RPeer
from benchmarks.settings import SETTINGS
from benchmarks.table import Row, build_speedup_row
from benchmarks.timing import Result, measure_call, measure_peer, wrap_python_peer
from hdlss import RegularizedDiscriminant, RidgeLogistic, ShrunkenCentroids

TARGET = 2


def iter_rows() -> Iterator[Row]:
    for problem in simulate_expression(classes=2), simulate_expression(classes=5):
        yield from _compare_ridge_logistic(problem)
        yield from _compare_rda(problem)
        yield from _compare_centroids(problem)


def _compare_ridge_logistic(problem: Problem) -> Iterator[Row]:
    X, y, work = problem.X, problem.y, f"Ridge logistic, {problem}"

    def compute_gap(model: RidgeLogistic) -> float:
        fit = X, y, model.lam_, model.coef_, model.intercept_
        return compute_relative_gap(
            compute_ridge_logistic_objective(*fit), compute_ridge_logistic_bound(*fit)
        )

    def compute_peer_gap(fit: dict[str, np.ndarray]) -> float:
        """Compute the gap at the λ that the peer selected."""
        lam = fit["lam"].item()
        exact = RidgeLogistic(lam=lam, balance=False).fit(X, y)
        optimum = compute_ridge_logistic_objective(X, y, lam, exact.coef_, exact.intercept_)
        return compute_relative_gap(
            compute_ridge_logistic_objective(X, y, lam, fit["coef"], fit["intercept"]), optimum
        )

    def fit_sklearn() -> dict[str, np.ndarray]:
        model = LogisticRegressionCV(
            Cs=1 / (len(y) * lams), cv=problem.cv, scoring="neg_log_loss"
        ).fit(X, y)
        lam = 1 / (len(y) * np.ravel(model.C_)[0])
        return {"lam": lam, "coef": model.coef_, "intercept": model.intercept_}

    ours = measure_call(lambda: RidgeLogistic(balance=False, cv=problem.cv).fit(X, y), compute_gap)
    lams, timeout = ours.output.grid_, _compute_timeout(ours)
    glmnet = RPeer("glmnet_cv", timeout, x=X, y=y, lambdas=lams, fold=problem.fold)
    for name, run in (
        ("glmnet", glmnet.run()),
        ("scikit-learn", wrap_python_peer(lambda: fit_sklearn, timeout)),
    ):
        yield build_speedup_row(work, ours, name, measure_peer(run, compute_peer_gap), TARGET)


def _compare_rda(problem: Problem) -> Iterator[Row]:
    ours = _measure_tuning(RegularizedDiscriminant, problem)
    X, y, gammas = problem.X, problem.y, ours.output.grid_
    # R's rda fails on a gene that is constant in a training part, so it is spared those.
    varying = np.all([np.ptp(X[train], axis=0) > 0 for train, _ in problem.cv.split()], axis=0)
    peer = RPeer(
        "rda_cv", _compute_timeout(ours), x=X[:, varying], y=y, gammas=gammas, fold=problem.fold
    )
    theirs = measure_peer(peer.run(), _get_min_error)
    yield build_speedup_row(f"RDA, {problem}", ours, "rda", theirs, TARGET, errors=True)


def _compare_centroids(problem: Problem) -> Iterator[Row]:
    ours, work = _measure_tuning(ShrunkenCentroids, problem), f"Shrunken centroids, {problem}"
    X, y, thresholds, timeout = problem.X, problem.y, ours.output.grid_, _compute_timeout(ours)

    def fit_sklearn() -> dict[str, np.ndarray]:
        grid = {"shrink_threshold": [threshold or None for threshold in thresholds]}
        search = GridSearchCV(NearestCentroid(), grid, cv=problem.cv, error_score="raise")
        return {"errors": 1 - search.fit(X, y).cv_results_["mean_test_score"]}

    pamr = RPeer("pamr_cv", timeout, x=X, y=y, thresholds=np.sort(thresholds), fold=problem.fold)
    for name, run in (
        ("pamr", pamr.run()),
        ("scikit-learn", wrap_python_peer(lambda: fit_sklearn, timeout)),
    ):
        yield build_speedup_row(
            work, ours, name, measure_peer(run, _get_min_error), TARGET, errors=True
        )


def _measure_tuning(estimator: type, problem: Problem) -> Result:
    return measure_call(
        lambda: estimator(balance=False, cv=problem.cv).fit(problem.X, problem.y),
        lambda model: model.cv_losses_.min(),
    )


def _get_min_error(validation: dict[str, np.ndarray]) -> float:
    return validation["errors"].min()


def _compute_timeout(ours: Result) -> float:
    return max(SETTINGS.timeout, 3 * ours.seconds)
