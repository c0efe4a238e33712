"""The margin tree."""

from typing import Any, NamedTuple

from hdlss.estimators._base import Balance, Classifier, SplitFactory
from hdlss.methods import margin_tree
from hdlss.methods.contract import Training


class Junction(NamedTuple):
    left: list[Any]
    right: list[Any]
    margin: float
    n_genes: int


class MarginTree(Classifier):
    """A tree of classes with the maximum-margin hyperplane at each junction.

    The distance between two classes is their hard margin, 2 / ‖β‖. A junction whose sides overlap
    gets a soft margin, a `margin` of 0 and a warning.

    Parameters
    ----------
    linkage : {"complete", "single", "greedy"}, default "complete"
        Join classes from the leaves up, or ("greedy") split them from the root down by the widest
        margin, for up to 16 classes.
    share : float, default 1.0
        Below 1, each junction keeps the fewest genes of largest |β| that retain this share of
        its margin.
    balance : bool or "auto", default "auto"
        True sets each threshold from approximate leave-one-out scores. "auto" does so only if
        cross-validation finds a small class ignored.

    Attributes
    ----------
    junctions_ : list of (left, right, margin, n_genes)
        The root first, and each junction before those below it.
    coef_, intercept_ : ndarray
        A row and an intercept per junction. A positive decision goes right.
    support_ : ndarray of bool
        The genes that some junction uses.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> from hdlss import MarginTree
    >>> model = MarginTree().fit([[0], [1], [3], [4], [10], [11]], list("aabbcc"))
    >>> [(j.left, j.right, round(j.margin, 9)) for j in model.junctions_]
    [(['a', 'b'], ['c'], 6.0), (['a'], ['b'], 2.0)]
    """

    _method = margin_tree

    def __init__(
        self, linkage: str = "complete", share: float = 1.0, balance: Balance = "auto"
    ) -> None:
        self.linkage = linkage
        self.share = share
        self.balance = balance

    def _get_fit_options(self, training: Training) -> dict[str, Any]:
        return {"linkage": self.linkage, "share": self.share}

    def _set_fitted_attributes(
        self, training: Training, value: Any, get_splits: SplitFactory
    ) -> None:
        tree, classes = self.model_, self.classes_
        self.support_ = tree.coef.any(axis=0)
        sizes = (tree.coef != 0).sum(axis=1).tolist()
        self.junctions_ = [
            Junction(classes[sides < 0].tolist(), classes[sides > 0].tolist(), margin, size)
            for sides, margin, size in zip(tree.sides, tree.margins.tolist(), sizes, strict=True)
        ]
