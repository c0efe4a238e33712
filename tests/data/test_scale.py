"""The scale of values, and identical samples."""

import numpy as np
import pytest
from support import SRBCT, public_data

from hdlss.data.duplicates import label_duplicate_rows
from hdlss.data.readers import read_dataset
from hdlss.data.scale import detect_scale, is_direction_ambiguous


def make_scale_examples():
    rng = np.random.default_rng(0)
    shape = (12, 2_000)
    level = rng.lognormal(3, 2.5, shape[1])
    counts = rng.poisson(level * rng.gamma(5, 0.2, shape)).astype(float)
    tpm = counts / counts.sum(axis=1, keepdims=True) * 1e6
    shares = counts**0.7 * (np.arange(shape[1]) % 9 == 0)
    z_scores = rng.normal(size=shape)
    z_scores[:, 0] = 300
    return {
        "read counts": (counts, "counts"),
        "shallow counts": (rng.poisson(1, shape), "counts"),
        "deep counts": (rng.poisson(500, shape), "counts"),
        "estimated counts": (counts * rng.uniform(0.9, 1, shape), "counts"),
        "TPM": (tpm, "counts"),
        "relative abundances": (100 * shares / shares.sum(axis=1, keepdims=True), "counts"),
        "peak heights": (np.rint(rng.lognormal(13, 2, shape)) * (counts > 0), "intensities"),
        "cycles": (rng.normal(27, 4, shape), "log"),
        "array": (rng.lognormal(6, 1.5, shape), "intensities"),
        "less background": (
            np.rint(rng.lognormal(5, 1.5, shape) - rng.gamma(2, 80, shape)),
            "intensities",
        ),
        "log counts": (np.log2(counts + 1), "log"),
        "log of sparse counts": (np.log1p(rng.poisson(0.05, shape)), "log"),
        "log intensities": (rng.normal(25, 2, shape), "log"),
        "z-scores with outliers": (z_scores, "log"),
        "wide and centred": (rng.normal(0, 50, shape), "log"),
        "betas": (rng.beta(0.3, 0.3, shape), "log"),
        "per cent methylated": (100 * rng.beta(2, 2, shape), "log"),
        "genotypes": (rng.integers(0, 3, shape), "log"),
        "zeros": (np.zeros(shape), "log"),
    }


@pytest.mark.parametrize(
    ("values", "scale"), make_scale_examples().values(), ids=make_scale_examples()
)
def test_detect_scale_on_cohort_and_single_samples(values, scale):
    values = values.astype(float)
    values[::2, 5] = np.nan
    assert detect_scale(values) == scale
    assert {detect_scale(row[None]) for row in values} == {scale}
    values[0] *= 1_000
    assert detect_scale(values) == scale


def test_detect_scale_tolerates_rare_negative_counts():
    counts = np.tile([0.0, 5, 900], (200, 1))
    counts[77, 0] = -1
    assert detect_scale(counts) == detect_scale(counts[77]) == "counts"
    counts[::2, 0] = -1
    assert detect_scale(counts) == "intensities"


@pytest.mark.parametrize(
    ("directory", "scale"), [(None, "log"), ("golub", "intensities"), ("tcga_five_tumours", "log")]
)
def test_public_data(directory, scale):
    path = public_data(directory) if directory else SRBCT
    values = read_dataset(path / "data.csv.gz", path / "labels.csv").values
    assert {detect_scale(values), *(detect_scale(row[None]) for row in values)} == {scale}


def test_duplicate_sets_agree_with_comparing_all_pairs():
    rng = np.random.default_rng(0)
    values = np.zeros((40, 1_000))  # the rows differ only in columns that the first pass skips
    values[:, [1, 998]] = rng.choice([0.0, -0.0, 1.0, np.nan, -np.nan], (40, 2))
    sets = label_duplicate_rows(values)
    equal = [[np.array_equal(a, b, equal_nan=True) for b in values] for a in values]
    assert (sets[:, None] == sets).tolist() == equal
    assert list(dict.fromkeys(sets)) == list(range(sets.max() + 1))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("level_sd", "zero_fraction"), [(2, 0), (2, 0.1), (0, 0)])
def test_detect_scale_is_invariant_to_the_unit(seed, level_sd, zero_fraction):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(rng.normal(0, level_sd, 60), 0.5, (24, 60))
    logs = np.log2(values / values.min())
    values[rng.random(values.shape) < zero_fraction] = 0
    assert {detect_scale(values * 10.0**k) for k in range(-6, 7)} == {"intensities"}
    assert detect_scale(logs) == "log"


@pytest.mark.parametrize(
    ("gene_count", "missing_side", "expected"),
    [(30, None, True), (30, "low", False), (600, None, False), (600, "high", True)],
)
def test_is_direction_ambiguous_uses_size_and_missing_values(gene_count, missing_side, expected):
    rng = np.random.default_rng(0)
    values = rng.normal(27, 2.5, gene_count) + rng.normal(0, 0.5, (40, gene_count))
    if missing_side:
        values[values < 25.5 if missing_side == "low" else values > 30] = np.nan
    assert is_direction_ambiguous(values) == expected
    assert not is_direction_ambiguous(values - 15)
