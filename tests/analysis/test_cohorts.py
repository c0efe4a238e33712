import numpy as np
import pandas as pd
import pytest
from cohort_support import simulate_cohort, simulate_three_cohorts, stack_cohorts

from hdlss import analyze, load_model
from hdlss.analysis.options import Options
from hdlss.analysis.setup import build_dataset, build_plan
from hdlss.data.frames import read_frame_dataset
from hdlss.errors import InputError
from hdlss.model import save_model
from hdlss.storage.archive import encode_object
from hdlss.validation.plan import OUTER


def analyze_cohorts(studies, **settings):
    return analyze(**stack_cohorts(studies), methods=["dwd"], permutations=19, cores=1, **settings)


def get_probabilities(result, cohort):
    return result.predictions[result.predictions["cohort"] == cohort].filter(regex="^p_")


def build_cohort_plan(studies, **roles):
    arguments = stack_cohorts(studies)
    data, _ = read_frame_dataset(
        arguments["X"],
        {"label": arguments["y"], "cohort": arguments["cohorts"]} | roles,
        None,
        None,
    )
    cohort = build_dataset(data, Options())
    return cohort, build_plan(cohort, Options())


@pytest.fixture(scope="module")
def result():
    return analyze_cohorts(simulate_three_cohorts())


def test_held_out_cohorts_are_classified_across_scales(result):
    table, predictions = result.table("cohorts"), result.predictions
    assert table["cohort"].tolist() == ["one", "three", "two"]
    assert table["samples_a"].tolist() == [12, 5, 22] and table["balanced_error"].max() < 0.1
    wrong = predictions["predicted"] != predictions["label"]
    np.testing.assert_allclose(wrong.groupby(predictions["cohort"]).mean(), table["error"])
    assert result.summary["error"][0] == pytest.approx(wrong.mean())
    text = " ".join(str(result.verdict).split())
    assert all(f"on '{name}'" in text for name in table["cohort"])


@pytest.mark.parametrize("align", ["standardize", "dwd"])
@pytest.mark.parametrize("count", [2, 3])
def test_held_out_cohort_labels_do_not_leak(count, align):
    studies = dict(list(simulate_three_cohorts(shift=0.4).items())[:count])
    X, y = studies["one"]
    shuffled = studies | {"one": (X, pd.Series(y.sample(frac=1, random_state=0).values, y.index))}
    before, after = analyze_cohorts(studies, align=align), analyze_cohorts(shuffled, align=align)
    pd.testing.assert_frame_equal(
        get_probabilities(before, "one"), get_probabilities(after, "one"), check_exact=True
    )
    assert not get_probabilities(before, "three").equals(get_probabilities(after, "three"))


@pytest.mark.parametrize("genes", [40, 150])
def test_cohorts_support_multiclass_ct_and_single_class(genes):
    kinds = [((9, 9, 9), "log"), ((12, 6, 9), "ct"), ((8, 8, 8), "counts"), ((0, 12), "log")]
    studies = {f"c{k}": simulate_cohort(*kind, k, 2.0, genes) for k, kind in enumerate(kinds)}
    assert analyze_cohorts(studies).table("cohorts")["error"].max() < 0.2


@pytest.mark.slow
def test_cohort_class_mix_does_not_bias_error():
    errors = []
    for seed in range(20):
        sizes = [(20, 6), (6, 20), (20, 6), (6, 20)]
        studies = {
            f"c{k}": simulate_cohort(each, "log", [seed, k], 0) for k, each in enumerate(sizes)
        }
        errors.append(analyze_cohorts(studies).summary["balanced_error"][0])
    assert np.mean(errors) > 0.5 - 3 * np.std(errors) / np.sqrt(len(errors))


@pytest.mark.parametrize("count", [2, 3])
def test_splits_exclude_held_out_cohort_and_its_units(count):
    studies = dict(list(simulate_three_cohorts().items())[:count])
    groups = [f"p{i}" for i in range(len(stack_cohorts(studies)["y"]))]
    groups[-1] = groups[0]
    cohort, plan = build_cohort_plan(studies, group=groups)
    number = np.unique(cohort.columns["cohort"], return_inverse=True)[1]
    for split in plan.splits:
        is_outer = split.inner_of[0] == OUTER
        left_out = number == (number[split.test[0]] if is_outer else split.inner_of[0])
        seen = split.train if is_outer else np.r_[split.train, split.test]
        assert not np.isin(plan.units[seen], plan.units[left_out]).any()
        assert not np.isin(plan.units[split.train], plan.units[split.test]).any()
        assert not is_outer or len(split.test) == left_out.sum()


def test_model_predicts_known_cohorts_and_adapts_to_new(result, tmp_path):
    save_model(result.model, tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    X, y = simulate_cohort((22, 5), "counts", 2)
    assert np.mean(model.classify(X).predicted == y) > 0.85
    X, y = simulate_cohort((30, 8), "log", 7)
    assert not model.classify(X).called.any()
    assert np.mean(model.classify(X, adapt="cohort").predicted == y) > 0.9


def test_dwd_aligned_model_stores_no_samples():
    arrays = encode_object(analyze_cohorts(simulate_three_cohorts(), align="dwd").model)[1].values()
    assert max(len(array) for array in arrays if array.shape[1:] == (150,)) < 20


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ([(12, 12)], "1 cohort"),
        ([(12, 0), (0, 12)], "no cohort holds"),
        ([(12, 12, 12), (12, 12)], "without 'c0', no cohort holds class 'c'"),
        ([(12, 12), (12, 12), (2, 2)], "needs 5 samples"),
        ([(12, 12), (12, 2)], "too small .* without the cohort 'c0'"),
    ],
)
def test_invalid_cohort_design_raises(sizes, cause):
    with pytest.raises(InputError, match=cause):
        build_cohort_plan({f"c{k}": simulate_cohort(each, seed=k) for k, each in enumerate(sizes)})


