import numpy as np
import pytest
from analysis_support import build_raw_dataset, run_analysis, simulate_log_values

from hdlss.methods import aligned_dwd, weighted_dwd
from hdlss.methods.contract import Training

BATCH = np.arange(80) % 4


def simulate_batches(share, shift, effect, seed):
    """Every other batch has this share of the first class, and the rest that of the second."""
    y = ((np.arange(80) // 4 < 20 * share) ^ (BATCH % 2 == 0)).astype(int)
    effects = effect * np.random.default_rng([seed, 2]).normal(size=(4, 200))
    return simulate_log_values(y, 200, shift, seed) + effects[BATCH], y


def fit_rule(method, X, y, batches=None):
    training = Training.from_arrays(X, y, batches=batches)
    return method.fit(training, [method.unit(training)], balance=True)[0]


def test_batch_mean_scores_are_equal():
    X, y = simulate_batches(0.75, 2, 3, 0)
    scores = fit_rule(aligned_dwd, X, y, BATCH).scores(X)[:, 1]
    assert np.ptp([scores[k == BATCH].mean() for k in range(4)]) < 1e-8 * scores.std()


def test_alignment_finds_no_signal_in_confounded_noise():
    errors = []
    for seed in range(40):
        (X, y), new = simulate_batches(0.8, 0, 2, seed), np.arange(80) // 4 % 2 == 0
        rules = [fit_rule(m, X[~new], y[~new], BATCH[~new]) for m in (aligned_dwd, weighted_dwd)]
        errors.append([np.mean(rule.scores(X[new]).argmax(axis=1) != y[new]) for rule in rules])
    aligned, plain = np.transpose(errors)
    assert abs(aligned.mean() - 0.5) < 3 * aligned.std() / np.sqrt(40) and plain.mean() < 0.3


@pytest.mark.slow
def test_alignment_lowers_error_under_strong_batch_effects():
    errors = []
    for seed in range(4):
        X, y = simulate_batches(0.5, 1.3, 5, seed)
        summary = run_analysis(build_raw_dataset(X, y, batch=BATCH), None, permutations=19).summary
        errors.append(summary.set_index("method")["balanced_error"])
    means = sum(errors) / len(errors)
    assert means[["best", "aligned_dwd"]].max() < means.drop(["best", "aligned_dwd"]).min()


@pytest.mark.parametrize("batch", [np.arange(80), np.arange(80) // 2, None])
def test_degenerate_batches_give_finite_scores(batch):
    X, y = simulate_batches(0.5, 2, 0, 0)
    assert np.isfinite(fit_rule(aligned_dwd, X, y, y if batch is None else batch).scores(X)).all()


@pytest.mark.parametrize(
    "settings", [{"entries": ["aligned_dwd"]}, {"entries": ["weighted_dwd"], "align": "dwd"}]
)
def test_model_needs_no_batch_and_rejects_unseen_batch(settings):
    X, y = simulate_batches(0.5, 3, 2, 0)
    known, later = BATCH < 3, np.arange(80) // 4 % 4 == 0
    rows = known & ~later
    data = build_raw_dataset(X[rows], y[rows], batch=BATCH[rows])
    prediction = run_analysis(data, permutations=39, **settings).model.classify(X, data.genes)
    right = prediction.predicted == np.array(["A", "B"])[y]
    assert right[known & later].mean() > 0.85 and not prediction.called[~known].any()
