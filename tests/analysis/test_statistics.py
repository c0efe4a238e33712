"""Metrics against scikit-learn and SciPy, the permutation test, and data with no signal."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from analysis_support import (
    build_test_dataset,
    build_test_plan,
    compute_oracle_error,
    compute_scores,
    parse_pipelines,
    run_analysis,
    simulate_log_values,
)
from numpy.testing import assert_allclose
from scipy.stats import binom, binomtest
from sklearn import metrics
from sklearn.linear_model import Ridge

from hdlss.analysis import permutation
from hdlss.analysis.confounding.evidence import assess_confounding
from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import compute_nested_predictions
from hdlss.analysis.permutation import run_permutation_test
from hdlss.analysis.targets.classification import ClassTarget
from hdlss.metrics.classification import compute_auc, compute_performance
from hdlss.solvers.calibration import softmax
from hdlss.solvers.permutations import permute_labels
from hdlss.tasks.classification import Classification
from hdlss.validation.scores import cross_validate


def compute_p(dataset, seed=0, permutations=199):
    options = Options(seed=seed, permutations=permutations)
    return assess_confounding(dataset, build_test_plan(dataset), options).test.p


def simulate_noise(seed, patients, paired, genes):
    """Simulate noise with two fifths in one class. If `paired`, each patient has two replicates."""
    rng = np.random.default_rng([seed, paired])
    y, values = rng.permutation(np.arange(patients) % 5 < 2) * 1, rng.normal(size=(patients, genes))
    if not paired:
        return build_test_dataset(values, y)
    group = np.arange(2 * patients) // 2
    return build_test_dataset(rng.normal(values[group], 0.3), y[group], group=group)


@pytest.mark.parametrize("classes", [2, 4])
def test_metrics_match_sklearn_and_scipy(classes):
    rng = np.random.default_rng(classes)
    y = rng.integers(classes, size=90)
    logits = rng.normal(np.eye(classes)[y])
    actual, predicted = compute_performance(logits, y, np.arange(90)), logits.argmax(axis=1)
    area = metrics.roc_auc_score(np.eye(classes)[y], softmax(logits))
    wilson = binomtest(int((predicted != y).sum()), 90).proportion_ci(method="wilson")
    assert_allclose(actual.error, [np.mean(predicted != y), *wilson], atol=1e-4)
    assert_allclose(actual.balanced_error.value, 1 - metrics.balanced_accuracy_score(y, predicted))
    assert_allclose(actual.auc.value, area)
    recalls = metrics.recall_score(y, predicted, average=None)
    assert_allclose([recall.value for recall in actual.recalls], recalls)


def test_auc_counts_ties_as_half():
    rng = np.random.default_rng(0)
    scores, positive = rng.integers(3, size=50), rng.random(50) < 0.4
    assert compute_auc(scores, positive) == pytest.approx(metrics.roc_auc_score(positive, scores))


def test_replicates_do_not_narrow_intervals():
    y, units = np.arange(40) % 2, np.arange(40)
    logits = np.random.default_rng(0).normal(np.eye(2)[y])
    once, thrice = (compute_performance(logits[r], y[r], r) for r in (units, np.tile(units, 3)))
    for name in ("error", "balanced_error", "auc"):
        assert_allclose(getattr(thrice, name), getattr(once, name))


def test_nested_predictions_use_inner_fold_optimum():
    y = np.arange(40) % 2
    dataset = build_test_dataset(simulate_log_values(y, shift=0.6), y)
    methods = parse_pipelines({"dwd": {}, "shrunken_centroids": {}})
    scores = cross_validate(dataset, build_test_plan(dataset), methods)
    out_of_fold, rows = compute_nested_predictions(scores, methods), scores[0].rows
    for scored, fold in product(scores, range(5)):
        calls = scored.values.argmax(axis=2)
        inner, outer = rows["inner_of"] == fold, (rows["inner_of"] < 0) & (rows["fold"] == fold)
        right = (calls == rows["label"])[:, inner].sum(axis=1)
        allowed = calls[right == right.max()][:, outer].tolist()
        assert (
            out_of_fold.get_scores(scored.method)[out_of_fold.split == fold].argmax(axis=1).tolist()
            in allowed
        )
    candidates = np.concatenate([scored.values for scored in scores]).argmax(axis=2)
    outer_errors = (candidates != rows["label"])[:, rows["inner_of"] < 0].mean(axis=1)
    assert compute_oracle_error(scores) == pytest.approx(outer_errors.min())


def test_permute_labels_respects_units_and_strata():
    y = np.array([0, 0, 1, 1, 0, 0, 1, 1, 0, 1, 1, 0] * 2)
    units, batch = np.arange(24) // 2, np.arange(24) // 12
    permutations = permute_labels(y, units, batch, 2000, np.random.default_rng(0))
    pairs = permutations.reshape(-1, 12, 2)
    assert ((pairs[..., 0] == pairs[..., 1]) == (y[::2] == y[1::2])).all()
    assert (permutations[:, :12].sum(axis=1) == 6).all()
    assert len(np.unique(permutations[:, :12], axis=0)) == 6 * 2 * 2
    assert_allclose(permutations.mean(axis=0), 0.5, atol=0.05)


def test_permuted_and_observed_labels_are_exchangeable(monkeypatch):
    """Every supervised step is repeated, and the folds do not depend on the observed labels."""
    y = np.arange(30) % 3
    values, shuffled = simulate_log_values(y), np.random.default_rng(0).permutation(y)

    def compute_aucs(truth, other):
        monkeypatch.setattr(permutation, "permute_target", lambda *_: np.array([truth, other]))
        rng = np.random.default_rng(0)
        target = ClassTarget(Classification(list("ABC")), truth)
        return run_permutation_test(values, target, np.arange(30), np.zeros(30, int), 1, rng).aucs

    assert_allclose(compute_aucs(y, shuffled), compute_aucs(shuffled, y)[::-1])


@pytest.mark.parametrize("genes", [8, 50])
def test_scores_match_ridge_and_shrunken_centroids(genes):
    rng, test_mask = np.random.default_rng(0), np.arange(26) < 6
    values, y = rng.normal(size=(26, genes)).astype(np.float32), rng.random(26) < 0.5
    train, test = (
        values[rows] - values[~test_mask].mean(axis=0) for rows in (~test_mask, test_mask)
    )
    ridge = Ridge(permutation.RIDGE_PENALTY * (train**2).sum() / min(train.shape)).fit(
        train, y[~test_mask]
    )
    shift = train[y[~test_mask]].mean(axis=0) - train[~y[~test_mask]].mean(axis=0)
    limits = np.abs(shift).max() * np.array(permutation.SHRINKAGE_THRESHOLDS)[:, None]
    weights = np.vstack([shift, ridge.coef_, np.sign(shift) * (np.abs(shift) - limits).clip(0)])
    scorers = permutation._compute_dense_scores, permutation._compute_shrunken_scores
    actual = np.concatenate([score(values, y[None], [test_mask, ~test_mask]) for score in scorers])
    expected = weights @ test.T / np.linalg.norm(weights, axis=1, keepdims=True)
    assert_allclose(actual[:, 0, test_mask], expected, atol=1e-4)


def test_permutation_test_detects_sparse_and_dense_signals():
    y, values = np.arange(40) % 2, np.random.default_rng(0).normal(size=(40, 2000))
    assert compute_p(build_test_dataset(values + 4 * np.outer(y, np.arange(2000) == 0), y)) == 0.005
    assert (
        compute_p(build_test_dataset(values + np.outer(y, np.resize([0.2, -0.2], 2000)), y))
        == 0.005
    )


@pytest.mark.slow
@pytest.mark.parametrize("design", ["independent", "paired", "batches"])
def test_permutation_test_false_positive_rate(design):
    claims, runs = 0, 300
    for seed in range(runs):
        dataset = simulate_noise(seed, 20, design == "paired", genes=40)
        if design == "batches":  # the batch moves the values, and goes with the class
            batch = dataset.y ^ (np.random.default_rng([seed, 4]).random(20) < 0.2)
            dataset = build_test_dataset(dataset.values + batch[:, None], dataset.y, batch=batch)
        claims += compute_p(dataset, seed, 99) <= 0.05
    print(f"{design}: {claims} claims in {runs}")
    assert claims <= binom.ppf(0.995, runs, 0.05)
    assert claims >= binom.ppf(0.005, runs, 0.05) or design == "batches"  # they allow few shuffles


def test_unrecorded_replicates_give_no_signal():
    dataset = simulate_noise(0, 30, paired=True, genes=200)
    assert build_test_plan(build_test_dataset(dataset.values, dataset.y)).units.tolist() == [
        *np.arange(60) // 2
    ]
    assert compute_p(dataset) > 0.05


def test_permute_target_keeps_replicates_together():
    y, units = np.arange(48) // 3 % 2, np.arange(48) // 6
    permutations = permutation.permute_target(
        y, units, np.zeros(48, int), 500, np.random.default_rng(0)
    )
    assert not np.ptp(permutations.reshape(-1, 3), axis=1).any()
    assert (permutations.reshape(-1, 6).sum(axis=1) == 3).all()
    assert len(np.unique(permutations, axis=0)) > 200


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
def test_all_methods_score_chance_on_noise(paired):
    errors, claims = defaultdict(list), 0
    for seed in range(20):
        dataset = simulate_noise(seed, 50, paired, genes=200)
        result = run_analysis(dataset, entries=None, seed=seed)
        claims += result.verdict.signal
        errors["hindsight"].append(compute_oracle_error(compute_scores(result.state)))
        for method, actual in result.state.summary.performances.items():
            errors[method].append(actual.balanced_error.value)
    means = {method: round(np.mean(scored).item(), 3) for method, scored in errors.items()}
    print(means, claims)
    assert means.pop("hindsight") < min(means.values())
    assert len(means) == 1 + len(parse_pipelines())
    assert_allclose(list(means.values()), 0.5, atol=0.05)
    assert claims <= 3


@pytest.mark.parametrize("deeper", [3, 30])
def test_depth_neither_creates_nor_masks_signal(deeper):
    y = np.arange(30) % 2

    def simulate_p(seed, fold_change):
        rng = np.random.default_rng(seed)
        means = np.outer(rng.uniform(1, 1.5, 30) * deeper**y, rng.lognormal(2, 2.5, 500))
        means[y == 1, :25] *= fold_change
        values = rng.poisson(rng.gamma(10, means / 10)).astype(float)
        values[0, 0] = np.nan
        return compute_p(build_test_dataset(values, y), seed, 39)

    assert (
        sum(simulate_p(seed, 1) <= 0.05 for seed in range(40)) <= 6
    )  # the 99.5% point of a true null
    assert all(simulate_p(seed, 3) <= 0.05 for seed in range(5))
