"""The linear or kernel functions that a method chooses from, and the rules that they give."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Linear, Training, expand_decisions
from hdlss.solvers.basis import build_kernel_basis, build_linear_basis
from hdlss.solvers.kernels import compute_default_gamma, compute_kernel_matrix
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats

KERNELS = ("linear", "rbf", "poly", "precomputed")


@dataclass(frozen=True)
class KernelRule(Stored, kind="kernel"):
    """Σ dual_coef_i k(sample_i, x) + intercept. A precomputed kernel keeps no samples."""

    dual_coef: Annotated[Floats, "rules samples"]
    intercept: Annotated[Floats, "rules"]
    samples: Annotated[Floats, "samples genes"]
    kernel: str
    gamma: float
    degree: int
    coef0: float

    def check(self) -> None:
        require(self.kernel in KERNELS and self.gamma > 0, "the kernel is unknown")

    def scores(self, X: Floats) -> Floats:
        def compute_decisions(rows: Floats) -> Floats:
            if self.kernel != "precomputed":
                settings = self.kernel, self.gamma, self.degree, self.coef0
                rows = compute_kernel_matrix(rows, self.samples, *settings)
            return rows @ self.dual_coef.T + self.intercept

        blocks = np.array_split(X, 1 + len(X) // 2000)
        return expand_decisions(np.concatenate([compute_decisions(rows) for rows in blocks]))


Rule = Linear | KernelRule


def check_positive(name: str, value: Any) -> float:
    """Return `value` as a float, or raise InputError for `name` unless finite and positive."""
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} is {value!r}; give a positive number")
    return float(value)


def check_count(name: str, value: Any) -> int:
    """Return `value` as an int, or raise InputError for `name` unless it is a positive integer."""
    if not (isinstance(value, Real) and 1 <= float(value) < np.inf and value % 1 == 0):
        raise InputError(f"{name} is {value!r}; give a whole number from 1 up")
    return int(float(value))


class FunctionSpace:
    """The space of functions h that a kernel spans on a training set."""

    def __init__(
        self,
        training: Training,
        kernel: str = "linear",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        if not isinstance(kernel, str) or kernel not in KERNELS:
            raise InputError(f"kernel is {kernel!r}; give one of {', '.join(KERNELS)}")
        self.training, self.kernel = training, kernel
        if kernel == "linear":
            self.basis, self._mean = build_linear_basis(training.space), training.space.mean
            return
        X = training.X.astype(float, copy=False)
        if kernel == "precomputed":
            if X.shape != X.T.shape or np.abs(X - X.T).max() > 1e-5 * np.abs(X).max():
                raise InputError("a precomputed kernel must be a square, symmetric matrix")
            self._settings, self._samples = (kernel, 0.0, 0, 0.0), X[:0]
            matrix = (X + X.T) / 2
        else:
            if not isinstance(degree, Integral) or degree < 1:
                raise InputError(f"degree is {degree!r}; give a whole number from 1 up")
            if not isinstance(coef0, Real) or not 0 <= coef0 < np.inf:
                raise InputError(f"coef0 is {coef0!r}; give a number from 0 up")
            if gamma is None:
                gamma = compute_default_gamma(X, training.weights)
            self._settings = kernel, check_positive("gamma", gamma), int(degree), float(coef0)
            self._samples = X.copy()
            matrix = compute_kernel_matrix(X, X, *self._settings)
        self.basis, self._mean = build_kernel_basis(matrix)

    def build_rule(self, coef: Floats, intercept: Floats) -> Rule:
        """Build a rule from exported `coef` rows and the `intercept` for centred samples."""
        intercept = intercept - coef @ self._mean
        if self.kernel == "linear":
            return Linear(coef, intercept)
        return KernelRule(coef, intercept, self._samples, *self._settings)
