"""Classifiers that first look at how much each gene differs between the classes."""

from hdlss.estimators._base import Balance, Grid, SplitFactory, TunableClassifier
from hdlss.estimators._folds import CrossValidation
from hdlss.methods import forward_selection, weighted_dwd
from hdlss.methods.contract import Training


class WeightedDWD(TunableClassifier):
    """DWD that spares the genes which differ between the classes.

    Minimises the mean DWD loss + lam Σ (β_j / F_j)², where F_j is gene j's moderated F statistic,
    scaled to a mean square of 1. The genes should be on one scale.

    Parameters
    ----------
    lam : float, list of float or None, default None
        A list is searched by cross-validation; None searches 1, 0.1 and 0.01 times the value of
        Marron's rule.
    balance : bool or "auto", default "auto"
        True gives the classes equal weight and sets the threshold from approximate leave-one-out
        scores. "auto" does so only if cross-validation finds a small class ignored.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    coef_, intercept_ : ndarray
        For the genes as they were given: a row and an intercept per class, or one of each for two
        classes.
    lam_ : float
        The value used.
    grid_, cv_losses_ : ndarray
        The values tried, and their error rates (None without cross-validation).
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import WeightedDWD
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat(["a", "b"], 20)
    >>> X[y == "b", :3] += 3
    >>> weights = WeightedDWD().fit(X, y).coef_[0] ** 2
    >>> bool(weights[:3].sum() > 0.99 * weights.sum())
    True
    """

    _method = weighted_dwd

    def __init__(
        self, lam: Grid = None, balance: Balance = "auto", cv: CrossValidation = 5
    ) -> None:
        self.lam = lam
        self.balance = balance
        self.cv = cv


class ForwardSelection(TunableClassifier):
    """A panel of genes that complement each other, and a linear discriminant on them.

    Of the 4,000 genes with the largest moderated F statistics, each step adds the one that most
    improves a ridge regression of the classes.

    Parameters
    ----------
    size : int, list of int or None, default None
        How many genes to choose. A list is searched by cross-validation; None searches eleven
        sizes from 1 to 100.
    balance : bool or "auto", default "auto"
        True drops the priors and sets the threshold by leave-one-out. "auto" does so only if
        cross-validation finds a small class ignored.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    support_ : ndarray of bool
        The genes chosen.
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes.
    size_ : float
        The size used.
    grid_, cv_losses_ : ndarray
        The sizes tried, and their error rates (None without cross-validation).
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import ForwardSelection
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat(["a", "b"], 20)
    >>> X[y == "b", :3] += 3
    >>> np.flatnonzero(ForwardSelection(size=3).fit(X, y).support_)
    array([0, 1, 2])
    """

    _method = forward_selection

    def __init__(
        self, size: Grid = None, balance: Balance = "auto", cv: CrossValidation = 5
    ) -> None:
        self.size = size
        self.balance = balance
        self.cv = cv

    def _set_fitted_attributes(
        self, training: Training, value: float, get_splits: SplitFactory
    ) -> None:
        self.support_ = self.coef_.any(axis=0)
