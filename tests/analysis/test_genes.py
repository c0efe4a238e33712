"""The gene table: directions, weights, q-values, stability and effect sizes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from hdlss import analyze
from hdlss.analysis.gene_statistics import compute_gene_statistics
from hdlss.errors import InputError

FAST_SETTINGS = {"methods": ["dwd"], "repeats": 1, "cores": 1, "permutations": 19}
Y = np.arange(40) % 2
ROWS, ONE_STRATUM = np.arange(40), np.zeros(40, int)


def simulate_values(y=Y, gene_count=200, shift=1.5, seed=0):
    """Simulate log values in which class k is `shift` higher in the genes 5 k to 5 k + 4."""
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(8, 2, gene_count), size=(len(y), gene_count))
    values += shift * (np.arange(gene_count) // 5 == y[:, None])
    return pd.DataFrame(values).rename(columns="g{:03}".format)


def compute_statistics(values, y=Y, units=ROWS, strata=ONE_STRATUM):
    excluded = np.zeros(values.shape[1], bool)
    return compute_gene_statistics(values, np.eye(y.max() + 1)[y], units, strata, excluded)


def test_statistics_match_t_test_with_missing_values():
    values = simulate_values().to_numpy(copy=True)
    values[np.random.default_rng(1).random(values.shape) < 0.1] = np.nan
    expected = stats.ttest_ind(values[Y == 1], values[Y == 0], nan_policy="omit")
    actual = compute_statistics(values)
    assert_allclose(actual.p_values, expected.pvalue, rtol=1e-6)
    assert_allclose(actual.q_values, stats.false_discovery_control(expected.pvalue), rtol=1e-6)
    sizes = [(~np.isnan(values[k == Y])).sum(axis=0) for k in (0, 1)]
    cohens_d = expected.statistic * np.sqrt(1 / sizes[0] + 1 / sizes[1])
    assert_allclose(actual.effect_sizes[1], cohens_d)


def test_statistics_of_pairs_match_paired_t_test():
    values = simulate_values().to_numpy() + 3 * simulate_values(seed=1).to_numpy()[ROWS // 2]
    actual, differences = compute_statistics(values, units=ROWS // 2), values[1::2] - values[::2]
    assert actual.is_paired
    assert_allclose(actual.p_values, stats.ttest_rel(values[1::2], values[::2]).pvalue, rtol=1e-6)
    assert_allclose(actual.effect_sizes[1], differences.mean(0) / differences.std(0, ddof=1))


def test_statistics_count_replicates_once():
    values = simulate_values().to_numpy()
    rows = np.r_[ROWS, ROWS[:7], ROWS[:3]]
    repeated = compute_statistics(values[rows], Y[rows], rows, ONE_STRATUM[rows])
    assert_allclose(repeated.p_values, compute_statistics(values).p_values, rtol=1e-6)


def test_statistics_with_batches_match_least_squares():
    batches = (Y ^ (ROWS % 5 == 0)) + 2 * (ROWS >= 30)
    values = simulate_values().to_numpy() + 2 * simulate_values(seed=1).to_numpy()[batches]
    design = np.column_stack([Y, np.eye(4)[batches]])
    coef, squares, *_ = np.linalg.lstsq(design, values)
    t = coef[0] / np.sqrt(squares / 35 * np.linalg.inv(design.T @ design)[0, 0])
    actual = compute_statistics(values, strata=batches)
    assert_allclose(actual.differences[1], coef[0])
    assert_allclose(actual.p_values, 2 * stats.t.sf(np.abs(t), 35), rtol=1e-6)


def test_p_values_are_uniform_for_partly_paired_noise():
    units = np.r_[ROWS[:20] // 2, 10 + ROWS[:20]]
    rng = np.random.default_rng(0)
    values = rng.normal(2 * rng.normal(size=(30, 5000))[units])
    assert stats.kstest(compute_statistics(values, units=units).p_values, "uniform").pvalue > 0.01


@pytest.mark.parametrize("class_count", [2, 3])
def test_direction_and_weight_refer_to_row_class(class_count):
    y = np.arange(45) % class_count
    X = simulate_values(y, gene_count=40, shift=2)
    genes = analyze(X, np.array(list("abc"))[y], **FAST_SETTINGS).genes.set_index("gene")
    for gene, row in genes.iterrows():
        is_member = y == "abc".index(row["class"])
        assert row["difference"] == pytest.approx(
            X[gene][is_member].mean() - X[gene][~is_member].mean()
        )
        assert (row["direction"] == "up") == (row["difference"] > 0)
    markers = genes.loc[X.columns[: 5 * class_count]]
    assert markers["class"].tolist() == np.repeat(list("abc")[:class_count], 5).tolist()
    assert (markers["weight"] > 0).all()
    assert (markers["q_value"] < 0.01).all()


def test_panel_table_agrees_with_gene_table():
    result = analyze(simulate_values(), Y, panel=4, **FAST_SETTINGS)
    columns = ["class", "direction", "weight", "effect_size", "q_value", "chosen"]
    panel = result.table("panel").query("role != 'reference'").set_index("gene")[columns]
    genes = result.genes.set_index("gene")
    pd.testing.assert_frame_equal(panel, genes.loc[panel.index, columns])
    assert genes[["effect_size", "q_value"]].notna().all(axis=None)


def test_differences_of_several_cohorts_are_log_fold_changes():
    y, cohorts = np.arange(120) % 2, np.arange(120) // 40
    X = simulate_values(y, gene_count=600) + 3 * cohorts[:, None]
    genes = analyze(X, y, cohorts=cohorts, **FAST_SETTINGS).genes.set_index("gene")
    assert genes["difference"][X.columns[:10]].mean() == pytest.approx(1.5, abs=0.2)


def test_q_values_respect_recognized_batches():
    batches = Y ^ (ROWS % 5 == 0)
    X = simulate_values(shift=0) + simulate_values(seed=1).to_numpy()[batches]
    sheet = pd.DataFrame({"y": Y, "batch": batches})
    assert (analyze(X, Y, **FAST_SETTINGS).genes["q_value"] < 0.05).sum() > 20
    assert not (analyze(X, "y", samples=sheet, **FAST_SETTINGS).genes["q_value"] < 0.05).any()


def test_noise_genes_are_not_stable():
    results = [
        analyze(simulate_values(gene_count=1000, seed=s), Y, **FAST_SETTINGS) for s in range(4)
    ]
    stable = pd.concat(result.genes.query("chosen >= 0.8")["gene"] for result in results)
    assert len(stable) >= 20
    assert (stable > "g009").mean() <= 0.1


def test_values_like_ct_need_a_scale():
    X = simulate_values(gene_count=30, shift=0) + 19
    X.loc[Y == 1, "g000"] -= 3
    with pytest.raises(InputError, match="--scale ct"):
        analyze(X, Y, **FAST_SETTINGS)
    gene = analyze(X, Y, scale="ct", **FAST_SETTINGS).genes.iloc[0]
    assert (gene["gene"], gene["class"], gene["direction"]) == ("g000", "1", "up")


def test_censored_logarithms_need_no_scale():
    X = simulate_values() + 17
    assert analyze(X.where(X > 22), Y, **FAST_SETTINGS).model.scale == "log"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sets.gmt", "first\tna\tg001\tg002\tg003\nsecond\ta description\tg003\tg004\n"),
        ("results.csv", "gene,logFC,p\ng001,1.5,0.1\ng002,-1,0.2\ng003,2,0.3\ng004,1,0.4\n"),
        ("ranks.txt", "g001\t1\ng002\t2\ng003\t3\ng004\t4\n"),
    ],
)
def test_gene_file_restricts_model(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    genes = analyze(simulate_values(), Y, genes=str(path), **FAST_SETTINGS).genes
    assert sorted(genes.query("weight != 0")["gene"]) == ["g001", "g002", "g003", "g004"]


@pytest.mark.parametrize("header", ["", "gene,Coefficient\n", "Details,Values\ngene,weight\n"])
def test_gene_file_with_weights_is_refused(tmp_path, header):
    (path := tmp_path / "signature.csv").write_text(f"{header}g001,0.5\ng002,-1\n")
    with pytest.raises(InputError, match="--signature"):
        analyze(simulate_values(), Y, genes=str(path), **FAST_SETTINGS)
