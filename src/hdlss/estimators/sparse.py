"""Classifiers that select genes with the lasso."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hdlss.errors import InputError
from hdlss.estimators._base import (
    Balance,
    Classifier,
    Grid,
    ProbabilityMixin,
    SplitFactory,
    TunableClassifier,
)
from hdlss.estimators._folds import CrossValidation
from hdlss.estimators._threads import limit_scipy_threads
from hdlss.estimators._validation import validate_training_data
from hdlss.methods import lasso_logistic, sparse_dwd
from hdlss.methods.contract import Training
from hdlss.methods.shared.sparse import DEFAULT_L1_RATIO
from hdlss.tasks.shared.candidates import Candidates
from hdlss.utils.arrays import Floats


class _Sparse(Classifier):
    l2: float

    def _get_fit_options(self, training: Training) -> dict[str, Any]:
        return {"l2": self.l2}

    def _set_fitted_attributes(
        self, training: Training, value: Any, get_splits: SplitFactory
    ) -> None:
        self.support_ = self.model_.coef.any(axis=0)
        self.duality_gap_ = self.model_.duality_gap


class SparseDWD(_Sparse):
    """DWD that selects genes (Wang and Zou 2016).

    Minimises Σ w_i V_1(y_i (b + x_i·β)) / Σ w_i + l1 ‖β‖₁ + (l2 / 2) ‖β‖². More than two classes
    are fitted one against all. Identical genes share their coefficient equally.

    Parameters
    ----------
    l1 : float or None, default None
        None is a tenth of the smallest l1 that selects no gene.
    l2 : float, default 0.0
        Above zero, correlated genes tend to be selected together.
    balance : bool or "auto", default True
        True gives the classes equal weight and sets the threshold from approximate leave-one-out
        scores. False is the published fit. "auto" balances only if cross-validation finds a small
        class ignored.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes.
    support_ : ndarray of bool
        The genes selected.
    l1_ : float
        The l1 used.
    duality_gap_ : float
        A bound on the objective's relative distance from its minimum.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import SparseDWD
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat([0, 1], 20)
    >>> X[y == 1, 7] += 4
    >>> SparseDWD(l1=0.5).fit(X, y).support_.nonzero()
    (array([7]),)
    """

    _method = sparse_dwd

    def __init__(self, l1: float | None = None, l2: float = 0.0, balance: Balance = True) -> None:
        self.l1 = l1
        self.l2 = l2
        self.balance = balance

    def _set_fitted_attributes(
        self, training: Training, value: Any, get_splits: SplitFactory
    ) -> None:
        super()._set_fitted_attributes(training, value, get_splits)
        self.l1_ = value or DEFAULT_L1_RATIO * sparse_dwd.unit(training, balance=self.balanced_)


class SparseDWDCV(_Sparse, TunableClassifier):
    """`SparseDWD` with l1 chosen by cross-validated error. Ties go to the larger l1.

    Parameters
    ----------
    l1s : list of float or None, default None
        None is eight values from 80% down to 1% of the smallest l1 that selects no gene.
    l2, balance
        As for `SparseDWD`.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    l1_ : float
        The value chosen.
    grid_, cv_losses_ : ndarray
        The values tried, and the error of each; averaged over the classes if they are balanced.
    coef_, intercept_, support_, duality_gap_
        As for `SparseDWD`.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import SparseDWDCV
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat([0, 1], 20)
    >>> X[y == 1, 7] += 8
    >>> SparseDWDCV().fit(X, y).support_.nonzero()
    (array([7]),)
    """

    _method = sparse_dwd

    def __init__(
        self, l1s: Grid = None, l2: float = 0.0, balance: Balance = True, cv: CrossValidation = 5
    ) -> None:
        self.l1s = l1s
        self.l2 = l2
        self.balance = balance
        self.cv = cv

    def _get_grid(self) -> Grid:
        return self.l1s


class LassoLogistic(ProbabilityMixin, _Sparse, TunableClassifier):
    """Logistic regression with the lasso or the elastic net.

    Minimises Σ w_i log(1 + exp(-y_i (b + x_i·β))) / Σ w_i + lam ‖β‖₁ + (l2 / 2) ‖β‖². More than two
    classes are fitted one against all, and their probabilities are in proportion to their odds.

    Parameters
    ----------
    lam : float, list or None, default None
        A list is tuned by cross-validated deviance. None tunes eight values from 80% down to 1% of
        the smallest lam that selects no gene.
    l2 : float, default 0.0
    balance : bool or "auto", default "auto"
        As for `SparseDWD`.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    lam_ : float
        The value used.
    coef_, intercept_, support_, duality_gap_
        As for `SparseDWD`.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import LassoLogistic
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat([0, 1], 20)
    >>> X[y == 1, 7] += 4
    >>> LassoLogistic(lam=0.3).fit(X, y).support_.nonzero()
    (array([7]),)
    """

    _method = lasso_logistic

    def __init__(
        self, lam: Grid = None, l2: float = 0.0, balance: Balance = "auto", cv: CrossValidation = 5
    ) -> None:
        self.lam = lam
        self.l2 = l2
        self.balance = balance
        self.cv = cv

    def _compute_losses(self, candidates: Candidates) -> Floats:
        return candidates.compute_log_losses()


class SparsePath(NamedTuple):
    l1s: Floats
    coef: Floats
    intercept: Floats
    duality_gap: Floats


def sparse_dwd_path(
    X: ArrayLike,
    y: ArrayLike,
    l1s: Grid = None,
    *,
    l2: float = 0.0,
    sample_weight: ArrayLike | None = None,
) -> SparsePath:
    """Fit ``SparseDWD(l1, l2, balance=False)`` for each value in `l1s`.

    Parameters
    ----------
    X, y, l2, sample_weight
        As for `SparseDWD`.
    l1s : list of float or None, default None
        None is 100 values, from the smallest l1 that selects no gene down to 1% of it.

    Returns
    -------
    l1s, coef, intercept, duality_gap : ndarray
        An entry per value, in the order given. With more than two classes, the second axis of
        `coef` and `intercept` is the class.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import sparse_dwd_path
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat([0, 1], 20)
    >>> path = sparse_dwd_path(X, y)
    >>> path.coef.shape, bool(path.coef[0].any()), bool(path.coef[1].any())
    ((100, 500), False, True)
    """
    training, _ = validate_training_data(SparseDWD(), X, y, sample_weight)
    l1s = sparse_dwd.unit(training) * np.geomspace(1, 0.01, 100) if l1s is None else np.ravel(l1s)
    if not len(l1s):
        raise InputError("l1s is empty; give at least one value, or None")
    with limit_scipy_threads(training):
        models = sparse_dwd.fit(training, l1s.tolist(), l2=l2)
    row = 0 if training.n_classes == 2 else slice(None)
    return SparsePath(
        l1s,
        np.array([model.coef[row] for model in models]),
        np.array([model.intercept[row] for model in models]),
        np.array([model.duality_gap for model in models]),
    )
