"""Base classes that wrap a module of `hdlss.methods` for a continuous or survival outcome."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from hdlss.errors import InputError
from hdlss.estimators._folds import CrossValidation, Fold, build_custom_splits, build_default_splits
from hdlss.estimators._grid import resolve_grid
from hdlss.estimators._threads import limit_scipy_threads
from hdlss.estimators._validation import validate_groups, validate_samples, validate_weights
from hdlss.methods.contract import Training
from hdlss.methods.shared.grids import score_models
from hdlss.metrics.concordance import compute_concordance
from hdlss.metrics.survival import build_survival_target, evaluate_step, fit_baseline_hazard
from hdlss.solvers.cox import CoxRisk
from hdlss.utils.arrays import Floats, Ints


class OutcomeEstimator(BaseEstimator, ABC):
    """A linear model with one output, whose parameter is a number, a list to tune, or None.

    A subclass sets `_method`, and stores its parameter, its `fit` options and `cv`.
    """

    _method: ModuleType
    cv: CrossValidation

    __metadata_request__fit: ClassVar = {"groups": True}

    @abstractmethod
    def _validate_target(self, y: Any) -> np.ndarray:
        """Convert `y` to the target that the methods take."""

    @abstractmethod
    def _compute_losses(self, scores: Floats, training: Training, fold: Fold) -> Floats:
        """Compute the summed held-out loss in `fold` for each row of `scores` of all samples."""

    def _get_strata(self, y: np.ndarray) -> Ints:
        return np.zeros(len(y), int)

    def _fit_baseline(self, training: Training) -> None:
        """Fit what absolute predictions need besides `coef_` and `intercept_`."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune and fit on the samples `X` with the outcome `y`.

        A `sample_weight` of 2 is equivalent to repeating the row. Samples with equal `groups` are
        held out together.
        """
        self.__dict__.pop("coef_", None)  # a failed fit must leave the estimator unfitted
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        features, target = validate_data(self, X, dtype=np.float64), self._validate_target(y)
        if len(target) != len(features):
            raise InputError(
                f"X has {len(features)} rows and y has {len(target)}; give equally many"
            )
        weights = validate_weights(sample_weight, len(target))
        has_weight = weights > 0
        rows = slice(None) if has_weight.all() else has_weight
        training = Training.from_arrays(features[rows], target[rows], weights[rows])
        group_codes = validate_groups(groups, has_weight)

        name, options = self._method.PARAMETER, self.get_params()
        grid, cv = options.pop(name), options.pop("cv")
        with limit_scipy_threads(training):
            values, losses = resolve_grid(self._method, grid, training, options), None
            if len(values) > 1:
                if np.isscalar(cv) or cv is None:
                    strata = replace(training, y=self._get_strata(training.y))
                    folds = build_default_splits(strata, cv, group_codes)
                else:  # a stratified splitter needs the strata, and no stratum is required
                    strata_codes, no_classes = (
                        self._get_strata(target),
                        np.zeros(has_weight.sum(), int),
                    )
                    folds = build_custom_splits(cv, X, strata_codes, groups, has_weight, no_classes)
                losses = self._cross_validate(training, values, folds, options)
            value = values[0 if losses is None else np.argmax(losses <= losses.min() * (1 + 1e-9))]
            (model,) = self._method.fit(training, [value], **options)
        self.grid_, self.cv_losses_ = np.array(values), losses
        self.coef_, self.intercept_ = model.coef[0], float(model.intercept[0])
        setattr(self, f"{name}_", value)
        self._fit_baseline(training)
        return self

    def _cross_validate(
        self, training: Training, values: list[Any], folds: list[Fold], options: dict[str, Any]
    ) -> Floats:
        """Compute the mean held-out loss of each of `values` over `folds`."""
        X, y, weights = training.X, training.y, training.weights
        if not folds and np.ptp(X, axis=0).any():
            raise InputError(
                f"{self._method.PARAMETER} cannot be tuned, as no sample or group can be held out; "
                "give it a single value"
            )
        if self._method.INNER_PRODUCTS and X.shape[1] > len(X):
            X = training.space.coordinates
        losses, total_weight = np.zeros(len(values)), 0.0
        for train, test in folds:
            part = Training.from_arrays(X[train], y[train], weights[train])
            scores = score_models(self._method.fit(part, values, **options), X)[:, :, 0]
            losses += self._compute_losses(scores, training, (train, test))
            total_weight += float(weights[test].sum())
        return losses / (total_weight or 1)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the response for each row of `X`; for survival, the log hazard ratio."""
        check_is_fitted(self, "coef_")
        return validate_samples(self, X) @ self.coef_ + self.intercept_


