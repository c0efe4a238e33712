"""Discrete AdaBoost on classification trees (SAMME for more than two classes)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from hdlss.methods.contract import Training
from hdlss.methods.shared.balance import compute_balanced_weights
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats, Ints

if TYPE_CHECKING:
    from hdlss.solvers.trees import Tree

PARAMETER = "trees"
INNER_PRODUCTS = False
GRID = (1, 3, 10, 30, 100)

_MIN_SPLIT = 20


@dataclass(frozen=True)
class BoostedTrees(Stored, kind="trees"):
    """The nodes of all the trees in one table. A class scores its share of the trees' votes."""

    roots: Annotated[Ints, "trees"]
    votes: Annotated[Floats, "trees"]
    gene: Annotated[Ints, "nodes"]
    threshold: Annotated[Floats, "nodes"]
    children: Annotated[Ints, "nodes 2"]
    label: Annotated[Ints, "nodes"]
    n_classes: int

    def check(self) -> None:
        nodes = np.arange(len(self.gene))[:, None]
        require((self.children >= nodes).all(), "a tree has a loop")
        require(0 <= self.label.min() <= self.label.max() < self.n_classes <= 1e4, "no such class")

    def scores(self, X: Floats) -> Floats:
        labels = self.label[self._find_leaves(X)]
        vote_fractions = np.column_stack(
            [(labels == k) @ self.votes for k in range(self.n_classes)]
        )
        return vote_fractions / self.votes.sum() - 1 / self.n_classes

    def _find_leaves(self, X: Floats) -> Ints:
        """Find the leaf of each row of `X` in each tree."""
        rows, nodes = np.arange(len(X))[:, None], np.tile(self.roots, (len(X), 1))
        while True:
            above = X[rows, self.gene[nodes]] > self.threshold[nodes]
            next_nodes = self.children[nodes, above.astype(int)]
            if np.array_equal(next_nodes, nodes):
                return nodes
            nodes = next_nodes


def unit(training: Training, *, balance: bool = False) -> float:
    """Return 1: the grid is in trees."""
    return 1.0


def fit(
    training: Training, values: Sequence[float | None], *, balance: bool = False
) -> list[BoostedTrees]:
    """Boost once, and return a model for each tree count in `values`."""
    from hdlss.methods.shared.functions import check_count  # with SciPy

    sizes = [GRID[-1] if value is None else check_count("trees", value) for value in values]
    trees, votes = _boost_trees(
        training, compute_balanced_weights(training) if balance else training.weights, max(sizes)
    )
    return [_concatenate_trees(trees[:size], votes[:size], training.n_classes) for size in sizes]


def _boost_trees(
    training: Training, weights: Floats, rounds: int
) -> tuple[list[Tree], list[float]]:
    """Boost up to `rounds` trees; stop at one with zero error, or no better than chance."""
    from hdlss.solvers.trees import TreeBuilder

    # With fewer samples than a split needs, the limits shrink so that the root can still split.
    min_split = min(_MIN_SPLIT, float(training.weights.sum()))
    min_leaf = np.floor(min_split / 3 + 0.5) or float(training.weights.min())
    builder = TreeBuilder.from_samples(
        training.X, training.y, training.weights, min_split, min_leaf
    )
    weights = weights / weights.sum()
    trees: list[Tree] = []
    votes: list[float] = []
    for _ in range(rounds):
        tree, fitted = builder.grow_tree(weights)
        is_misclassified = fitted != training.y
        error = weights[is_misclassified].sum()
        odds = (training.n_classes - 1) * (1 - error) / error if error > 0 else np.inf
        if odds <= 1 + 1e-9 and trees:
            break
        trees.append(tree)
        if not 1 + 1e-9 < odds < np.inf:
            votes.append(1.0)
            break
        votes.append(np.log(odds))
        weights = np.where(is_misclassified, weights * odds, weights)
        weights /= weights.sum()
    return trees, votes


def _concatenate_trees(trees: list[Tree], votes: list[float], n_classes: int) -> BoostedTrees:
    """Concatenate the nodes of `trees` into one model with their `votes`."""
    roots = np.cumsum([0] + [len(tree.gene) for tree in trees[:-1]])
    return BoostedTrees(
        roots,
        np.array(votes),
        np.concatenate([tree.gene for tree in trees]),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate([tree.children + root for tree, root in zip(trees, roots, strict=True)]),
        np.concatenate([tree.label for tree in trees]),
        n_classes,
    )
