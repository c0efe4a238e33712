"""DWD's batch adjustment as a scikit-learn transformer."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from hdlss.errors import InputError
from hdlss.estimators._validation import reject_missing_labels
from hdlss.steps import dwd_adjust
from hdlss.steps.contract import Samples
from hdlss.utils.arrays import Floats


class DWDBatchAdjustment(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Move each batch onto the others, along the DWD direction between them (Benito et al. 2004).

    The largest batch stays where it is, and the others join it in order of size. `y` is never
    used, so the batches should hold the classes in similar shares. Inside a pipeline the shifts
    are learnt from the training part alone.

    Attributes
    ----------
    batches_ : ndarray
        The batches as text, the largest first.
    shifts_ : ndarray
        A row for each of them: what is subtracted from its samples.

    Examples
    --------
    >>> from hdlss import DWDBatchAdjustment
    >>> X = [[0.0, 1.0], [0.0, -1.0], [5.0, 1.0], [5.0, -1.0]]
    >>> DWDBatchAdjustment().fit_transform(X, batches=["a", "a", "b", "b"]).round(6) + 0
    array([[ 0.,  1.],
           [ 0., -1.],
           [ 0.,  1.],
           [ 0., -1.]])
    """

    # With metadata routing on, a pipeline routes `batches` by default.
    __metadata_request__fit: ClassVar = {"batches": True}
    __metadata_request__transform: ClassVar = {"batches": True}

    def fit(self, X: ArrayLike, y: Any = None, batches: ArrayLike | None = None) -> Self:
        """Estimate each batch's shift. Without `batches`, all rows are one batch and none moves."""
        matrix = validate_data(self, X, dtype=np.float64)
        self._step = dwd_adjust.fit(
            _build_samples(matrix, ["all"] * len(matrix) if batches is None else batches)
        )
        self.batches_, self.shifts_ = np.array(self._step.names), self._step.shifts
        return self

    def transform(self, X: ArrayLike, batches: ArrayLike | None = None) -> Floats:
        """Subtract the batch shifts from `X`.

        A known batch takes its fitted shift, and a new batch of at least five samples gets its own.
        Any other sample takes the shift of the nearest batch.
        """
        check_is_fitted(self)
        matrix = validate_data(self, X, dtype=np.float64, reset=False)
        return self._step.apply(_build_samples(matrix, batches)).values

    def fit_transform(
        self, X: ArrayLike, y: Any = None, batches: ArrayLike | None = None
    ) -> Floats:
        """Estimate the shifts of `batches` and subtract them from `X`."""
        return self.fit(X, y, batches).transform(X, batches)


def _build_samples(X: Floats, batches: Any) -> Samples:
    """Validate `batches`, and combine them with `X` as the input of a step."""
    if batches is None:
        return Samples(X, np.arange(X.shape[1]))
    if np.shape(batches) != (len(X),):
        raise InputError(
            f"batches has shape {np.shape(batches)}; give one for each of {len(X)} rows"
        )
    reject_missing_labels("batches", batches)
    return Samples(X, np.arange(X.shape[1]), columns={"batch": list(map(str, batches))})
