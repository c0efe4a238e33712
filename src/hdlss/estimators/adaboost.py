"""AdaBoost."""

from typing import Any

from hdlss.estimators._base import Balance, Classifier, SplitFactory
from hdlss.methods import adaboost
from hdlss.methods.contract import Training


class AdaBoost(Classifier):
    """Discrete AdaBoost on classification trees, with SAMME's votes for more than two classes.

    A tree splits nodes of 20 samples or more by Gini impurity, into leaves of 7 or more. Boosting
    stops early at a tree that makes no training error. No random numbers are used.

    Parameters
    ----------
    trees : int, default 100
        The most trees to grow.
    balance : bool or "auto", default "auto"
        True starts the classes at equal weight. "auto" does so only if cross-validation finds a
        small class ignored.

    Attributes
    ----------
    n_trees_ : int
        How many were grown.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import AdaBoost
    >>> X = np.arange(60.0)[:, None]
    >>> y = np.repeat(["out", "in", "out"], 20)
    >>> AdaBoost().fit(X, y).predict([[5], [30], [55]]).tolist()
    ['out', 'in', 'out']
    """

    _method = adaboost

    def __init__(self, trees: int = 100, balance: Balance = "auto") -> None:
        self.trees = trees
        self.balance = balance

    def _set_fitted_attributes(
        self, training: Training, value: Any, get_splits: SplitFactory
    ) -> None:
        self.n_trees_ = len(self.model_.votes)
