"""Base classes that wrap a module of `hdlss.methods` as a scikit-learn classifier."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from hdlss.errors import InputError, SmallClassWarning
from hdlss.estimators._cross_validation import cross_validate
from hdlss.estimators._folds import CrossValidation, Fold, build_custom_splits, build_default_splits
from hdlss.estimators._grid import resolve_grid
from hdlss.estimators._threads import limit_scipy_threads
from hdlss.estimators._validation import validate_groups, validate_samples, validate_training_data
from hdlss.methods.contract import Model, Training
from hdlss.methods.shared.grids import is_additive
from hdlss.solvers.calibration import softmax
from hdlss.tasks.shared.candidates import Candidates, find_minima
from hdlss.utils.arrays import Floats, Ints

# A class counts as ignored if its cross-validated recall is at most this.
_MAX_IGNORED_RECALL = 0.25

type Balance = bool | Literal["auto"]
type Grid = float | Sequence[float] | Floats | None
type SplitFactory = Callable[[], list[Fold]]  # builds the folds on first use


@dataclass(frozen=True)
class GridSearchResult:
    """The best value of a grid, by cross-validation of the unbalanced or the balanced model."""

    balance: bool
    best_index: int
    losses: Floats  # of each value
    candidates: Candidates
    offsets: Floats  # of each class, which `candidates` includes and the best value's model lacks

    @property
    def recalls(self) -> Floats:
        return (
            1 - self.candidates.average_by_class(self.candidates.compute_errors())[self.best_index]
        )


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that delegates to a module of `hdlss.methods`.

    A subclass sets `_method` and stores its parameters, including `balance`. It may override
    `_get_fit_options`, `_get_candidate_values`, `_compute_losses`, `_fit_model`,
    `_calibrate_on_groups` and `_set_fitted_attributes`.
    """

    _method: ModuleType
    balance: Balance
    classes_: np.ndarray
    n_features_in_: int

    # With metadata routing enabled, `groups` reaches `fit` by default, as it reaches a splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    def _get_fit_options(self, training: Training) -> dict[str, Any]:
        """Return the keyword arguments of the method's `fit`, except `balance`."""
        return {}

    def _get_candidate_values(self, training: Training, get_splits: SplitFactory) -> Sequence[Any]:
        """Return the values of the method's parameter from which cross-validation selects."""
        name = self._method.PARAMETER
        return [getattr(self, name) if name else None]

    def _compute_losses(self, candidates: Candidates) -> Floats:
        """Compute the tuning loss of `candidates`, by value and sample."""
        return candidates.compute_errors()

    def _fit_model(self, training: Training, value: Any) -> Model:
        """Fit the final model to `training` at `value`. `balanced_` is already set."""
        options = self._get_fit_options(training)
        return self._method.fit(training, [value], balance=self.balanced_, **options)[0]

    def _calibrate_on_groups(self, scores: Floats, y: Ints, weights: Floats) -> None:
        """Replace a leave-one-out calibration with one fitted to `scores` of held-out groups."""

    def _set_fitted_attributes(
        self, training: Training, value: Any, get_splits: SplitFactory
    ) -> None:
        """Set the subclass's fitted attributes. `model_` and `balanced_` are already set."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to samples `X` with classes `y`.

        A `sample_weight` of 2 is equivalent to repeating the row. Samples with equal `groups`, such
        as those of one patient, are dependent and are held out together.
        """
        self._fit(X, y, sample_weight, cv=5, groups=groups)
        return self

    def _fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        cv: CrossValidation,
        groups: ArrayLike | None,
    ) -> tuple[Sequence[Any], GridSearchResult | None]:
        """Tune with `cv` and fit. Return the candidate values and the search result, if any."""
        self.__dict__.pop("model_", None)  # a failed fit must leave the estimator unfitted
        if self.balance not in (True, False, "auto"):
            raise InputError(f"balance is {self.balance!r}; give True, False or 'auto'")
        training, has_weight = validate_training_data(self, X, y, sample_weight)
        group_codes = validate_groups(groups, has_weight)
        self._is_grouped = group_codes is not None and np.bincount(group_codes).max() > 1
        self._kernel_columns = has_weight if self._is_precomputed else None

        @cache
        def get_splits() -> list[Fold]:
            if np.isscalar(cv) or cv is None:
                return build_default_splits(
                    training, cv, group_codes, precomputed=self._is_precomputed
                )
            return build_custom_splits(cv, X, y, groups, has_weight, training.y)

        with limit_scipy_threads(training, getattr(self, "kernel", "linear")):
            values = self._get_candidate_values(training, get_splits)
            result = self._select_candidate(training, values, get_splits)
            value = values[result.best_index if result else 0]
            self.balanced_ = result.balance if result else self._is_initially_balanced
            self.model_: Any = self._fit_model(training, value)
            self._offsets = result.offsets if result else np.zeros(training.n_classes)
            if result and self._is_grouped:
                candidates = result.candidates
                self._calibrate_on_groups(
                    candidates.scores[result.best_index], candidates.y, candidates.weights
                )
            self._set_fitted_attributes(training, value, get_splits)
        return values, result

    def _select_candidate(
        self, training: Training, values: Sequence[Any], get_splits: SplitFactory
    ) -> GridSearchResult | None:
        """Select among `values` and resolve `balance="auto"`. Return None if neither is needed."""
        sizes = training.class_sizes
        is_minority = (2 * sizes <= sizes.max()) & (self.balance == "auto")
        if len(values) == 1 and not is_minority.any() and not (self._is_grouped and get_splits()):
            return None
        if len(values) > 1 and not get_splits():
            if (training.X[0] == training.X).all():
                return None  # no value does better than another
            raise InputError(
                f"{self._method.PARAMETER} cannot be tuned, as nothing can be held out without "
                "losing a class (identical rows, and the rows of a group, are held out together); "
                "give it a single value"
            )
        result = self._tune_grid(training, values, get_splits(), self._is_initially_balanced)
        if result.recalls[is_minority].min(initial=1.0) > _MAX_IGNORED_RECALL:
            return result
        balanced = self._tune_grid(training, values, get_splits(), balance=True)
        # The worst recall decides, then the second worst.
        result = max(result, balanced, key=lambda rule: sorted(rule.recalls.round(9)))
        if result.recalls.min() <= _MAX_IGNORED_RECALL:
            worst = result.recalls.argmin()
            warnings.warn(
                f"{type(self).__name__} may ignore class '{self.classes_[worst]}': it recalls "
                f"{result.recalls[worst]:.0%} of it in cross-validation, and balancing the classes "
                "does not help. Try another method or parameter, or add samples",
                SmallClassWarning,
                stacklevel=4,
            )
        return result

    def _tune_grid(
        self, training: Training, values: Sequence[Any], splits: list[Fold], balance: bool
    ) -> GridSearchResult:
        """Cross-validate `values` on `splits`, and select the first with minimal loss."""
        options = self._get_fit_options(training)
        candidates = cross_validate(
            self._method, training, values, splits, balance=balance, **options
        )
        offsets: Floats = np.zeros((len(values), training.n_classes))
        if balance and self._is_grouped:
            offsets = candidates.fit_offsets()
            candidates = candidates.add_offsets(offsets)
        by_class = candidates.average_by_class(self._compute_losses(candidates))
        losses = np.average(by_class, axis=1, weights=None if balance else training.class_sizes)
        first_best = int(find_minima(losses)[0])
        return GridSearchResult(balance, first_best, losses, candidates, offsets[first_best])

    @property
    def _is_initially_balanced(self) -> bool:
        return self.balance != "auto" and bool(self.balance)

    @property
    def _is_precomputed(self) -> bool:
        return getattr(self, "kernel", None) == "precomputed"

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self.model_

    def _compute_scores(self, X: ArrayLike) -> Floats:
        """Validate `X` and compute a score per sample and class."""
        model = self._model
        X = validate_samples(self, X)
        return (
            model.scores(X if self._kernel_columns is None else X[:, self._kernel_columns])
            + self._offsets
        )

    def decision_function(self, X: ArrayLike) -> Floats:
        """Compute a score per sample and class; for two classes one score, positive for the
        second.
        """
        scores = self._compute_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the class with the largest score for each row of `X`."""
        best = self._compute_scores(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def coef_(self) -> Floats:
        """A linear rule's weights: a row per class, or a single row for two classes."""
        return self._get_linear_attribute("coef")

    @property
    def intercept_(self) -> Floats:
        """A linear rule's intercepts, one for each row of `coef_`."""
        intercept = self._get_linear_attribute("intercept")
        if not is_additive(self._model):
            return intercept
        return intercept + (np.diff(self._offsets) if len(intercept) == 1 else self._offsets)

    def _get_linear_attribute(self, name: str) -> Floats:
        """Return the model's attribute `name`, or raise AttributeError if it is not linear."""
        if not hasattr(self._model, name):
            raise AttributeError(f"this {type(self).__name__} is not linear, so it has no {name}_")
        return getattr(self._model, name)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed
        return tags


