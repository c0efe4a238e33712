from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hdlss import analyze
from hdlss.analysis.supplements import learning_curve
from hdlss.metrics.intervals import compute_proportion_interval


@pytest.fixture(scope="module")
def result():
    X, y = np.random.default_rng(0).normal(size=(160, 300)), np.arange(160) // 2 % 2
    X[:, :30] += 0.5 * y[:, None]
    options = {"methods": ["diagonal_lda"], "repeats": 1, "cores": 1, "permutations": 19}
    return analyze(pd.DataFrame(X), y, groups=np.arange(160) // 2, learning_curve=True, **options)


def test_table_ends_at_summary_and_extrapolates_to_twice_the_size(result):
    table = result.table("learning_curve")
    measured = table[~table["extrapolated"]]
    assert measured["training_samples"].iloc[-1] == 128
    assert table["training_samples"].iloc[-1] == 256
    assert measured["value"].iloc[-1] == result.summary["balanced_error"][0]
    assert measured["value"].iloc[0] > measured["value"].iloc[-1]
    assert table["fitted"].is_monotonic_decreasing


def test_subsample_alone_trains_and_tunes(result, monkeypatch):
    state, calls, cross_validate = result.state, [], learning_curve.cross_validate

    def record_splits(*arguments):
        calls.append(arguments[-1])
        return cross_validate(*arguments)

    monkeypatch.setattr(learning_curve, "cross_validate", record_splits)
    options = replace(state.options, seed=1)
    learning_curve.compute_learning_curve(state.cohort, state.plan, state.pipelines, options)
    assert len(calls) == len(learning_curve.TRAINING_FRACTIONS)
    for splits in calls:
        for outer in (split for split in splits if split.inner_of[0] < 0):
            assert len(outer.test) == 32
            assert set(np.bincount(state.plan.units[outer.train])) == {0, 2}
            for inner in splits:
                if (rows := inner.inner_of == outer.fold[0]).any():
                    assert {*inner.train, *inner.test[rows]} == set(outer.train)


@pytest.mark.parametrize(("floor", "midpoint"), [(0.0, 30), (0.2, 10), (0.5, 10)])
def test_extrapolation_recovers_known_curve(floor, midpoint):
    sizes = np.array([25, 40, 65, 100, 200])
    true = floor + (0.5 - floor) / (1 + sizes / midpoint)
    losses = np.array([compute_proportion_interval(loss, 2000) for loss in true[:-1]])
    median, low, high = learning_curve.extrapolate_losses(list(sizes), losses, np.eye(4), 0.5)[-1]
    assert low < true[-1] < high < low + 0.15
    assert median == pytest.approx(true[-1], abs=0.025)
