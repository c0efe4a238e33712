from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import trim_mean

from hdlss.steps import normalize
from hdlss.steps.contract import Samples
from hdlss.steps.normalize import fit_normalization
from hdlss.storage.archive import decode_object, encode_object


def simulate_abundances(seed=0, samples=30, genes=600):
    rng = np.random.default_rng(seed)
    return np.exp2(rng.normal(8, 2, genes) + rng.normal(0, 0.3, (samples, genes)))


def test_size_factors_agree_with_the_median_of_ratios():
    rng = np.random.default_rng(1)
    depths = rng.uniform(0.3, 3, (30, 1))
    counts = rng.poisson(simulate_abundances() * depths).astype(float)
    step = fit_normalization(counts, "counts")
    logs = np.log2(counts[:, step.reference])
    expected = trim_mean(logs - logs.mean(axis=0), 0.4, axis=1)
    np.testing.assert_allclose(step.compute_log_size_factors(counts), expected)
    assert np.std(expected - np.log2(depths[:, 0])) < 0.05


@pytest.mark.parametrize(
    ("scale", "measure"),
    [("counts", np.positive), ("log", np.log2), ("ct", lambda x: 35 - np.log2(x))],
)
def test_normalize_is_invariant_to_sample_scaling(scale, measure):
    step, new = fit_normalization(measure(simulate_abundances()), scale), simulate_abundances()[:3]
    dim = new * np.array([[0.25], [1], [7]])
    np.testing.assert_allclose(step.transform(measure(dim)), step.transform(measure(new)))
    assert np.corrcoef(step.transform(measure(new))[0], np.log2(new[0]))[0, 1] > 0.95


def test_normalize_is_invariant_to_linear_scale_and_unit():
    values = simulate_abundances().round()
    values[0, 0] = -1
    expected = fit_normalization(values, "counts").transform(values)
    np.testing.assert_array_equal(
        fit_normalization(values, "intensities").transform(values), expected
    )
    np.testing.assert_allclose(
        fit_normalization(values / 1e6, "counts").transform(values / 1e6), expected
    )


def test_size_factors_are_robust_to_dominant_gene_and_nan():
    values = simulate_abundances()
    step = fit_normalization(values, "counts")
    changed = np.where(np.random.default_rng(1).random(values.shape) < 0.3, np.nan, values)
    changed[:, step.reference[0]] = 10 * values.sum(axis=1)
    assert (
        np.abs(step.compute_log_size_factors(changed) - step.compute_log_size_factors(values)).max()
        < 0.06
    )
    np.testing.assert_array_equal(np.isnan(step.transform(changed)), np.isnan(changed))


def test_normalize_transforms_samples_independently():
    values = simulate_abundances().astype(np.float32)
    step = fit_normalization(values, "counts")
    values[0], values[1] = 0, np.nan
    together = step.transform(values)
    assert together.dtype == np.float32
    assert not together[0].any()
    np.testing.assert_array_equal(together[5:6], step.transform(values[5:6]))


def test_normalize_preserves_zero_floor():
    counts = np.random.default_rng(1).poisson(simulate_abundances() / 100).astype(float)
    step = fit_normalization(np.log2(1 + counts), "log")
    usual, deep = (step.transform(np.log2(1 + counts * depth)) for depth in (1, 4))
    assert not deep[counts == 0].any()
    assert np.abs(deep - usual).max() < 0.25  # against 2 without it


def test_sparse_counts_are_scaled_by_their_total():
    rng = np.random.default_rng(0)
    counts = rng.poisson(50, (40, 300)) * (rng.random((40, 300)) < 0.3) * 1.0
    factors = np.exp2(fit_normalization(counts, "counts").compute_log_size_factors(counts))
    np.testing.assert_allclose(factors, counts.sum(axis=1) / counts.sum(axis=1).mean())


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.normal(size=(30, 500)) + rng.normal(size=(30, 1)),
        lambda rng: rng.random(500) * 0.8 + rng.random((30, 500)) * 0.1,
        lambda rng: rng.binomial(2, rng.random(500), (30, 500)) * 1.0,
        lambda rng: rng.normal(8, 2, 20) + rng.normal(size=(30, 1)),
        lambda rng: rng.normal(5, 1, (30, 80)) * np.geomspace(1e-4, 10, 80),
        lambda rng: rng.poisson(simulate_abundances() / 100) * 1.0,
    ],
    ids=["z-scores", "proportions", "genotypes", "few genes", "units of their own", "no logs"],
)
def test_normalize_skips_values_that_are_not_abundances(make):
    values = make(np.random.default_rng(0))
    np.testing.assert_array_equal(fit_normalization(values, "log").transform(values), values)


def test_normalize_skips_size_factors_for_few_genes():
    counts = np.outer([1, 1, 4, 4], [100.0, 200, 300, 400, 500])
    logs = fit_normalization(counts, "counts").transform(counts)
    assert (logs[2] - logs[0]).min() > 1


def test_reference_genes_give_delta_ct_in_any_column_order():
    cycles = np.random.default_rng(0).normal(25, 2, (10, 6))
    training = Samples(cycles, np.array([3, 5, 8, 13, 21, 34]), scale="ct")
    step = normalize.fit(replace(training, reference=np.array([5, 21])))
    delta = cycles[:, [1, 4]].mean(axis=1, keepdims=True) - cycles
    actual = step.apply(training).values
    np.testing.assert_allclose(actual - actual.mean(axis=0), delta - delta.mean(axis=0))
    fewer = replace(training, values=cycles[:, [4, 0, 1]], genes=np.array([21, 3, 5]))
    np.testing.assert_allclose(
        decode_object(*encode_object(step)).apply(fewer).values, actual[:, [4, 0, 1]]
    )


def test_decode_rejects_invalid_normalization():
    step = fit_normalization(simulate_abundances(), "counts")
    for damaged in replace(step, pseudocount=0.0), replace(step, levels=step.levels * np.nan):
        with pytest.raises(ValueError, match="is not"):
            decode_object(*encode_object(damaged))


@pytest.mark.parametrize(("scale", "measure"), [("intensities", np.positive), ("log", np.log2)])
def test_floor_values_do_not_depend_on_size_factor(scale, measure):
    values = np.maximum(simulate_abundances() * np.repeat([[1], [2]], 15, axis=0), 20)
    logs = fit_normalization(measure(values), scale).transform(measure(values))
    assert np.ptp(logs[values == 20]) == 0
