"""Distance Weighted Discrimination."""

from collections.abc import Sequence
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
from hdlss.methods import dwd
from hdlss.methods.contract import Linear, Model, Training
from hdlss.methods.shared.functions import FunctionSpace
from hdlss.solvers.calibration import fit_temperature
from hdlss.solvers.marron import convert_radius_to_cost
from hdlss.utils.arrays import Floats, Ints


class _DWD(ProbabilityMixin, Classifier):
    _method = dwd
    q: float
    kernel: str
    gamma: float | None
    solver: str
    degree: int
    coef0: float

    def _get_fit_options(self, training: Training) -> dict[str, Any]:
        names = "q", "kernel", "gamma", "solver", "degree", "coef0"
        return {name: getattr(self, name) for name in names}

    def _build_function_space(self, training: Training) -> FunctionSpace:
        """Build the function space of the configured kernel on `training`."""
        return FunctionSpace(training, self.kernel, self.gamma, self.degree, self.coef0)

    def _fit_model(self, training: Training, value: Any) -> Model:
        functions = self._build_function_space(training)
        fits, index = dwd.DWDProblem(functions, self.q, self.balanced_, self.solver).solve_value(
            value
        )
        solution = fits.solutions[index]
        self.lam_ = float(solution.lam)
        radius = solution.norm if self.lam_ else dwd.compute_radius(functions, value, self.q)
        self.C_ = convert_radius_to_cost(radius, self.q)
        self.duality_gap_ = solution.gap
        self.temperature_ = fits.get_calibration(index).temperature
        return fits.build_rules([index])[0]

    def _calibrate_on_groups(self, scores: Floats, y: Ints, weights: Floats) -> None:
        if self.balanced_:
            weights = weights * weights.sum() / (scores.shape[1] * np.bincount(y, weights)[y])
        self.temperature_ = fit_temperature(scores, y, weights)

    @property
    def dual_coef_(self) -> Floats:
        """A kernel rule's weight for each training sample that has weight."""
        if isinstance(self._model, Linear):
            raise AttributeError(f"this {type(self).__name__} is linear; see its coef_")
        return self.model_.dual_coef


