"""Panels, lists of genes and reference genes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from analysis_support import (
    build_raw_dataset,
    build_test_dataset,
    build_test_plan,
    run_analysis,
    simulate_counts,
    simulate_log_values,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from hdlss import analyze, load_model
from hdlss.analysis.checks import gene_selection
from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import compute_nested_predictions
from hdlss.analysis.setup import build_dataset
from hdlss.config.keywords import parse_analysis_settings
from hdlss.errors import InputError
from hdlss.steps import reference_genes
from hdlss.validation.scores import cross_validate

Y = np.arange(40) % 2
RDA = {"rda": {"grid": [0.5]}}
MARKERS = [f"g{j:05}" for j in range(8)]


def run_rda_analysis(values, y=Y, columns=None, **options):
    return run_analysis(
        build_raw_dataset(values, y, **columns or {}), RDA, permutations=19, **options
    )


def build_frame(values):
    return pd.DataFrame(values, columns=[f"g{j:05}" for j in range(values.shape[1])])


@pytest.fixture(scope="module")
def result():
    return run_rda_analysis(simulate_counts(Y, genes=300), panel=4)


def test_panel_table_lists_markers_then_reference_genes(result):
    panel, reference = result.panel.iloc[:4], result.panel.iloc[4:]
    assert set(panel.role) == {"panel"} and reference.role.tolist() == ["reference"] * 5
    assert set(panel.gene) <= set(MARKERS) and not set(reference.gene) & set(MARKERS)
    assert panel["class"].tolist() == ["A" if gene < "g00004" else "B" for gene in panel.gene]
    assert sorted(result.panel.gene) == result.model.genes
    assert set(result.genes.gene[result.genes.weight != 0]) == set(panel.gene)
    assert result.genes.chosen.sum() == pytest.approx(4)
    [remark] = gene_selection.check(result.state)
    assert remark.values == {"genes": 4, "reference_genes": 5}


def test_best_matches_curve_at_requested_size(result):
    curve = result.panel_curve.set_index("genes").balanced_error
    assert curve.index.tolist() == [1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, "all"]
    assert curve[4] == result.summary.balanced_error[0] < curve[1]
    assert curve["all"] == run_rda_analysis(simulate_counts(Y, genes=300)).summary.balanced_error[0]
    assert result.summary.method.tolist() == ["best", "rda"]


def test_panel_genes_suffice_for_prediction(result, tmp_path):
    result.save(tmp_path)
    model, new = (
        load_model(tmp_path / "model.npz"),
        build_frame(simulate_counts(Y, genes=300, seed=1)),
    )
    panel_table = pd.read_csv(tmp_path / "panel.tsv", sep="\t")
    whole = model.classify(new)
    assert_array_equal(model.classify(new[panel_table.gene]).scores, whole.scores)
    assert_allclose(model.classify(7 * new[panel_table.gene]).scores, whole.scores, atol=1e-4)
    called = np.isfinite(whole.scores[:, 0])
    assert (whole.scores.argmax(axis=1) == Y)[called].mean() > 0.8
    with pytest.raises(InputError, match="none of the reference genes"):
        model.classify(new[panel_table.gene[panel_table.role == "panel"]])


@pytest.mark.parametrize("options", [{"panel": 3}, {"panel": "auto"}, {"genes": MARKERS}])
def test_saved_model_matches_tested_model(options):
    values, split = (
        simulate_counts(Y, genes=300, shift=1.5),
        {"split": ["test"] * 10 + ["train"] * 30},
    )
    result = run_rda_analysis(values, columns=split, **options)
    saved = (
        replace(result.model, gate=replace(result.model.gate, detector=None))
        .classify(build_frame(values[:10]))
        .probabilities
    )
    assert len(result.model.genes) < 110
    assert_allclose(saved, softmax(result.state.out_of_fold.get_scores("best"), axis=1), atol=1e-4)


def test_held_out_sample_does_not_leak_into_panel():
    values, pipelines = (
        simulate_counts(Y, shift=1),
        parse_analysis_settings({"methods": RDA, "panel": "auto"})[1],
    )
    plan, perturbed, relabelled = (
        build_test_plan(build_test_dataset(values, Y)),
        values.copy(),
        np.r_[1, Y[1:]],
    )
    perturbed[0, ::2] *= 1000
    cohorts = build_test_dataset(values, Y), build_test_dataset(perturbed, relabelled)
    before, after = (
        compute_nested_predictions(cross_validate(c, plan, pipelines), pipelines) for c in cohorts
    )
    same_fold = before.split == before.split[before.sample == 0]
    fold_peers = same_fold & (before.sample != 0)
    assert_allclose(
        after.get_scores("best")[fold_peers], before.get_scores("best")[fold_peers], atol=1e-6
    )
    assert_allclose(
        after.panels.scores[:, fold_peers], before.panels.scores[:, fold_peers], atol=1e-6
    )
    assert np.abs(after.get_scores("best") - before.get_scores("best"))[~same_fold].max() > 1e-3


@pytest.mark.slow
def test_panel_error_is_chance_without_signal():
    errors = []
    for seed in range(25):
        data = build_raw_dataset(simulate_log_values(Y, 500, 0, seed), Y)
        state = run_analysis(data, None, permutations=19, panel="auto").state
        found = state.best, state.panel_curve[10], state.panel_curve["all"]
        errors.append([each.balanced_error.value for each in found])
    assert_allclose(np.mean(errors, axis=0), 0.5, atol=0.06)  # three standard errors


def test_auto_panel_size_follows_sparsity():
    y = np.arange(100) % 2
    few, many = (
        simulate_log_values(y, genes=300, shift=0),
        simulate_log_values(y, genes=300, shift=0),
    )
    few[:, :2] += 5 * y[:, None]
    many[:, :60] += np.resize([0.7, -0.7], 60) * y[:, None]
    sizes = [
        (run_rda_analysis(values, y, panel="auto").panel.role != "reference").sum()
        for values in (few, many)
    ]
    assert sizes[0] <= 2 and sizes[1] >= 15


def test_correlated_gene_is_listed_as_substitute():
    values = simulate_log_values(Y, shift=0)
    values[:, 5] += 5 * Y
    values[:, 90] = values[:, 5] + np.random.default_rng(1).normal(0, 0.2, 40)
    first = run_rda_analysis(values, panel=1).panel.iloc[0]
    assert {first.gene, first.stand_ins} == {"g00005", "g00090"}
    assert float(first.stand_in_correlations) > 0.95


def test_reference_genes_track_depth():
    rng = np.random.default_rng(0)
    spread = np.where(np.isin(np.arange(200), [3, 10, 20, 30, 40]), 0.02, 0.7)
    depth = rng.uniform(1, 8, (40, 1))
    values = depth * 2 ** rng.normal(np.linspace(14, 6, 200), spread, (40, 200))
    step = reference_genes.fit(build_test_dataset(values, Y).select_training(np.arange(40)))
    assert sorted(step.reference) == [3, 10, 20, 30, 40]
    assert (step.compute_log_size_factors(values) - np.log2(depth[:, 0])).std() < 0.03


def test_ct_values_are_normalized_by_named_references():
    rng = np.random.default_rng(0)
    ct = 25 + rng.normal(0, 0.3, (40, 12)) + rng.normal(0, 3, (40, 1))
    ct[:, 0] -= 2 * Y
    result = run_rda_analysis(ct, scale="ct", reference_genes="g00010, g00011", panel=1)
    assert result.panel.gene.tolist() == ["g00000", "g00010", "g00011"]
    assert result.panel.loc[0, ["class", "direction"]].tolist() == ["B", "up"]
    delta = ct[:, 10:].mean(axis=1) - ct[:, 0]
    assert result.panel.difference[0] == pytest.approx(delta[1::2].mean() - delta[::2].mean(), 1e-4)
    assert result.summary.balanced_error[0] < 0.05


def test_coregulated_listed_genes_are_not_normalized_away():
    values = simulate_counts(Y, genes=300, shift=0)
    values[Y == 1, :5] *= 8
    result = run_rda_analysis(values, genes=MARKERS[:5])
    weighted = result.genes[result.genes.weight != 0]
    assert sorted(weighted.gene) == MARKERS[:5] and set(weighted.favours) == {"B"}
    assert result.summary.balanced_error[0] < 0.1
    [remark] = gene_selection.check(result.state)
    assert "--panel" in remark.text and not remark.warning


def test_permutation_test_ignores_unlisted_genes():
    values, unrelated = (
        simulate_counts(Y, genes=300, shift=3),
        [f"g{j:05}" for j in range(100, 120)],
    )
    p = [run_rda_analysis(values, genes=unrelated[i::4]).state.test.p for i in range(4)]
    assert np.median(p) > 0.1 and run_rda_analysis(values).state.test.p == 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"cohorts": np.arange(60) // 20, "genes": MARKERS},
        {"batches": np.arange(60) // 20, "genes": MARKERS, "align": "dwd"},
        {"batches": np.arange(60) // 20, "genes": MARKERS, "panel": 8},
    ],
    ids=["cohorts", "aligned", "batches"],
)
def test_gene_list_supports_cohorts_and_batches(options):
    y, settings = np.arange(60) % 2, {"methods": RDA, "repeats": 1, "permutations": 19, "cores": 1}
    result = analyze(build_frame(simulate_counts(y, genes=300)), y, **settings, **options)
    assert sorted(result.genes.gene[result.genes.weight != 0]) == MARKERS
    assert result.summary.balanced_error[0] < 0.15


def test_gene_list_from_same_samples_warns():
    values = simulate_log_values(Y, genes=2_000, shift=0)
    again = run_rda_analysis(values, genes=run_rda_analysis(values).genes.gene[:20])
    cut = analyze(
        build_frame(values)[run_rda_analysis(values).genes.gene[:20]],
        Y,
        methods=RDA,
        repeats=1,
        cores=1,
    )
    for result in (again, cut):
        assert "selected_genes" in [remark.kind for remark in result.verdict.warnings]
        assert "picked from these samples" in result.verdict.headline
        assert result.verdict.headline in result.model.training.doubts[0].text


@pytest.mark.parametrize(("genes", "warned"), [(5, False), (40, True)])
def test_depth_warning_needs_many_coregulated_genes(genes, warned):
    means = np.outer(1 + 2 * Y, np.linspace(50, 500, genes))
    verdict = run_rda_analysis(np.random.default_rng(0).poisson(means).astype(float)).verdict
    assert verdict.usable and ("Depth" in verdict.headline) == warned


@pytest.mark.parametrize("shifts", [[3] * 5, [1] * 5 + [0] * 15])
def test_small_matrix_with_plausible_signal_has_no_warning(shifts):
    values = np.random.default_rng(0).normal(size=(len(Y), len(shifts))) + np.outer(Y, shifts)
    assert not run_rda_analysis(values).verdict.warnings


@pytest.mark.parametrize(
    "text",
    [
        "g00001\ng00002\ng00005\n",
        "\ufeffGene symbol\r\ng00005 \r\n\r\ng00002\r\ng00001\r\ng00001",
        "g00001, g00002, g00005",
        "g00001;g00002\ng00005\n",
        "rank\tgene\tlike\n1\tg00001\tg00009\n2\tg00002\t\n3\tg00005\t\n",
    ],
)
def test_gene_list_accepts_common_formats(text, tmp_path):
    (path := tmp_path / "list.txt").write_text(text, "utf-8")
    dataset = build_dataset(build_raw_dataset(simulate_log_values(Y), Y), Options(genes=str(path)))
    assert dataset.listed.tolist() == [1, 2, 5]
    assert not dataset.remarks


def test_absent_listed_genes_are_reported():
    dataset = build_dataset(
        build_raw_dataset(simulate_log_values(Y), Y), Options(genes=["TP53", *MARKERS])
    )
    assert dataset.notes == ["The matrix lacks 1 of the listed genes: 'TP53'."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panel": 0}, "from 1 to 1,000"),
        ({"panel": "small"}, "not a number of genes from 1 to 1,000, or auto"),
        ({"panel": 9, "genes": MARKERS}, "cannot be chosen from 8 genes"),
        ({"genes": []}, "names no gene"),
        ({"genes": "list.txt"}, "neither a file nor a gene"),
        ({"genes": ["TP53", "ESR1"]}, "none of the ids"),
        ({"reference_genes": ["g00001", "g0002"]}, "lacks the reference gene 'g0002'"),
        ({"genes": MARKERS, "reference_genes": MARKERS}, "none is left"),
    ],
)
def test_invalid_panel_options_raise(options, message):
    with pytest.raises(InputError, match=message):
        run_rda_analysis(simulate_log_values(Y), **options)
