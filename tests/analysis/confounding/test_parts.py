import numpy as np
import pytest
from scipy.stats import kruskal, pearsonr

from hdlss.analysis.confounding.association import PermutationScheme
from hdlss.analysis.confounding.columns import Column, is_technical
from hdlss.analysis.confounding.equalization import downsample_counts
from hdlss.analysis.linear_models import compute_fractional_ranks
from hdlss.analysis.targets.classification import ClassTarget
from hdlss.tasks.classification import Classification


def build_scheme(y, units=None):
    units = np.arange(len(y)) if units is None else units
    target = ClassTarget(Classification(list("ABC")[: y.max() + 1]), y)
    return PermutationScheme(target, units, np.zeros_like(y), np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(4))
def test_association_p_matches_kruskal_wallis(seed):
    y = np.arange(90) % 3
    values = np.random.default_rng(seed).normal(0.15 * y).round(1)
    expected = kruskal(*(values[y == k] for k in range(3))).pvalue
    actual = build_scheme(y).compute_association_p(compute_fractional_ranks(values)[:, None])
    assert actual == pytest.approx(expected, abs=0.05)  # three standard errors of 999 permutations


@pytest.mark.parametrize("seed", range(4))
def test_conditional_p_matches_partial_correlation(seed):
    y = np.arange(90) % 2
    a, b = np.random.default_rng(seed).normal(3 * y, size=(2, 90))
    expected = pearsonr(*(v - np.array([v[::2].mean(), v[1::2].mean()])[y] for v in (a, b))).pvalue
    actual = build_scheme(y).compute_conditional_p(a[:, None], b[:, None])
    assert actual == pytest.approx(expected, abs=0.05)


def test_units_are_not_associated_with_class():
    units = np.arange(40) // 4
    assert build_scheme(units % 2, units).compute_association_p(np.eye(10)[units]) == 1


def test_downsample_counts_matches_depths_despite_failed_library():
    rng, y = np.random.default_rng(0), np.arange(20) % 2
    depths = np.r_[0.1, np.where(y[1:], 3, 1)]
    totals = downsample_counts(
        rng.poisson(np.outer(depths, [50] * 400)) * 1.0, depths + y / 99, y, rng
    ).sum(1)
    np.testing.assert_allclose(np.median(totals[y == 1]), np.median(totals[y == 0]), rtol=0.02)
    assert (totals < 10_000).sum() <= 2


@pytest.mark.parametrize(
    "name",
    [
        "study",
        "Cohort",
        "data_set",
        "Platform",
        "lab",
        "lab_id",
        "Sequencing center",
        "StudyID",
        "batch2",
        "scan_date",
        "site\n    ",
        "collection.site",
        "RIN",
        "run",
        "platform_id",
        "characteristics_ch1: hospital",
    ],
)
def test_is_technical_accepts_name(name):
    assert is_technical(name, set())


@pytest.mark.parametrize(
    "name",
    [
        "label",
        "diagnosis",
        "study_group",
        "primary site",
        "platelets",
        "urine",
        "source_name_ch1",
        "sample_type",
        "day\n    ",
        "date_of_diagnosis",
        "library_size",
        "tissue of origin",
        "icd10",
    ],
)
def test_is_technical_rejects_name(name):
    assert not is_technical(name, set())


def test_from_cells_classifies_column_by_values():
    labels = ["case", "control"] * 5, np.arange(10) % 2
    assert Column.from_cells("x", ["GSE1", "GSE22"] * 5, *labels).technical
    assert not Column.from_cells("cohort", ["Case", "Control"] * 5, *labels).technical
    assert Column.from_cells("run", [f"SRR{i}" for i in range(10)], *labels) is None
    dates = Column.from_cells("scan_date", [f"2020-0{9 - i}-15" for i in range(9)] + [""], *labels)
    assert dates.numbers[0] > dates.numbers[8]