class DWD(_DWD):
    """Distance Weighted Discrimination, solved to a certified optimum.

    Minimises Σ w_i V_q(y_i (b + h(x_i))) / Σ w_i + lam ‖h‖², where V_q(u) is 1 - u up to
    q / (q + 1) and a multiple of u^-q beyond. With more classes the loss acts on the margin of a
    sample's own class over each other one. `predict_proba` is the softmax of the scores, at a
    temperature fitted to approximate leave-one-out scores.

    Parameters
    ----------
    lam, C : float, "marron" or None, default None
        The penalty in Wang and Zou's form, or in that of Marron, Todd and Ahn. Give at most one.
        With neither, the best of seven values of lam by leave-one-out cross-entropy is taken.
        "marron" is C = 100 / d^(q + 1), where d is the median distance between the classes.
    q : float, default 1.0
        The exponent of the loss, above 0. A large one tends to the SVM.
    kernel : {"linear", "rbf", "poly", "precomputed"}, default "linear"
    gamma : float or None, default None
        Of "rbf" and "poly". None is 1 over the features' total variance.
    balance : bool or "auto", default True
        True gives the classes equal weight and sets the threshold from approximate leave-one-out
        scores. False is the textbook fit. "auto" balances only if cross-validation finds a small
        class ignored.
    solver : {"newton", "socp", "mm"}, default "newton"
        The last two are the published algorithms, for two classes. All give the same fit.
    degree, coef0 : default 3 and 1.0
        "poly" is (gamma x·z + coef0)^degree.

    Attributes
    ----------
    coef_, dual_coef_ : ndarray
        Weights of the features or, with a kernel, of the training samples: a row per class, or a
        single row for two classes.
    intercept_ : ndarray
    lam_, C_ : float
        The penalty in both forms. `lam_` is 0 where C is too large to constrain the fit.
    duality_gap_ : float
        A bound on the objective's relative distance from its minimum. A Newton fit that misses
        1e-8 issues a `ConvergenceWarning`.

    Examples
    --------
    >>> from hdlss import DWD
    >>> model = DWD(C=16).fit([[-1.0], [1.0]], ["normal", "tumour"])
    >>> model.coef_.round(6), round(model.lam_, 6), model.duality_gap_ < 1e-8
    (array([[2.]]), 0.015625, True)
    """

    def __init__(
        self,
        lam: float | str | None = None,
        C: float | str | None = None,
        q: float = 1.0,
        kernel: str = "linear",
        gamma: float | None = None,
        balance: Balance = True,
        solver: str = "newton",
        *,
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        self.lam = lam
        self.C = C
        self.q = q
        self.kernel = kernel
        self.gamma = gamma
        self.balance = balance
        self.solver = solver
        self.degree = degree
        self.coef0 = coef0

    def _get_candidate_values(self, training: Training, get_splits: SplitFactory) -> Sequence[Any]:
        if self.lam is not None and self.C is not None:
            raise InputError("lam and C are two forms of one penalty; give only one of them")
        name, given = ("lam", self.lam) if self.C is None else ("C", self.C)
        if isinstance(given, str):
            if given.lower() != "marron":
                raise InputError(f"{name} is {given!r}; give a positive number, 'marron' or None")
            return [None]
        if given is not None:
            return [given if name == "lam" else dwd.Cost(given)]
        if self._is_grouped and get_splits():  # leave-one-out is optimistic within groups
            unit = dwd.unit(training, **self._get_fit_options(training))
            return [unit * multiple for multiple in dwd.WIDE_GRID]
        return ["auto"]


class DWDCV(_DWD, TunableClassifier):
    """`DWD` with lam chosen along its path by cross-validated error. Ties go to the larger lam.

    Parameters
    ----------
    lams : list of float or None, default None
        None is seven values, from 10 to 0.001 times the lam near Marron's rule.
    q, kernel, gamma, balance, solver, degree, coef0
        As for `DWD`.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    lam_ : float
        The value chosen.
    grid_, cv_losses_ : ndarray
        The values tried, and the error of each; averaged over the classes if they are balanced.
    coef_, dual_coef_, intercept_, C_, duality_gap_
        As for `DWD`.

    Examples
    --------
    Noise that all genes share misleads a strongly penalised fit.

    >>> import numpy as np
    >>> from hdlss import DWDCV
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.normal(size=(60, 200)) + 5 * rng.normal(size=(60, 1)), np.repeat([0, 1], 30)
    >>> X[y == 1, :20] += 2
    >>> DWDCV(lams=[1e4, 1.0]).fit(X, y).lam_
    1.0
    """

    def __init__(
        self,
        lams: Grid = None,
        q: float = 1.0,
        kernel: str = "linear",
        gamma: float | None = None,
        balance: Balance = True,
        solver: str = "newton",
        *,
        degree: int = 3,
        coef0: float = 1.0,
        cv: CrossValidation = 5,
    ) -> None:
        self.lams = lams
        self.q = q
        self.kernel = kernel
        self.gamma = gamma
        self.balance = balance
        self.solver = solver
        self.degree = degree
        self.coef0 = coef0
        self.cv = cv

    def _get_grid(self) -> Grid:
        return self.lams


class DWDPath(NamedTuple):
    lams: Floats
    coef: Floats
    intercept: Floats
    duality_gap: Floats


def dwd_path(
    X: ArrayLike,
    y: ArrayLike,
    lams: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> DWDPath:
    """Fit ``DWD(lam, balance=False)`` for each value in `lams`.

    Parameters
    ----------
    X, y, sample_weight
        As for `DWD.fit`.
    lams : list of float
    **options
        `q`, `kernel`, `gamma`, `solver`, `degree` and `coef0`, as for `DWD`.

    Returns
    -------
    lams, coef, intercept, duality_gap : ndarray
        An entry per value, in the order given. With a kernel, `coef` weighs the training samples.
        With more than two classes, the second axis of `coef` and `intercept` is the class.

    Examples
    --------
    >>> from hdlss import dwd_path
    >>> dwd_path([[-1.0], [1.0]], [0, 1], lams=[1, 1 / 64]).coef.round(6)
    array([[0.5],
           [2. ]])
    """
    model = DWD(lam=None, C=None, balance=False, **options)
    training, _ = validate_training_data(model, X, y, sample_weight)
    lams = np.ravel(lams)
    if not len(lams) or lams.dtype.kind not in "iuf":
        raise InputError(f"lams is {lams.tolist()!r}; give a list of positive numbers")
    with limit_scipy_threads(training, model.kernel):
        problem = dwd.DWDProblem(
            model._build_function_space(training), model.q, False, model.solver
        )
        fits = problem.solve_path(lams.tolist())
        rules = fits.build_rules()
    row = 0 if training.n_classes == 2 else slice(None)
    return DWDPath(
        lams,
        np.array([(r.coef if isinstance(r, Linear) else r.dual_coef)[row] for r in rules]),
        np.array([rule.intercept[row] for rule in rules]),
        np.array([solution.gap for solution in fits.solutions]),
    )
