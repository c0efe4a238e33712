"""Classification. The target holds class indices, and calibrated scores are logits."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdlss.errors import InputError
from hdlss.metrics.classification import Performance, compute_performance
from hdlss.metrics.intervals import Interval
from hdlss.remarks import Remark
from hdlss.solvers.calibration import fit_softmax_calibration, fit_temperature, softmax
from hdlss.tasks.contract import COVARIATE_PRIOR_SD, Columns, Selection, Targets, Task
from hdlss.tasks.shared.candidates import Candidates, compute_class_weights, select_candidate
from hdlss.tasks.shared.cells import parse_numbers
from hdlss.tasks.shared.event_codes import interpret_status_word
from hdlss.utils.arrays import Floats, Ints, Mask

ROLES = ("label",)
# Longer grids and more methods add time, and no accuracy.
DEFAULT_METHODS = {
    "dwd": {"grid": [1, 0.01], "units": "relative"},
    "weighted_dwd": {},
    "sparse_dwd": {"grid": [0.5, 0.1], "units": "relative"},
    "rda": {"grid": [0.03, 0.6, 0.9, 0.99]},
}
PANEL_METHOD = "forward_selection"

MAX_CLASSES = 100
MAX_INTEGER_CLASSES, MAX_FRACTIONAL_CLASSES = 10, 4  # more distinct numbers suggest a measurement
MIN_CLASS_SIZE = 4
# Calibration smooths each label by 1 / (4 m + 2) in a class of m samples. Platt's 1 / (m + 2)
# gives underconfident probabilities where some classes are well separated.
CALIBRATION_WEIGHT = 4
# Logits are halved if the classes have so many independent samples and overlap, which they do up to
# this separation in standard deviations.
HALVING_CLASS_SIZE, MAX_OVERLAP_SEPARATION = 12, 3.0
MAX_BOUNDARY_SHIFT = 0.15  # as a share of the gap between the means of two classes


@dataclass(frozen=True)
class Classification(Task):
    """The classes count equally in every loss, whatever their sizes."""

    classes: list[str]

    name = "classification"
    primary_metric = "balanced_error"
    higher_is_better = False
    variance_averages_repeats = False

    @classmethod
    def from_columns(cls, columns: Columns) -> Self:
        return cls(sorted(set(columns["label"])))

    @property
    def output_count(self) -> int:
        return len(self.classes)

    def parse_target(self, columns: Columns) -> Ints:
        indices = {name: index for index, name in enumerate(self.classes)}
        return np.array([indices[label] for label in columns["label"]], int)

    def validate_target(self, y: Ints) -> None:
        self._check_categorical(np.bincount(y))
        if len(self.classes) < 2:
            raise InputError(
                f"all samples have the class {self.classes[0]!r}; two classes are needed"
            )
        if len(self.classes) > MAX_CLASSES:
            raise InputError(
                f"there are {len(self.classes):,} classes, and an analysis takes up to "
                f"{MAX_CLASSES}; check --label, or choose some with --classes"
            )

    def describe_target(self, columns: Columns) -> list[Remark]:
        if {interpret_status_word(name) for name in self.classes} != {True, False}:
            return []
        text = (
            "The label looks like an event status, and classifying it ignores how long each sample "
            "was followed. If you have the times, use --time and --event instead of --label."
        )
        return [Remark("event_label", text)]

    def get_strata(self, y: Ints) -> Ints:
        return y

    def get_required_sets(self, y: Ints) -> dict[str, Mask]:
        return {f"class {name!r}": y == index for index, name in enumerate(self.classes)}

    def suggest_remedy(self, small_set_count: int) -> str:
        remedy = "Add samples"
        if len(self.classes) > small_set_count + 1:
            remedy += ", or choose the other classes with --classes"
        if small_set_count > 1:
            remedy += f" ({small_set_count} of the {len(self.classes)} classes are too small)"
        return remedy

    def compute_weights(self, y: Ints) -> Floats:
        return compute_class_weights(y, balanced=True)

    def compute_residuals(self, y: Ints) -> Floats:
        indicators = np.eye(self.output_count)[y]
        return indicators - indicators.mean(axis=0)

    def compute_loss(self, scores: Floats, targets: Targets) -> float:
        likelihoods = softmax(scores)[np.arange(len(scores)), targets.y].clip(1e-300)
        return float(-np.average(np.log(likelihoods), weights=self._weigh_rows(targets)))

    def compute_row_losses(self, scores: Floats, targets: Targets) -> Floats:
        """Compute the Brier score of each row."""
        return ((softmax(scores) - np.eye(self.output_count)[targets.y]) ** 2).sum(axis=1)

    def compute_row_errors(self, scores: Floats, targets: Targets) -> Floats:
        return (scores.argmax(axis=1) != targets.y) / np.bincount(targets.y)[targets.y]

    def fit_calibration(
        self, scores: Floats, targets: Targets, recentering: float = 1.0
    ) -> tuple[float, Floats]:
        weights = CALIBRATION_WEIGHT * self._weigh_rows(targets)
        slope, offsets = fit_softmax_calibration(scores, targets.y, weights, recentering > 0)
        return slope, slope * recentering * offsets

    def compute_shrinkage(self, scores: Floats, targets: Targets) -> tuple[float, Floats]:
        """Discount the separation of small classes, which is large in lucky cross-validations.

        Only those give confident probabilities, so without this such probabilities are wrong far
        more often than they state. A wide separation cannot be luck, and is hardly discounted.
        Most of the luck is in the smallest class's mean, so the boundaries move away from it.
        """
        y, weights = targets.y, self._weigh_rows(targets)
        classes, index = np.unique(y, return_inverse=True)
        centred = scores - scores.mean(axis=1, keepdims=True)
        means = np.array([np.average(centred[y == k], 0, weights[y == k]) for k in classes])
        within = np.average(((centred - means[index]) ** 2).sum(axis=1), weights=weights)
        separation = np.sqrt(2 * len(means) * means.var(axis=0).sum() / (within + 1e-12))
        overlap = (MAX_OVERLAP_SEPARATION / max(separation, MAX_OVERLAP_SEPARATION)) ** 4
        sizes = np.array([len(np.unique(targets.unit[y == k])) for k in classes])
        discounts = overlap * (HALVING_CLASS_SIZE / sizes) ** 2
        slope, shares = float(1 / (1 + discounts.mean())), discounts / (1 + discounts)
        gap = 2 * np.trace((means - means.mean(axis=0))[:, classes]) / max(len(classes) - 1, 1)
        offsets = np.zeros(self.output_count)
        offsets[classes] = MAX_BOUNDARY_SHIFT * max(gap, 0) * (shares - shares.mean())
        return slope, slope * offsets

    def select_candidate(self, candidates: Floats, targets: Targets, balanced: bool) -> Selection:
        """Select the candidate with the lowest error rate."""
        y, offsets = targets.y, np.zeros_like(candidates[:, 0])
        if balanced and targets.is_grouped:
            offsets = Candidates(candidates, y, targets.weights).fit_offsets()
        shifted = candidates + offsets[:, None]
        index = select_candidate(shifted, y, balanced)
        weights = compute_class_weights(y, balanced) * targets.weights
        return Selection(index, offsets, fit_temperature(shifted[index], y, weights))

    def fit_covariates(
        self, scores: Floats, covariates: Floats, targets: Targets
    ) -> tuple[float, Floats, Floats]:
        """Fit a multinomial logistic regression."""
        from scipy.optimize import minimize

        Z = np.column_stack([np.ones(len(scores)), covariates])
        weights, indicators = self._weigh_rows(targets), np.eye(self.output_count)[targets.y]
        variance = COVARIATE_PRIOR_SD**2
        precision = np.r_[
            1e-6, np.full(Z.shape[1] - 1, 2 / variance)
        ]  # two classes share an effect

        def compute_objective(theta: Floats) -> tuple[float, Floats]:
            factor, coef = theta[0], theta[1:].reshape(self.output_count, -1)
            logits = factor * scores + Z @ coef.T
            losses = np.logaddexp.reduce(logits, axis=1) - (logits * indicators).sum(axis=1)
            residuals = (softmax(logits) - indicators) * weights[:, None]
            penalty = (precision * coef**2).sum() / 2 + factor**2 / (2 * variance)
            gradient = (residuals.T @ Z + precision * coef).ravel()
            factor_gradient = np.vdot(residuals, scores) + factor / variance
            return weights @ losses + penalty, np.r_[factor_gradient, gradient]

        size = self.output_count * Z.shape[1]
        bounds = [(0, None)] + [(None, None)] * size
        theta = minimize(
            compute_objective, np.zeros(1 + size), jac=True, bounds=bounds, tol=1e-12
        ).x
        coef = theta[1:].reshape(self.output_count, -1)
        return float(theta[0]), coef[:, 1:], coef[:, 0]

    def compute_metrics(
        self,
        scores: Floats,
        y: Ints,
        units: Ints,
        split: Ints | None = None,
        inflation: float = 1.0,
        strata: Ints | None = None,
        calls: Ints | None = None,
    ) -> Performance:
        return compute_performance(scores, y, units, split, inflation, calls, strata)

    def count_samples(self, y: Ints) -> dict[str, int]:
        return {f"samples_{name}": int((y == k).sum()) for k, name in enumerate(self.classes)}

    def get_intervals(self, metrics: Performance) -> dict[str, Interval]:
        names = (f"recall_{name}" for name in self.classes)
        return metrics.intervals | dict(zip(names, metrics.recalls, strict=True))

    def _weigh_rows(self, targets: Targets) -> Floats:
        """Weight the rows so that the classes count equally, and each sample once."""
        return self.compute_weights(targets.y) * targets.weights

    def _check_categorical(self, class_sizes: Ints) -> None:
        """Reject a measurement: numeric labels with many values, of which some are rare."""
        numbers = parse_numbers([name.replace(",", ".") for name in self.classes])
        numbers = numbers[np.isfinite(numbers)]
        limit = MAX_INTEGER_CLASSES if (numbers % 1 == 0).all() else MAX_FRACTIONAL_CLASSES
        is_numeric = len(numbers) > max(limit, len(self.classes) / 2)
        if is_numeric and class_sizes.min() < MIN_CLASS_SIZE:
            raise InputError(
                f"the label is continuous, with {len(self.classes):,} different values from "
                f"{numbers.min():g} to {numbers.max():g}, but --label takes classes; give a "
                "quantity to --response, or a survival time to --time with its --event"
            )


TASK = Classification
