"""Why SVM piles: distances even out as the dimension grows, and every sample comes to support it.

The samples and the SVM are those of the review's simulations.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial.distance import pdist

from hdlss.methods import svm
from hdlss.methods.contract import Training
from hdlss.study.demos._replicates import check_replicates, validate_dimensions
from hdlss.study.simulations import simulate
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.seeds import derive_rng

PER_CLASS = 25
COST = 100
OUTLIER_THRESHOLD = 50  # in the first feature, only outliers lie farther out
MARGIN_TOLERANCE = 1e-6


def run(
    seed: int, *, dimensions: Sequence[int] = (10, 40, 100, 400, 1600), replicates: int = 100
) -> dict[str, pd.DataFrame]:
    """Return the table `replicates`: a row per dimension, replicate and feature scaling."""
    check_replicates(replicates)
    fits = pd.concat(
        _run_replicate(derive_rng(seed, "geometry", d, index), d).assign(
            dimension=d, replicate=index
        )
        for d in validate_dimensions(dimensions)
        for index in range(replicates)
    )
    return {"replicates": fits}


def _run_replicate(rng: Generator, d: int) -> pd.DataFrame:
    X, y = simulate("gaussian", rng, PER_CLASS, d)
    X_outliers, _ = simulate("outliers", rng, PER_CLASS, d)
    is_outlier = np.abs(X_outliers[:, 0]) > OUTLIER_THRESHOLD
    distances = np.concatenate([pdist(X[y == label]) for label in (0, 1)])
    return pd.DataFrame(
        {
            "method": method,
            "spread": distances.std() / distances.mean(),
            "supporting": find_support_vectors(X, y, standardize).mean(),
            "outliers_supporting": find_support_vectors(X_outliers, y, standardize)[
                is_outlier
            ].mean(),
        }
        for method, standardize in [("svm", True), ("svm_unscaled", False)]
    )


def find_support_vectors(X: Floats, y: Ints, standardize: bool) -> Mask:
    """Fit the SVM, and mark the samples on or inside its margin."""
    X = X / X.std(axis=0, ddof=1) if standardize else X
    training = Training.from_arrays(X, y)
    (model,) = svm.fit(training, [COST])
    return training.signs * np.diff(model.scores(X)).ravel() <= 1 + MARGIN_TOLERANCE
