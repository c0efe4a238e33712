"""What a method is fitted on, and what it returns. `hdlss.methods` lists what its file defines."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Protocol, Self

import numpy as np

from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints

if TYPE_CHECKING:
    from hdlss.solvers.space import Space


@dataclass(frozen=True)
class Training:
    """Labelled samples. Relabelling with `dataclasses.replace` keeps the space's Gram matrix."""

    space: Space
    # Classes 0 to K - 1, each present; a response; or records with the fields `event` and `time`.
    y: np.ndarray
    weights: Floats  # positive; a weight of 2 is equivalent to a duplicated row
    batches: Ints | None = None  # of the samples, for a method that aligns them
    _cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def from_arrays(
        cls, X: Floats, y: np.ndarray, weights: Floats | None = None, batches: Ints | None = None
    ) -> Self:
        """Build a training set from `X` and `y`; `weights` default to 1."""
        from hdlss.solvers.space import Space  # with SciPy, which a prediction does not need

        return cls(Space(X), y, np.ones(len(y)) if weights is None else weights, batches)

    def replace_features(self, X: Floats) -> Training:
        """Build a training set of the same samples with the features `X`."""
        return Training.from_arrays(X, self.y, self.weights)

    def compute_cached[T](self, compute: Callable[[Training], T]) -> T:
        """Return ``compute(self)``, cached for all methods that are fitted on these samples.

        The result must not be written to, nor refer to `self`: a cycle would keep `X` in memory.
        """
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        return self._cache[compute]

    @property
    def X(self) -> Floats:
        """A wide matrix may have single precision; see `hdlss.solvers.products`."""
        return self.space.X

    @cached_property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @cached_property
    def class_sizes(self) -> Floats:
        return np.bincount(self.y, self.weights).astype(float)

    @property
    def signs(self) -> Floats:
        """Two classes as -1 and +1."""
        return 2.0 * self.y - 1


class Model(Protocol):
    """A fitted rule. It can be saved if it derives from `hdlss.storage.archive.Stored`."""

    def scores(self, X: Floats) -> Floats:
        """Score the rows of `X`, with one column per class (the largest wins), or one in all."""


def expand_decisions(decisions: Floats) -> Floats:
    """Expand two-class `decisions` from one column to one per class; return others unchanged."""
    return decisions * (-0.5, 0.5) if decisions.shape[1] == 1 else decisions


@dataclass(frozen=True)
class Linear(Stored, kind="linear"):
    """A linear rule. With two classes `coef` has one row, which points at the second class."""

    coef: Annotated[Floats, "rules genes"]
    intercept: Annotated[Floats, "rules"]

    @classmethod
    def from_class_rows(cls, coef: Floats, intercept: Floats) -> Self:
        """Build the rule from one row of `coef` and one `intercept` per class."""
        if len(coef) == 2:
            return cls(np.diff(coef, axis=0), np.diff(intercept))
        return cls(coef, intercept)

    def scores(self, X: Floats) -> Floats:
        return self.convert_decisions(X @ self.coef.T + self.intercept)

    def convert_decisions(self, decisions: Floats) -> Floats:
        """Convert `decisions`, with one column per row of `coef`, to scores."""
        return expand_decisions(decisions)


@dataclass(frozen=True)
class LinearPredictor(Linear, kind="linear_predictor"):
    """One output: a predicted response, or a log hazard ratio to the mean training sample."""

    def convert_decisions(self, decisions: Floats) -> Floats:
        return decisions
