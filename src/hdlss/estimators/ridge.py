"""The ridge regression path."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_X_y

from hdlss.errors import InputError
from hdlss.estimators._validation import validate_weights
from hdlss.solvers.ridge import RidgePath, solve_path


def ridge_path(
    X: ArrayLike, y: ArrayLike, lams: ArrayLike, sample_weight: ArrayLike | None = None
) -> RidgePath:
    """Minimise Σ w_i (y_i - b - x_i·β)² + λ‖β‖² for each λ, from one decomposition.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        A numeric response.
    lams : list of float
        Penalties of 0 or more, on the scale of scikit-learn's ``Ridge(alpha)``.
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    RidgePath
        `lams`, and for each a row of `coef`, an `intercept`, and the effective
        `degrees_of_freedom` Σ s² / (s² + λ) over the singular values s of the centred data.

    Examples
    --------
    >>> from hdlss import ridge_path
    >>> path = ridge_path([[-1], [0], [1]], [1, 3, 5], lams=[0, 2])
    >>> path.coef.ravel(), path.intercept, path.degrees_of_freedom
    (array([2., 1.]), array([3., 3.]), array([1. , 0.5]))
    """
    matrix, response = check_X_y(X, y, dtype=np.float64, y_numeric=True)
    penalties = np.ravel(lams)
    if penalties.dtype.kind not in "iuf" or not (penalties >= 0).all():
        raise InputError(f"lams is {lams!r}; give a list of numbers of 0 or more")
    weights = validate_weights(sample_weight, len(response))
    return solve_path(matrix, response.astype(float), penalties.astype(float), weights)
