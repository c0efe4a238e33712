"""Figures of a classifier's predictions."""

import numpy as np

from hdlss.metrics.classification import compute_auc, split_one_vs_rest
from hdlss.report.figures.canvas import (
    Drawing,
    create_axes,
    create_figure,
    draw_unit_square,
)
from hdlss.report.labels import abbreviate_labels
from hdlss.report.style import INK, get_class_style
from hdlss.solvers.calibration import softmax
from hdlss.tasks.shared.candidates import compute_class_weights
from hdlss.utils.arrays import Floats, Ints

CONFIDENCE_EDGES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MAX_ROC_CURVES = 12


def plot_roc(
    logits: Floats,
    y: Ints,
    split: Ints,
    classes: list[str],
    positive: int = 1,
    operating_point: tuple[float, float] | None = None,
) -> Drawing:
    """Plot the ROC curve of each class against the rest; for two classes, that of `positive`.

    Each curve is the mean over `split`, so its area is the AUC in the tables. A dot marks
    `operating_point`, the sensitivity and specificity of the positive class at its threshold.
    """
    indices = [positive] if len(classes) == 2 else range(len(classes))
    curves = {k: curve for k in indices if (curve := _compute_mean_roc(logits, y, split, k))}
    shown = sorted(sorted(curves, key=lambda k: curves[k][2])[:MAX_ROC_CURVES])
    column_count = 1 if len(shown) < 2 else 2 if len(shown) < 5 else 3
    row_count = max(1, -(-len(shown) // column_count))
    figure = create_figure(
        3.2 if column_count == 1 else 0.5 + row_count * (0.2 + 2.4 / column_count)
    )
    titles = abbreviate_labels(classes, 42 // column_count)
    for position, k in enumerate(shown):
        ax, (false, true, area) = (
            figure.add_subplot(row_count, column_count, position + 1),
            curves[k],
        )
        draw_unit_square(ax, [0, 0.25, 0.5, 0.75, 1] if column_count == 1 else [0, 1])
        ax.tick_params(
            labelleft=position % column_count == 0,
            labelbottom=position + column_count >= len(shown),
        )
        ax.plot(false, true, color=get_class_style("", k).color, clip_on=False, zorder=3)
        if operating_point and k == positive:
            ax.plot(
                1 - operating_point[1], operating_point[0], "o", color=INK, clip_on=False, zorder=4
            )
        ax.text(1, 0.05, f"AUC {area:.3f}", ha="right", size=7 if column_count == 3 else 8)
        ax.set_title(titles[k])
    figure.supxlabel("1 − specificity", size=8)
    figure.supylabel("Sensitivity", size=8)
    return Drawing(figure)


def plot_calibration(logits: Floats, y: Ints, balanced: bool = True) -> Drawing:
    """Plot the accuracy of the predictions against their probability, in bins."""
    probabilities, weights = softmax(logits), compute_class_weights(y, balanced=balanced)
    confidence, is_correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    bins = np.unique(np.digitize(confidence, CONFIDENCE_EDGES), return_inverse=True)[1]
    mass = np.bincount(bins, weights)
    predicted, observed = (
        np.bincount(bins, weights * values) / mass for values in (confidence, is_correct)
    )
    figure, ax = create_axes(3.2)
    draw_unit_square(ax)
    ax.scatter(
        predicted, observed, 8 + 200 * mass / mass.sum(), INK, alpha=0.7, clip_on=False, zorder=3
    )
    ax.set(xlabel="Probability of the predicted class", ylabel="Fraction of correct predictions")
    return Drawing(figure)


def _compute_mean_roc(
    logits: Floats, y: Ints, split: Ints, k: int
) -> tuple[Floats, Floats, float] | None:
    """Average the ROC curves of class `k` over `split`, and their areas.

    Returns None if no split holds both `k` and another class.
    """
    false_rates, curves, areas = np.linspace(0, 1, 401)[:-1], [], []
    for odds, members in split_one_vs_rest(logits, y, split, k):
        thresholds = np.unique(odds)[::-1]
        sorted_odds = np.sort(odds[~members]), np.sort(odds[members])
        false, true = (1 - side.searchsorted(thresholds) / len(side) for side in sorted_odds)
        curves.append(np.interp(false_rates, [0, *false], [0, *true]))
        areas.append(compute_auc(odds, members))
    if not curves:
        return None
    return np.r_[0, false_rates, 1], np.r_[0, np.mean(curves, axis=0), 1], float(np.mean(areas))