def test_gene_list_restricts_cohort_model():
    genes = [f"g{j:03}" for j in range(30)]
    assert analyze_cohorts(simulate_three_cohorts(), genes=genes).model.genes == genes


def test_balanced_error_averages_over_cohorts():
    arguments = stack_cohorts(simulate_three_cohorts())
    flipped = np.where(np.arange(len(arguments["y"])) % 7 == 0, "a", arguments["y"])
    actual = analyze(**arguments | {"y": flipped}, methods=["dwd"], permutations=19, cores=1)
    each = actual.table("cohorts")["balanced_error"]
    assert each.std() > 0.01
    assert actual.summary["balanced_error"][0] == pytest.approx(each.mean())


def test_reference_genes_normalize_every_cohort():
    kinds = {"one": "ct", "three": "intensities", "two": "log"}
    studies = {
        name: simulate_cohort((10, 10), kinds[name], k, genes=40) for k, name in enumerate(kinds)
    }
    amounts = np.random.default_rng(0).normal(0, 2, (20, 1))
    uneven = {
        name: (X * 2**amounts if kinds[name] == "intensities" else X + amounts, y)
        for name, (X, y) in studies.items()
    }
    options = {"reference_genes": ["g037", "g038", "g039"], "genes": list(studies["one"][0])[5:30]}
    result, same = analyze_cohorts(studies, **options), analyze_cohorts(uneven, **options)
    assert set(result.genes["gene"][result.genes["weight"] != 0]) == set(options["genes"])
    for name, (X, y) in studies.items():
        np.testing.assert_allclose(
            get_probabilities(same, name), get_probabilities(result, name), atol=1e-4
        )
        calls = result.model.classify(X)
        assert np.mean(calls.predicted == y) >= 0.9
        later = result.model.predict_proba(uneven[name][0], scale=kinds[name])
        np.testing.assert_allclose(later, calls.probabilities, atol=1e-6)
    with pytest.raises(InputError, match="none of the reference genes"):
        result.model.predict(X.drop(columns=options["reference_genes"]))
    X.iloc[3, 38] = np.nan
    with pytest.raises(InputError, match="'g038' has no value in the sample 'two/s03'"):
        analyze_cohorts(studies, **options)


@pytest.mark.parametrize("scale", [None, "ct"])
def test_model_predicts_new_ct_samples_of_known_cohort(scale):
    X, y = simulate_cohort((12, 12), "ct", 4)
    model = analyze_cohorts(simulate_three_cohorts() | {"pcr": (X[::2], y[::2])}).model
    assert np.mean(model.classify(X[1::2], scale=scale).predicted == y[1::2]) > 0.8


@pytest.mark.parametrize("align", ["standardize", "dwd"])
def test_cohort_panel_predicts_from_its_own_genes(align, tmp_path):
    scales = ["log", "counts", "intensities"]  # with equal class sizes, which "dwd" assumes
    studies = {
        scale: simulate_cohort((12, 12), scale, seed, 1.5) for seed, scale in enumerate(scales)
    }
    result = analyze_cohorts(studies, panel=6, align=align)
    assert result.table("cohorts")["balanced_error"].max() < 0.15
    assert (result.panel["role"] == "reference").sum() == 5
    assert result.panel["gene"][:6].lt("g024").all()
    result.model.save(tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    assert model.genes == sorted(result.panel["gene"])
    for X, y in studies.values():
        assert np.mean(model.classify(X[model.genes]).predicted == y) > 0.85
    X, y = simulate_cohort((20, 15), "ct", 7, shift=1.5)
    X += np.random.default_rng(0).normal(0, 1.5, (35, 1))  # unequal amounts of material
    assert np.mean(model.classify(X[model.genes], scale="ct", adapt="cohort").predicted == y) > 0.85


@pytest.mark.parametrize("whole_cohort", [True, False])
@pytest.mark.parametrize("panel", [None, 5])
def test_cohort_test_set_does_not_leak_into_model(whole_cohort, panel):
    arguments = stack_cohorts(simulate_three_cohorts())
    X, y = arguments.pop("X"), arguments.pop("y")
    is_test = np.arange(len(y)) < 24 if whole_cohort else np.arange(len(y)) % 4 == 0
    arguments |= {"split": np.where(is_test, "test", "train"), "methods": ["dwd"], "panel": panel}
    reversed_X = X.copy()
    reversed_X.loc[is_test] = X[is_test].to_numpy()[:, ::-1]
    before, after = (
        analyze(*data, **arguments, permutations=19, cores=1)
        for data in ((X, y), (reversed_X, y.where(~is_test, "a")))
    )
    assert len(before.predictions) == is_test.sum() == before.table("cohorts")["samples"].sum()
    assert before.summary["balanced_error"][0] < 0.2
    pd.testing.assert_series_equal(before.genes["weight"], after.genes["weight"])
