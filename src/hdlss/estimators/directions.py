"""Two directions that need no tuning."""

from hdlss.estimators._base import Balance, Classifier
from hdlss.methods import mdp, mean_difference


class MeanDifference(Classifier):
    """The nearest class mean: class k scores -½ ‖x - m_k‖².

    With two classes the direction is m_1 - m_0, and the cut lies midway between the means.

    Parameters
    ----------
    balance : bool or "auto", default "auto"
        True moves the cut by the noise in each class's mean, which in high dimensions makes a
        small class seem far from everything. "auto" does so only if cross-validation finds a small
        class ignored.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> from hdlss import MeanDifference
    >>> model = MeanDifference().fit([[0, 0], [0, 2], [4, 0], [4, 2]], ["a", "a", "b", "b"])
    >>> model.coef_, model.intercept_
    (array([[4., 0.]]), array([-8.]))
    """

    _method = mean_difference

    def __init__(self, balance: Balance = "auto") -> None:
        self.balance = balance


class MaximalDataPiling(Classifier):
    """Maximal data piling: the pseudo-inverse of the total covariance times the mean difference.

    With n - 1 features or more, it projects each training class on a single point. With few it is
    Fisher's direction. The cut lies midway between the projected class means. More classes are
    fitted as indicators by the shortest least-squares solution, and the nearest mean fit wins.

    Parameters
    ----------
    balance : bool or "auto", default "auto"
        True sets the threshold from leave-one-out scores. "auto" does so only if cross-validation
        finds a small class ignored.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import MaximalDataPiling
    >>> X, y = np.random.default_rng(0).normal(size=(6, 50)), [0, 0, 0, 1, 1, 1]
    >>> MaximalDataPiling().fit(X, y).decision_function(X).round(6)
    array([-1., -1., -1.,  1.,  1.,  1.])
    """

    _method = mdp

    def __init__(self, balance: Balance = "auto") -> None:
        self.balance = balance
