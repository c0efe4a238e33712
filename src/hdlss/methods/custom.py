"""A user's own scikit-learn classifier, named by its dotted path."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Training, expand_decisions
from hdlss.methods.shared.balance import compute_balanced_weights
from hdlss.utils.arrays import Floats

PARAMETER = None  # the option `parameter` names it
INNER_PRODUCTS = False


@dataclass(frozen=True)
class FittedEstimator:
    """The only model that cannot be stored, because it holds an arbitrary object."""

    estimator: Any
    n_classes: int

    def scores(self, X: Floats) -> Floats:
        if hasattr(self.estimator, "decision_function"):
            decisions = np.reshape(self.estimator.decision_function(X), (len(X), -1))
            return expand_decisions(decisions.astype(float))
        if hasattr(self.estimator, "predict_proba"):
            # The floor keeps the score of an impossible class finite.
            return np.log(np.maximum(self.estimator.predict_proba(X), np.finfo(float).eps))
        return np.eye(self.n_classes)[self.estimator.predict(X)]


def fit(
    training: Training,
    values: Sequence[Any],
    *,
    classifier: Any,
    parameter: str | None = None,
    arguments: dict[str, Any] | None = None,
    balance: bool = False,
) -> list[FittedEstimator]:
    """Fit ``classifier(**arguments)`` with `parameter` at each of `values`.

    With `balance`, the classes get equal total weight if the classifier supports weights and has no
    `class_weight` of its own.
    """
    models = []
    for value in values:
        estimator = _build_estimator(
            classifier, arguments or {}, {parameter: value} if parameter else {}
        )
        weights = _configure_weights(estimator, training, balance)
        try:
            # A copy, since a classifier may overwrite its input, which the next one needs.
            estimator.fit(training.X.copy(), training.y.copy(), **weights)
        except ValueError as error:
            raise InputError(f"{classifier} could not be fitted: {_format_error(error)}") from error
        models.append(FittedEstimator(estimator, training.n_classes))
    return models


def _configure_weights(estimator: Any, training: Training, balance: bool) -> dict[str, Floats]:
    """Return the weight argument of `estimator.fit`, or else set its `class_weight`."""
    class_weights = {k: v for k, v in estimator.get_params().items() if k.endswith("class_weight")}
    balance = balance and all(value is None for value in class_weights.values())
    if "sample_weight" in signature(estimator.fit).parameters:
        weights = compute_balanced_weights(training) if balance else training.weights
        return {} if (weights == 1).all() else {"sample_weight": weights}
    if (training.weights != 1).any():
        raise InputError(
            f"{type(estimator).__name__} takes no sample weights; choose one that does"
        )
    if balance:
        estimator.set_params(**dict.fromkeys(class_weights, "balanced"))
    return {}


def _build_estimator(classifier: Any, arguments: dict[str, Any], tuned: dict[str, Any]) -> Any:
    """Build `classifier`, a dotted path or an instance, with `arguments`, `tuned` and a seed."""
    from sklearn.base import clone, is_classifier

    try:
        factory = (
            resolve_name(classifier)
            if isinstance(classifier, str)
            else clone(classifier).set_params
        )
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot import the classifier '{classifier}' ({_format_error(error)}); give a dotted "
            "path such as sklearn.svm.SVC, in a package that is installed"
        ) from error
    try:
        estimator: Any = factory(**arguments) if callable(factory) else None
    except TypeError as error:
        raise InputError(f"{classifier}: {_format_error(error)}; correct its arguments") from error
    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(
            f"{classifier} is not a scikit-learn classifier; name a class that derives from "
            "ClassifierMixin and BaseEstimator, or a function that returns one"
        )

    settings = estimator.get_params()
    for name in tuned.keys() - settings.keys():
        raise InputError(f"{classifier} has no parameter '{name}'; it has {', '.join(settings)}")
    for name, setting in (settings | tuned).items():
        own_name = name.rpartition("__")[2]
        if own_name == "decision_function_shape":  # "ovo" would give a score per pair of classes
            estimator.set_params(**{name: "ovr"})
        elif own_name == "random_state" and setting is None:
            estimator.set_params(**{name: 0})
        elif name in tuned:
            estimator.set_params(**{name: setting})
    return estimator


def _format_error(error: Exception) -> str:
    """Format the message of `error` on one line."""
    return " ".join(str(error).split())
