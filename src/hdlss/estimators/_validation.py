"""Input validation.

scikit-learn's validation costs more than a small fit, and on a wide data frame more than several
Gram matrices, so finite float64 arrays skip it. All other input is validated by scikit-learn, which
therefore raises every error about `X`.
"""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from hdlss.errors import InputError
from hdlss.methods.contract import Training
from hdlss.solvers.space import Space
from hdlss.utils.arrays import Floats, Ints, Mask


def validate_training_data(
    estimator: Any, X: Any, y: Any, sample_weight: Any
) -> tuple[Training, Mask]:
    """Validate `X`, `y` and `sample_weight`, and record classes and features on `estimator`.

    Returns the rows with positive weight, and their mask.
    """
    original, X = X, _convert_frame(X)
    is_frame = X is not original
    if (
        _is_float_matrix(X)
        and _is_label_array(y, len(X))
        and np.isfinite((space := Space(X)).mean).all()
    ):
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
    else:
        reject_missing_labels("y", y)
        X, y = validate_data(estimator, X, y, dtype=np.float64)
        check_classification_targets(y)
        space = Space(X)
    if is_frame:
        validate_data(estimator, original, skip_check_array=True)  # records the names
    precomputed = getattr(estimator, "kernel", None) == "precomputed"
    if precomputed and X.shape[0] != X.shape[1]:
        raise InputError(f"X has shape {X.shape}; a precomputed kernel must be a square matrix")

    weights = validate_weights(sample_weight, len(X))
    has_weight = weights > 0
    if not has_weight.all():
        space = Space(X[np.ix_(has_weight, has_weight)] if precomputed else X[has_weight])
    estimator.classes_ = np.unique(y[has_weight])
    codes = estimator.classes_.searchsorted(y[has_weight])
    if len(estimator.classes_) < 2:
        raise InputError(f"y holds only one class, '{y[has_weight][0]}'; give at least two classes")
    return Training(space, codes, weights[has_weight]), has_weight


def validate_samples(estimator: Any, X: Any) -> Floats:
    """Convert `X` to an array, and check that it has the features of the fitted `estimator`."""
    values = _convert_frame(X)
    if values is not X:
        validate_data(estimator, X, skip_check_array=True, reset=False)  # compares the names
        return check_array(values, input_name="X")
    if (
        _is_float_matrix(X)
        and X.shape[1] == estimator.n_features_in_
        and not hasattr(estimator, "feature_names_in_")
        and np.isfinite(X).all()
    ):
        return X
    return validate_data(estimator, X, dtype=np.float64, reset=False)


def validate_weights(sample_weight: Any, row_count: int) -> Floats:
    """Convert `sample_weight`, a scalar, an array or None, to `row_count` weights."""
    if sample_weight is None:
        return np.ones(row_count)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(row_count, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="weights")
    if weights.shape != (row_count,):
        raise InputError(
            f"sample_weight has shape {weights.shape}; give one for each of {row_count} rows"
        )
    if weights.min() < 0:
        raise InputError(f"sample_weight holds {weights.min():g}; give no negative weights")
    if not weights.any():
        raise InputError("every sample weight is zero; give some samples a positive weight")
    return weights


def validate_groups(groups: Any, has_weight: Mask) -> Ints | None:
    """Encode `groups` as integers from 0, for the rows in `has_weight`."""
    if groups is None:
        return None
    if np.shape(groups) != has_weight.shape:
        raise InputError(
            f"groups has shape {np.shape(groups)}; give one for each of {len(has_weight)} rows"
        )
    reject_missing_labels("groups", np.asarray(groups, dtype=object)[has_weight])
    return np.unique(np.asarray(groups, dtype=str)[has_weight], return_inverse=True)[1]


def reject_missing_labels(name: str, labels: Any) -> None:
    """Raise InputError if `labels` has missing values, which NumPy would convert to 'nan'."""
    from pandas import isna

    if labels is not None and (count := np.sum(isna(np.asarray(labels, dtype=object)))):
        raise InputError(f"{name} has {count} missing values; impute them or drop those samples")


def _convert_frame(X: Any) -> Any:
    """Convert a numeric data frame `X` to a float64 array. Return other input unchanged."""
    if hasattr(X, "columns") and (values := np.asarray(X)).dtype.kind in "fiu" and values.size:
        return values.astype(float, copy=False)
    return X


def _is_float_matrix(X: Any) -> bool:
    """Return whether `X` is a non-empty two-dimensional float64 array."""
    return type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0


def _is_label_array(y: Any, row_count: int) -> bool:
    """Return whether `y` is an array of `row_count` valid class labels."""
    if type(y) is not np.ndarray or y.shape != (row_count,):
        return False
    if y.dtype.kind == "f":
        return bool(np.isfinite(y).all() and (y == y.round()).all())
    return y.dtype.kind in "biuU"
