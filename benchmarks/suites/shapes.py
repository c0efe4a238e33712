"""Other shapes

One fit on correlated features with overlapping classes, beside scikit-learn's estimator of the same
model, at its default tolerance, where there is one. The errors are on a fifth of the samples, which
is held out. DWD has Marron's penalty and otherwise its defaults, but for what the row says.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.data import GENES, Problem, simulate_correlated
from benchmarks.table import Row, build_speedup_row, build_timing_row
from benchmarks.timing import Result, measure_call, measure_peer, wrap_python_peer
from hdlss import DWD, SVM, AdaBoost, RidgeLogistic, SparseDWD

SHAPES = {  # a fifth of each class is held out
    "tall": ([62_500] * 2, 50),
    "ten classes": ([50] * 10, GENES),
    "1 against 9": ([50, 450], GENES),
    "many samples": ([1375] * 2, GENES),
}


def iter_rows() -> Iterator[Row]:
    for name, shape in SHAPES.items():
        problem = simulate_correlated(*shape)
        n, d = np.count_nonzero(problem.fold != 1), problem.X.shape[1]
        description = f"{name}, {n:,} x {d:,}"
        yield build_timing_row(f"DWD, {description}", _measure_fit(DWD(C="marron"), problem))
        yield build_timing_row(f"`DWD()`, {description}", _measure_fit(DWD(), problem))
        yield build_timing_row(f"Sparse DWD, {description}", _measure_fit(SparseDWD(), problem))
        ours = SVM(cost=1 / d, balance=False, multiclass="one-against-one")
        yield _compare_with_sklearn(
            f"SVM, {description}", ours, SVC(C=1 / d, kernel="linear"), problem
        )
        ours, theirs = RidgeLogistic(lam=0.1, balance=False), LogisticRegression(C=10 / n)
        yield _compare_with_sklearn(
            f"Ridge logistic, {description}", ours, theirs, problem, target=1
        )

    problem, description = simulate_correlated([3125] * 2, 50), "5,000 x 50"
    yield build_timing_row(f"DWD, λ = 1e-8, {description}", _measure_fit(DWD(lam=1e-8), problem))
    yield build_timing_row(
        f"DWD, RBF, {description}", _measure_fit(DWD(C="marron", kernel="rbf"), problem)
    )
    rbf = {"kernel": "rbf", "gamma": 0.01}
    yield _compare_with_sklearn(
        f"SVM, RBF, {description}", SVM(balance=False, **rbf), SVC(**rbf), problem
    )
    tree = DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, random_state=0)
    pair = AdaBoost(trees=100, balance=False), AdaBoostClassifier(tree, n_estimators=100)
    AdaBoost(trees=1).fit([[0], [1]] * 20, [0, 1] * 20)  # Numba compiles, once an installation
    yield _compare_with_sklearn(
        "AdaBoost, 100 trees, 200 x 912", *pair, simulate_correlated([125] * 2, 912)
    )


def _compare_with_sklearn(
    work: str,
    ours: BaseEstimator,
    theirs: BaseEstimator,
    problem: Problem,
    target: float | None = None,
) -> Row:
    return build_speedup_row(
        work,
        _measure_fit(ours, problem),
        "scikit-learn",
        _measure_fit(theirs, problem, peer=True),
        target,
        True,
    )


def _measure_fit(estimator: BaseEstimator, problem: Problem, peer: bool = False) -> Result:
    test_mask = problem.fold == 1
    X, y = problem.X[~test_mask], problem.y[~test_mask]

    def fit() -> BaseEstimator:
        return clone(estimator).fit(X, y)

    def compute_error(model: BaseEstimator) -> float:
        return 1 - model.score(problem.X[test_mask], problem.y[test_mask])

    return (
        measure_peer(wrap_python_peer(lambda: fit), compute_error)
        if peer
        else measure_call(fit, compute_error)
    )
