"""The figures plot the values that their labels state."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from hdlss.metrics.intervals import Interval
from hdlss.report.analysis.genes import compute_quantiles
from hdlss.report.analysis.principal_components import compute_principal_components
from hdlss.report.class_scores import compute_margins
from hdlss.report.figures import classification
from hdlss.report.figures.canvas import use_column_style
from hdlss.report.figures.genes import LAST_TICK, MISSING, GeneAxes
from hdlss.report.figures.performance import plot_intervals
from hdlss.report.figures.samples import subsample_by_group
from hdlss.solvers.calibration import softmax


def test_principal_components_match_scikit_learn():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20, 5000)) * rng.uniform(0.5, 3, 5000)
    coordinates, variance_ratios = compute_principal_components(values)
    leading, reference = (
        values[:, np.argsort(-values.var(axis=0))[:2000]],
        PCA(2, svd_solver="full"),
    )
    np.testing.assert_allclose(abs(coordinates), abs(reference.fit_transform(leading)), atol=1e-8)
    np.testing.assert_allclose(variance_ratios, reference.explained_variance_ratio_)


@use_column_style()
def test_roc_area_matches_its_label():
    y = np.arange(90) % 3
    logits = np.random.default_rng(0).normal(size=(90, 3)) + np.eye(3)[y] * [0.5, 1, 2]
    figure = classification.plot_roc(logits, y, np.zeros_like(y), list("ABC")).figure
    for k, ax in enumerate(figure.axes):
        area, (false, true) = roc_auc_score(y == k, softmax(logits)[:, k]), ax.lines[1].get_data()
        assert ax.texts[0].get_text() == f"AUC {area:.3f}" and ax.get_title("left") == "ABC"[k]
        assert np.trapezoid(true, false) == pytest.approx(area, abs=1 / 400)


def test_margin_is_negative_iff_misclassified():
    rng = np.random.default_rng(0)
    logits, y = rng.normal(size=(200, 4)), rng.integers(4, size=200)
    assert ((compute_margins(logits, y, 1) < 0) == (logits.argmax(axis=1) != y)).all()
    assert ((compute_margins(logits[:, :2], y % 2, 0) < 0) == logits[:, :2].argmax(axis=1)).all()


def test_gene_axes_round_trip():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(9, 2000)) + rng.normal(0, 20, 2000)) * 10 ** rng.uniform(-6, 6, 2000)
    values[:, 0], values[:, 1], values[0, 2] = 7, np.nan, np.nan
    axes = GeneAxes.from_values(values)
    assert ((axes.positions == MISSING) == np.isnan(values.T)).all()
    ticks = np.array(
        [[float(t.replace("−", "-")) for t in axes.format_ticks(j)] for j in range(2000)]
    )
    decoded = ticks[:, 0] + np.ptp(ticks, axis=1) * axes.positions.T / LAST_TICK
    assert np.nanmax(abs(decoded - values) / np.ptp(ticks, axis=1)) <= 0.501 / LAST_TICK
    assert np.ptp(axes.positions[3:], axis=1).min() > LAST_TICK / 2


def test_subsampling_keeps_small_group():
    y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [5, 300, 700]))
    assert np.bincount(y[subsample_by_group(y, 105)]).tolist() == [5, 50, 50]
    assert subsample_by_group(y).tolist() == list(range(1005))


def test_quantiles_match_numpy():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((11, 200)) < 0.3, np.nan, rng.normal(size=(11, 200)))
    expected = np.nanquantile(values, np.linspace(0, 1, 5), axis=0)
    np.testing.assert_allclose(compute_quantiles(values), expected)
    assert np.isnan(compute_quantiles(np.full((3, 1), np.nan))).all()


@pytest.mark.parametrize("low", [-np.inf, -1e30])
def test_unbounded_interval_runs_off_axis(low):
    rows = [("large", Interval(0.5, 0.3, 0.7)), ("small", Interval(0.2, low, 1))]
    [ax] = plot_intervals(rows, "r2", 0).figure.axes
    left, right = ax.get_xlim()
    assert -2 < left < 0.3 and 1 < right < 2
    assert ax.lines[2].get_xdata()[0] <= left
