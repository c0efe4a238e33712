"""A classifier's scores and calls, as both pages show them."""

import numpy as np

from hdlss.model.decision import Decision
from hdlss.report.labels import abbreviate_labels
from hdlss.utils.arrays import Floats, Ints


def compute_margins(logits: Floats, y: Ints, positive: int) -> Floats:
    """Compute the true-class margins; for two classes, the log odds of `positive` instead."""
    return compute_true_class_margins(
        logits, np.full_like(y, positive) if logits.shape[1] == 2 else y
    )


def compute_true_class_margins(logits: Floats, y: Ints) -> Floats:
    """Compute the log odds of each sample's class `y` against its strongest rival."""
    is_true_class = np.arange(logits.shape[1]) == y[:, None]
    return logits[is_true_class] - np.where(is_true_class, -np.inf, logits).max(axis=1)


def format_score_label(classes: list[str], positive: int) -> str:
    """Format the axis label for the values of `compute_margins`."""
    if len(classes) == 2:
        return f"Log odds of {abbreviate_labels(classes, 36)[positive]}"
    return "Log odds of the row’s class against its strongest rival"


def get_decision_boundary(decision: Decision | None, class_count: int) -> tuple[float, str]:
    """Return the margin at which the call changes under `decision`, and its label."""
    if not decision or decision.threshold is None:
        return 0, "decision boundary"
    return (decision.threshold, "threshold") if class_count == 2 else (0, "even odds")


def compute_confusion_matrix(y: Ints, calls: Ints, class_count: int) -> Floats:
    """Count the samples by true class `y` (rows) and by `calls` (columns)."""
    return (
        np.bincount(y * class_count + calls, minlength=class_count**2)
        .reshape(class_count, -1)
        .astype(float)
    )
