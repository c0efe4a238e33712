"""Models must not learn a detection limit that differs with the target."""

import numpy as np
import pytest

from hdlss import analyze
from hdlss.steps.contract import Samples
from hdlss.validation.detection_bias import find_biased_genes

Y = np.arange(50) % 2
MEANS = np.random.default_rng(0).lognormal(3, 2, 1000)


def simulate_counts(rng, y, depths):
    """Simulate counts in which 30 abundant genes are 1.3 times as high in the second class."""
    rates = MEANS * rng.gamma(10, 0.1, (len(y), len(MEANS)))
    rates[np.ix_(y == 1, np.argsort(-MEANS)[50:80])] *= 1.3
    return rng.poisson(rates * (depths * rng.lognormal(0, 0.15, len(y)))[:, None]).astype(float)


def find_biased(values, scale):
    return find_biased_genes(Samples(values, np.arange(len(MEANS)), scale=scale), np.eye(2)[Y])


@pytest.mark.parametrize("scale", ["counts", "intensities", "log"])
def test_low_genes_are_biased_only_if_depth_differs(scale):
    def simulate(depths):
        counts = simulate_counts(np.random.default_rng(1), Y, depths)
        per_million = counts / counts.sum(axis=1, keepdims=True) * 1e6
        return {"counts": counts, "intensities": per_million, "log": np.log2(1 + per_million)}[
            scale
        ]

    biased = find_biased(simulate(np.where(Y, 0.25, 1)), scale)
    assert biased[MEANS < 4].all()
    assert not biased[MEANS > 40].any()
    assert not find_biased(simulate(np.ones(len(Y))), scale).any()


def test_markers_below_a_common_limit_are_not_biased():
    logs = np.random.default_rng(1).normal(np.log2(MEANS), 0.7, (len(Y), len(MEANS)))
    logs[Y == 0, :100] -= 20
    assert not find_biased(np.where(logs < 0, np.nan, logs), "log").any()


def test_reported_error_holds_at_equal_depth():
    reported, actual, y_new = [], [], np.arange(300) % 2
    for rng in map(np.random.default_rng, range(3)):
        X = simulate_counts(rng, Y, np.where(Y, 0.25, 1))
        result = analyze(X, Y, methods=["weighted_dwd"], repeats=1, cores=1, permutations=19)
        prediction = result.model.classify(simulate_counts(rng, y_new, np.ones(len(y_new))))
        reported.append(result.verdict.figures["balanced_error"])
        actual.append(np.mean((prediction.predicted != y_new)[prediction.called]))
        assert result.genes["q_value"].isna().sum() >= result.state.genes.biased.sum() > 200
    assert np.mean(actual) < np.mean(reported) + 0.08  # 2.5 standard errors of the difference


@pytest.mark.parametrize("marker_count", [20, 60])
def test_hypermethylated_sites_are_not_confounded(marker_count):
    for rng in map(np.random.default_rng, range(3)):
        logits = np.where(rng.random(700) < 0.5, -1.5, 1.5) + rng.normal(0, 0.6, (len(Y), 700))
        logits[Y == 1, :marker_count] += 1.2
        result = analyze(1 / (1 + np.exp(-logits)), Y, methods=["dwd"], repeats=1, cores=1)
        assert result.verdict.usable