class Regressor(RegressorMixin, OutcomeEstimator):
    """An estimator of a continuous response, tuned by mean squared error."""

    def _validate_target(self, y: Any) -> Floats:
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        return column_or_1d(y, warn=True)

    def _compute_losses(self, scores: Floats, training: Training, fold: Fold) -> Floats:
        test = fold[1]
        return (scores[:, test] - training.y[test]) ** 2 @ training.weights[test]


class CoxEstimator(OutcomeEstimator):
    """A proportional hazards model, tuned by cross-validated partial likelihood."""

    def _validate_target(self, y: Any) -> np.ndarray:
        y = y.to_records(index=False) if hasattr(y, "columns") else np.asarray(y)
        if names := y.dtype.names:
            if not {"event", "time"} <= set(names):
                if len(names) != 2 or y.dtype[0].kind != "b":
                    raise InputError(f"y has the fields {names}; give 'event' and 'time'")
                time, event = y[names[1]], y[names[0]]  # as in scikit-survival
            else:
                time, event = y["time"], y["event"]
        elif y.ndim == 1 or y.shape[1:] == (1,):
            message = "y has only times, so no sample is censored; give the fields event and time"
            warnings.warn(message, UserWarning, stacklevel=3)
            time, event = column_or_1d(y, warn=True), np.ones(len(y))
        else:
            raise InputError(f"y has shape {y.shape}; give records with the fields event and time")
        time = check_array(time, ensure_2d=False, dtype=np.float64, input_name="y")
        if time.min() < 0:
            raise InputError(f"y has the time {time.min():g}; give no negative times")
        if not set(event.tolist()) <= {0, 1}:
            raise InputError("y has other event codes than 0 and 1; give 1 or True for an event")
        return build_survival_target(time, event)

    def _get_strata(self, y: np.ndarray) -> Ints:
        return np.unique(y["event"], return_inverse=True)[1]

    def _compute_losses(self, scores: Floats, training: Training, fold: Fold) -> Floats:
        """Subtract the loss without the held-out rows from that with them.

        This is Verweij and van Houwelingen's (1993) criterion. It suits folds of any size.
        """
        losses = np.zeros(len(scores))
        for sign, rows in (1, np.concatenate(fold)), (-1, fold[0]):
            y, weights = training.y[rows], training.weights[rows]
            risk = CoxRisk(y["time"], y["event"], weights)
            losses += [sign * weights.sum() * risk.compute_expansion(f[rows]).value for f in scores]
        return losses

    def _fit_baseline(self, training: Training) -> None:
        if not training.y["event"].any():
            del self.coef_
            raise InputError("y has no event; give at least one")
        risks = training.X @ self.coef_ + self.intercept_
        self.unique_times_, self.cum_baseline_hazard_ = fit_baseline_hazard(
            risks, training.y, training.weights
        )

    def predict_survival_function(self, X: ArrayLike, times: ArrayLike | None = None) -> Floats:
        """Predict the survival probability of each row of `X` beyond each of `times`.

        The baseline is Breslow's. `times` defaults to `unique_times_`; after the last of those,
        the probability is unknown and NaN.
        """
        hazard_ratios = np.exp(self.predict(X))
        times = self.unique_times_ if times is None else np.ravel(times)
        baseline = evaluate_step(self.unique_times_, self.cum_baseline_hazard_, times, 0.0)
        baseline = np.where(times <= self.unique_times_[-1], baseline, np.nan)
        return np.exp(-np.outer(hazard_ratios, baseline))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Compute Harrell's concordance index of the predictions for `X` with `y`."""
        return compute_concordance(self.predict(X), self._validate_target(y))[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.positive_only = True
        return tags
