"""The benchmark's inputs. All are simulated, apart from the breast cancer set."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit

from benchmarks import objectives

GENES = 20_531
TUMOURS = {"COAD": 78, "LUAD": 141, "BRCA": 300, "KIRC": 146, "PRAD": 136}  # as in UCI's set


@dataclass
class Problem:
    X: np.ndarray
    y: np.ndarray  # classes from 0
    gamma: float | None = None  # of the RBF kernel, if there is one

    def __str__(self) -> str:
        return "{:,} x {:,}".format(*self.X.shape) + (", RBF" if self.gamma else "")

    @property
    def signs(self) -> np.ndarray:
        return 2.0 * self.y - 1

    @property
    def kernel(self) -> dict:
        """Our arguments for the kernel."""
        return {"kernel": "rbf", "gamma": self.gamma} if self.gamma else {}

    @cached_property
    def fold(self) -> np.ndarray:
        """Five stratified folds, numbered from 1."""
        return np.argsort(np.argsort(self.y, kind="stable")) % 5 + 1

    @property
    def cv(self) -> PredefinedSplit:
        return PredefinedSplit(self.fold)

    def compute_dwd_objective(
        self, lams, coef, intercept, objective=objectives.compute_dwd_objective
    ) -> np.ndarray:
        """Evaluate `objective` for fits with primal or dual coefficients `coef`."""
        is_dual = coef.shape[1] != self.X.shape[1]
        X = self._kernel_matrix if is_dual else self.X
        return objective(X, self.signs, lams, coef, intercept, kernel=is_dual)

    def compute_dwd_gap(self, lams, coef, intercept) -> float:
        fits = lams, coef, intercept
        return objectives.compute_relative_gap(
            self.compute_dwd_objective(*fits),
            self.compute_dwd_objective(*fits, objective=objectives.compute_dwd_bound),
        )

    @cached_property
    def _kernel_matrix(self) -> np.ndarray:
        return rbf_kernel(self.X, gamma=self.gamma) if self.gamma else self.X @ self.X.T


def simulate_gaussian(n: int, d: int) -> Problem:
    """Simulate two classes of unit Gaussians, whose means are ±0.5 in 20 features."""
    X, y = np.random.default_rng([n, d]).standard_normal((n, d)), np.arange(n) % 2
    X[:, :20] += y[:, None] - 0.5
    return Problem(X, y)


def iter_dwd_problems() -> Iterator[Problem]:
    X, y = load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    for shape in (50, 1600), (136, 912), (219, GENES), (800, GENES):
        yield simulate_gaussian(*shape)
    yield Problem(X, y)
    yield simulate_gaussian(2000, 500)
    yield Problem(X, y, gamma=1 / X.shape[1])


def simulate_expression(classes: int) -> Problem:
    """Simulate correlated log expression, truncated at 0, for the first `classes` of `TUMOURS`."""
    rng = np.random.default_rng(classes)
    y = rng.permutation(np.repeat(np.arange(classes), list(TUMOURS.values())[:classes]))
    markers = rng.standard_normal((classes, GENES)) * (rng.random((classes, GENES)) < 0.1)
    X = rng.standard_normal((len(y), GENES)) + markers[y]
    X += rng.standard_normal((len(y), 20)) @ rng.normal(0, 0.2, (20, GENES))
    X = X * rng.uniform(0.3, 1.2, GENES) + rng.uniform(-2, 13, GENES)
    return Problem(np.maximum(X, 0), y)


def simulate_correlated(sizes: list[int], d: int) -> Problem:
    """Simulate overlapping classes of `sizes`, in `d` features that share ten factors."""
    rng = np.random.default_rng([d, *sizes])
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.standard_normal((len(y), d))
    X += rng.standard_normal((len(y), 10)) @ rng.normal(0, 0.3, (10, d))
    markers = max(20, d // 40)
    X[:, :markers] += rng.normal(0, 0.4, (len(sizes), markers))[y]
    return Problem(X, y)


def write_uci_files(problem: Problem, directory: Path) -> tuple[Path, Path]:
    """Write the matrix and the labels to `directory`, in the layout and precision of UCI's
    files.
    """
    directory.mkdir()
    matrix, labels, names = directory / "data.csv", directory / "labels.csv", list(TUMOURS)
    with matrix.open("w") as file:
        print("", *(f"gene_{j}" for j in range(GENES)), sep=",", file=file)
        for i, row in enumerate(problem.X):
            file.write(f"sample_{i}{',%.12g' * GENES % tuple(row.tolist())}\n")
    iter_rows = (f"sample_{i},{names[k]}\n" for i, k in enumerate(problem.y))
    labels.write_text(",Class\n" + "".join(iter_rows))
    return matrix, labels


def simulate_counts(sizes: list[int], genes: int) -> Problem:
    """Simulate read counts of correlated genes, for classes of `sizes`."""
    problem, rng = simulate_correlated(sizes, genes), np.random.default_rng(0)
    counts = rng.poisson(np.exp(problem.X / 2 + rng.normal(4, 2, genes)))
    return Problem(counts, problem.y)
