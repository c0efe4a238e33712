"""What is learnt in a fold, and from which samples."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from analysis_support import (
    build_raw_dataset,
    build_test_dataset,
    build_test_plan,
    compute_oracle_error,
    compute_scores,
    parse_pipelines,
    run_analysis,
    simulate_counts,
    simulate_log_values,
)
from numpy.testing import assert_allclose, assert_array_equal

from hdlss.analysis.genes import select_top_genes
from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import compute_nested_predictions
from hdlss.analysis.setup import build_dataset
from hdlss.data.subjects import find_subjects
from hdlss.errors import InputError
from hdlss.validation.scores import cross_validate

Y = np.arange(30) % 2


def share_fold(dataset, rows):
    """Whether no split, outer or inner, trains on some of these rows and not on all."""
    splits = build_test_plan(dataset, 3).splits
    return all(np.isin(rows, split.train).sum() in (0, len(rows)) for split in splits)


@pytest.mark.parametrize(("simulate", "size"), [(simulate_log_values, 1), (simulate_counts, 2)])
def test_held_out_sample_does_not_leak_into_blend(simulate, size):
    units = np.arange(30) // size
    values = simulate(Y, shift=0.8)
    values[np.random.default_rng(0).random(values.shape) < 0.05] = np.nan
    values[:, -1] = 0
    plan = build_test_plan(build_test_dataset(values, Y, group=units))
    perturbed, relabelled = values.copy(), Y.copy()
    perturbed[0, -1], relabelled[0] = 1, 1
    perturbed[0, ::2] *= 1000  # not all genes, which the correction for depth would undo
    datasets, pipelines = (
        [build_test_dataset(values, Y), build_test_dataset(perturbed, relabelled)],
        parse_pipelines(),
    )
    before, after = (
        compute_nested_predictions(cross_validate(dataset, plan, pipelines), pipelines)
        for dataset in datasets
    )
    same_fold = before.split == before.split[before.sample == 0]
    fold_peers = same_fold & (before.sample != 0)
    assert_allclose(
        after.scores[:, fold_peers], before.scores[:, fold_peers], rtol=1e-9, atol=1e-12
    )
    assert (np.abs(after.scores - before.scores)[:, ~same_fold].max(axis=(1, 2)) > 1e-3).all()


def test_test_set_does_not_leak_into_saved_model(tmp_path):
    values, split = simulate_counts(Y, shift=0.8), ["test"] * 8 + ["train"] * 22
    perturbed, relabelled = values.copy(), np.r_[1 - Y[:8], Y[8:]]
    perturbed[:8, ::2] *= 1000
    first = run_analysis(build_test_dataset(values, Y, split=split), repeats=2)
    second = run_analysis(build_test_dataset(perturbed, relabelled, split=split), repeats=2)
    # The published model adds only what the test part showed: its scores and the warnings.
    first.state.model.save(tmp_path / "a.npz")
    second.state.model.save(tmp_path / "b.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    assert_array_equal(first.genes, second.genes)
    assert first.state.out_of_fold.sample.tolist() == list(range(8))


def test_scale_override_rejects_negative_counts():
    dataset = build_raw_dataset(simulate_counts(Y), Y)
    assert build_dataset(dataset, Options()).scale == "counts"
    assert build_dataset(dataset, Options(scale="log")).scale == "log"
    with pytest.raises(InputError, match="negative"):
        build_dataset(replace(dataset, values=dataset.values - 5), Options(scale="counts"))


@pytest.mark.parametrize("classes", [2, 3])
def test_all_zero_genes_get_zero_weight(classes):
    y = np.arange(30) % classes
    values = simulate_counts(y)
    values[:, 48:] = 0
    result = run_analysis(build_test_dataset(values, y), entries=None)
    assert np.isfinite(result.state.out_of_fold.scores).all()
    assert result.state.genes.weight[:48].any()
    assert not result.state.genes.weight[48:].any()
    assert not result.state.genes.chosen[48:].any()
    assert all(p.balanced_error.value < 0.25 for p in result.state.summary.performances.values())


def test_rda_memory_is_linear_in_matrix_size():
    y = np.arange(40) % 2
    dataset = build_test_dataset(simulate_log_values(y, genes=20_000), y)
    tracemalloc.start()
    cross_validate(dataset, build_test_plan(dataset), parse_pipelines({"rda": {}}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * dataset.values.nbytes  # a matrix of genes by genes would be 500 times


def test_small_class_reduces_folds_or_raises():
    y = np.repeat([0, 1], [16, 4])
    assert (
        run_analysis(
            build_test_dataset(simulate_log_values(y), y), entries=None
        ).state.out_of_fold.fold_count
        == 4
    )
    with pytest.raises(InputError, match=r"class 'B' is too small.* 3 independent"):
        build_test_plan(build_test_dataset(simulate_log_values(y[:-1]), y[:-1]))
    with pytest.raises(InputError, match=r"class 'B' is too small.* 2 independent"):
        build_test_plan(build_test_dataset(simulate_log_values(y), y, group=np.arange(20) // 2))


@pytest.mark.parametrize("seed", range(20))
def test_mixed_groups_keep_every_class_in_training(seed):
    rng = np.random.default_rng(seed)
    group, y = rng.integers(16, size=60), rng.permutation(np.repeat([0, 1, 2], [30, 20, 10]))
    for split in build_test_plan(
        build_test_dataset(simulate_log_values(y), y, group=group), 3
    ).splits:
        assert not set(group[split.train]) & set(group[split.test])
        assert np.bincount(y[split.train], minlength=3).min() >= 2


def test_grouped_samples_keep_minority_recall():
    rng, group = np.random.default_rng(0), np.r_[np.arange(180) // 3, 60:460]
    y = np.repeat([0, 1, 0, 1], [10, 50, 200, 200])[group]
    values = rng.normal(rng.normal(size=(460, 1000))[group], 0.5)
    values[:, :10] += 2 * y[:, None]
    dataset = build_test_dataset(values[:180], y[:180], group=group[:180])
    result = run_analysis(dataset, {"dwd": {}})
    model, uncorrected = (
        result.model,
        replace(result.model, scorer=replace(result.model.scorer, offsets=np.zeros(2))),
    )

    def compute_recalls(model):
        right = model.predict(values[180:], model.genes) == np.array(["A", "B"])[y[180:]]
        return right.reshape(2, 200).mean(axis=1)

    assert compute_recalls(uncorrected)[0] < 0.5
    assert compute_recalls(model).min() > 0.7
    assert min(recall.value for recall in result.state.best.recalls) > 0.5
    assert (
        compute_oracle_error(compute_scores(result.state))
        <= result.state.best.balanced_error.value + 0.05
    )


def test_identical_samples_share_fold_across_groups():
    values = simulate_log_values(Y, genes=20)
    values[10] = values[0]
    assert share_fold(build_test_dataset(values, Y), [0, 10])
    assert share_fold(build_test_dataset(values, Y, group=np.arange(30) // 2), [0, 1, 10, 11])
    assert not share_fold(build_test_dataset(values, Y), [0, 12])


def test_near_duplicate_shares_fold_and_is_reported():
    values = simulate_log_values(Y)
    values[10] = values[0].round(1)
    dataset = build_test_dataset(values, Y)
    assert share_fold(dataset, [0, 10])
    assert build_test_plan(dataset).remarks[0].values == {"samples": [["s000", "s010"]]}


def test_fixed_split_rejects_duplicate_and_warns_of_near_duplicate():
    values, split = simulate_log_values(Y), ["test"] * 8 + ["train"] * 22
    values[10] = values[0].round(1)
    dataset = build_test_dataset(values, Y, split=split)
    assert build_test_plan(dataset).remarks[-1].values == {"pairs": [["s000", "s010"]]}
    values[10] = values[0]
    with pytest.raises(InputError, match="test sample 's000' and the training sample 's010'"):
        build_test_plan(build_test_dataset(values, Y, split=split))


def test_folds_are_invariant_to_group_names():
    values, group = simulate_log_values(Y), np.arange(30) // 2
    units = [
        build_test_plan(build_test_dataset(values, Y, group=g)).units for g in (group, 99 - group)
    ]
    assert_array_equal(*units)


@pytest.mark.parametrize("method", [method.name for method in parse_pipelines()])
def test_duplicate_genes_get_equal_weight_and_stability(method):
    values = simulate_log_values(Y)
    values[:, 0] -= 5 * Y
    values[:, 77] = values[:, 0]
    genes = run_analysis(build_test_dataset(values, Y), {method: {}}).state.genes
    assert genes.weight[0] == pytest.approx(genes.weight[77])
    assert genes.coef[0, 0] < 0 < genes.weight[0]
    assert genes.chosen[0] == genes.chosen[77] == 1
    assert genes.order[:2].tolist() == [0, 77]


def test_select_top_genes_includes_ties():
    assert select_top_genes(np.array([[3, 2, -2, *[1] * 17]]), 20).nonzero()[0].tolist() == [
        0,
        1,
        2,
    ]
    assert select_top_genes(np.array([[3.0, *[0] * 19]]), 20).sum() == 1


def test_find_subjects_uses_name_or_pure_groups():
    labels, pairs = ["a"] * 16 + ["b"] * 16, [str(i // 2) for i in range(32)]
    across = [str(i % 16) for i in range(32)]
    assert find_subjects(labels, {"height": [f"{p}.5" for p in pairs], "tree": pairs})[0] == "tree"
    assert find_subjects(labels, {"Patient ID": across})[0] == "Patient ID"
    groups = find_subjects(labels, {"tree": ["", "", *pairs[2:]]})[1]
    assert len(set(groups)) == 17


def test_find_subjects_ignores_other_columns():
    rng, labels = np.random.default_rng(0), ["a"] * 40 + ["b"] * 40
    sheet = {f"age {k}": list(map(str, rng.integers(20, 80, 80))) for k in range(100)}
    sheet["class again"] = labels
    sheet["subtype"] = [str(i // 10) for i in range(80)]
    sheet["patient"] = list(map(str, range(80)))
    sheet["donor"] = [str(i % 3) for i in range(80)]  # too few to make folds of
    assert find_subjects(labels, sheet) is None
