"""The gene set test: limma's values, its level, its power, and its designs."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import public_data

from hdlss import analyze
from hdlss.analysis.supplements.gene_sets import adjust_for_design, run_camera
from hdlss.errors import InputError


def compute_p_values(X, y, gene_sets, units=None, strata=None):
    units = np.arange(len(y)) if units is None else units
    strata = np.zeros(len(y), int) if strata is None else strata
    values, outcomes, df = adjust_for_design(X, (y - y.mean())[:, None], units, strata)
    return 2 * special.stdtr(df, -np.abs(run_camera(values, outcomes[:, 0], gene_sets, df)[1]))


def make_data():
    rng = np.random.default_rng(0)
    X, y, batch = rng.normal(size=(24, 200)), np.arange(24) % 2, np.arange(24) // 8
    X[:, :10] += y[:, None]
    X[:, 10:30] += rng.normal(size=(24, 1))
    X += batch[:, None] * rng.normal(size=200)
    return X, y, batch, [np.arange(10), np.arange(10, 30), np.arange(24, 60)]


def test_p_values_match_limma():
    """The values are those of camera(inter.gene.cor=NA) in limma 3.54, with unmoderated t."""
    X, y, batch, gene_sets = make_data()
    expected = [2.770839291e-07, 7.663796416e-02, 2.569789983e-01]
    assert compute_p_values(X, y, gene_sets, strata=batch) == pytest.approx(expected, rel=1e-7)


def test_replicates_add_no_evidence():
    X, y, _, gene_sets = make_data()
    rows = np.repeat(np.arange(24), 3)
    expected = compute_p_values(X, y, gene_sets)
    assert compute_p_values(X[rows], y[rows], gene_sets, rows) == pytest.approx(expected)


def test_pairs_are_compared_within_subjects():
    X, y, _, gene_sets = make_data()
    subjects = np.arange(24) // 2
    shifted = X + 10 * np.random.default_rng(1).normal(size=(12, 200))[subjects]
    values, outcomes, df = adjust_for_design(shifted, y[:, None] - 0.5, subjects, 0 * y)
    z = run_camera(values, outcomes[:, 0], gene_sets, df)[0]
    assert 2 * stats.norm.sf(np.abs(z)) == pytest.approx(stats.ttest_rel(X[1::2], X[::2]).pvalue)


def test_permuted_labels_on_real_genes_keep_level():
    matrix = public_data("cohorts", "single", "asthma_rnaseq") / "matrix.tsv.xz"
    X = stats.zscore(pd.read_csv(matrix, sep="\t", index_col=0).to_numpy().T[:80])
    X, rng = X[:, np.isfinite(X).all(axis=0)], np.random.default_rng(0)
    modules = [np.argsort(-X[:, j] @ X)[:30] for j in rng.choice(X.shape[1], 40)]
    p_values = (compute_p_values(X, rng.permutation(80) % 2, modules) for _ in range(200))
    assert np.mean([stats.false_discovery_control(p).min() < 0.05 for p in p_values]) <= 0.05


def test_analyze_ranks_planted_set_first(tmp_path):
    X, y, _, _ = make_data()
    X, path = pd.DataFrame(X).add_prefix("g"), tmp_path / "sets.gmt"
    genes = ["\t".join(X.columns[start : start + 10]) for start in (10, 0, 50)]
    path.write_text(
        "correlated\t\t{}\nplanted\tna\t{}\tabsent\nnull\t\t{}\nsmall\t\tg1\n".format(*genes)
    )
    options = {"methods": ["dwd"], "repeats": 1, "cores": 1, "gene_sets": path}
    table = analyze(X, np.where(y, "case", "normal"), **options).table("gene_sets")
    assert table.iloc[0, :4].tolist() == ["planted", "case", 10, "up"]
    assert (table["q_value"] < 0.05).tolist() == [True, False, False]
    assert set(table["top_genes"][0].split(", ")) <= set(X.columns[:10])
    with pytest.raises(InputError, match=r"no set of sets\.gmt"):
        analyze(X.add_prefix("other_"), y, **options)
