"""The support vector machine."""

from typing import Any

from hdlss.estimators._base import Balance, Grid, TunableClassifier
from hdlss.estimators._folds import CrossValidation
from hdlss.methods import svm
from hdlss.methods.contract import Training


class SVM(TunableClassifier):
    """The support vector machine: minimise ½ ‖h‖² + cost Σ w_i max(0, 1 - y_i (h(x_i) + b)).

    Linear and hard-margin fits are certified by a relative duality gap of 1e-8. Kernels at a
    finite cost go to scikit-learn's libsvm.

    Parameters
    ----------
    cost : float, list or None, default 1.0
        ``numpy.inf`` is the hard margin, which raises an error on classes that overlap. A list is
        tuned by cross-validation, and None tunes a grid that suits the data's scale.
    kernel : {"linear", "rbf", "poly", "precomputed"}, default "linear"
    gamma, degree, coef0
        The kernel's settings, as for `DWD`.
    multiclass : {"one-against-all", "one-against-one"}, default "one-against-all"
    balance : bool or "auto", default "auto"
        True gives the classes equal weight and sets each threshold from approximate leave-one-out
        scores. "auto" does so only if cross-validation finds a small class ignored.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes. One against one has
        them for the pairs (0, 1), (0, 2), ..., positive for the second class. A kernel has no
        `coef_`.
    cost_ : float
        The cost used.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> from hdlss import SVM
    >>> model = SVM(cost=float("inf")).fit([[0], [1], [5], [9]], ["a", "a", "b", "b"])
    >>> model.coef_.round(9), model.intercept_.round(9)
    (array([[0.5]]), array([-1.5]))
    """

    _method = svm

    def __init__(
        self,
        cost: Grid = 1.0,
        kernel: str = "linear",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        multiclass: str = "one-against-all",
        balance: Balance = "auto",
        cv: CrossValidation = 5,
    ) -> None:
        self.cost = cost
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.multiclass = multiclass
        self.balance = balance
        self.cv = cv

    def _get_fit_options(self, training: Training) -> dict[str, Any]:
        names = ("kernel", "gamma", "degree", "coef0", "multiclass")
        return {name: getattr(self, name) for name in names}