class TunableClassifier(Classifier):
    """A classifier whose parameter is a number, a list to choose from, or None for its own grid.

    A subclass also stores `cv`. The value used is the attribute ``<parameter>_``.
    """

    cv: CrossValidation
    grid_: Floats

    def _get_grid(self) -> Grid:
        """Return the tuned parameter as it was passed to the constructor."""
        return getattr(self, self._method.PARAMETER)

    def _get_candidate_values(self, training: Training, get_splits: SplitFactory) -> Sequence[Any]:
        options = self._get_fit_options(training) | {"balance": self._is_initially_balanced}
        return resolve_grid(self._method, self._get_grid(), training, options)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune and fit on samples `X` with classes `y`. Samples with equal `groups` share a
        fold.
        """
        values, result = self._fit(X, y, sample_weight, self.cv, groups)
        self.grid_ = np.array(values)
        self.cv_losses_ = result.losses if result else None
        setattr(self, f"{self._method.PARAMETER}_", values[result.best_index if result else 0])
        return self


class ProbabilityMixin:
    """For a `Classifier` whose scores, times `temperature_`, are log probabilities."""

    temperature_ = 1.0
    _compute_scores: Callable[[Any], Floats]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Compute the class probabilities for `X`, in the order of `classes_`."""
        return softmax(self.temperature_ * self._compute_scores(X))
