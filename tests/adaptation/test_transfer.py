"""Profiles on a subset of the genes, and the rules for each task."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from hdlss.adaptation.common_scale import compute_ranks
from hdlss.adaptation.profile import Profile
from hdlss.adaptation.ranking import RankingTransfer
from hdlss.adaptation.routes import Transfer
from hdlss.metrics.survival import build_survival_target

LEVELS = np.random.default_rng(0).normal(8, 2, 1500)
EFFECTS = np.where(np.arange(1500) % 10 == 0, 0.6, 0) * np.where(np.arange(1500) % 30, 1, -1)
FOLDS = np.arange(120) // 2 % 5


def simulate_values(signal, seed):
    noise = np.random.default_rng(seed).normal(0, 0.7, (len(signal), len(LEVELS)))
    return LEVELS + np.outer(signal, EFFECTS) + noise


def test_profile_predicts_ranks_within_targeted_panel():
    y, panel = np.arange(120) % 2, np.flatnonzero(LEVELS > 9)
    values = simulate_values(y - 0.5, seed=1)
    profile = Profile.fit(values, y, FOLDS, "log")
    ranks, restricted = compute_ranks(values[:, panel]), profile.select_columns(panel)
    expected = np.array([ranks[y == k].mean(axis=0) for k in (0, 1)])
    assert np.abs(profile.means[:, panel] - expected).mean() > 0.25
    assert np.abs(restricted.means - expected).mean() < 0.05
    assert 0.5 < np.median(restricted.variances / ranks[y == 0].var(axis=0)) < 2


@pytest.mark.parametrize("class_count", [2, 4])
def test_compact_weights_map_class_means_to_indicators(class_count):
    rng, y = np.random.default_rng(2), np.arange(120) % class_count
    values = simulate_values(0 * y, seed=2) + rng.normal(0, 0.5, (class_count, 1500))[y]
    signature = Transfer(Profile.fit(values, y, FOLDS, "log"), np.arange(1500)).signature
    weights = signature.compact_weights
    expected = np.eye(class_count) - 1 / class_count
    np.testing.assert_allclose(signature.differences @ weights.T, expected, atol=1e-6)
    assert weights.any(axis=0).sum() == 100 * (class_count - 1)


@pytest.mark.parametrize("task", ["regression", "survival"])
@pytest.mark.parametrize("route", ["sample", "cohort"])
def test_ranking_transfers_to_platform_with_half_the_genes(task, route):
    rng = np.random.default_rng(3)
    signal, new_signal = rng.normal(size=(2, 120))
    outcome = signal + rng.normal(size=120)
    if task == "survival":
        outcome = build_survival_target(rng.exponential(np.exp(-signal)), rng.random(120) < 0.7)
    values = simulate_values(signal, seed=4)
    values[rng.random(values.shape) < 0.02] = np.nan
    profile = Profile.fit(values, np.zeros(120, int), FOLDS, "log", outcome=outcome)
    transfer = RankingTransfer(profile, np.arange(750))
    new = compute_ranks(2 ** (simulate_values(new_signal, seed=5) + rng.normal(size=1500))[:, :750])
    rule = transfer.build_sample_rule() if route == "sample" else transfer.fit_cohort_rule(new)
    assert spearmanr(rule.compute_logits(new)[:, 0], new_signal).statistic > 0.9
