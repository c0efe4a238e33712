"""A model in another laboratory: --adapt cohort, --adapt sample and --save."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import public_data
from transfer_support import GENES, get_remark, measure_on_platform, simulate_patients

from hdlss import analyze, load_model
from hdlss.errors import InputError

FAST_OPTIONS = {"methods": ["dwd"], "repeats": 1, "cores": 1}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    paths = {k: tmp_path_factory.mktemp("adapt") / "model.npz" for k in (2, 4)}
    for k, path in paths.items():
        analyze(*simulate_patients([20] * k), **FAST_OPTIONS).model.save(path)
    return paths


@pytest.fixture(scope="module")
def model(paths):
    return load_model(paths[2])


@pytest.mark.parametrize("platform", ["log", "counts", "ratios", "ct"])
@pytest.mark.parametrize("sizes", [(20, 20), (45, 5), (4, 36), (25, 5, 0, 10)])
def test_cohort_route_handles_any_platform_and_class_mix(paths, platform, sizes):
    X, y = simulate_patients(sizes, seed=1)
    new, scale = measure_on_platform(X, platform).iloc[:, ::2], "ct" if platform == "ct" else None
    prediction = load_model(paths[len(sizes)]).classify(new, scale=scale, adapt="cohort")
    assert (prediction.adaptation.route, prediction.adaptation.shared_genes) == ("cohort", 200)
    assert np.mean(prediction.predicted != y) <= 0.05
    assert_allclose(list(prediction.adaptation.mix.values()), np.divide(sizes, len(y)), atol=0.06)


def test_cohort_route_ignores_labels_and_order(paths, predict, tmp_path):
    X, y = simulate_patients([20, 10], seed=1)
    new, tables = measure_on_platform(X, "counts"), []
    for labels, frame in [(y, new), (np.roll(y, 7), new.iloc[::-1, ::-1])]:
        pd.Series(labels, X.index, name="label").to_csv(tmp_path / "sheet.csv", index_label="id")
        options = "--adapt", "cohort", "--samples", tmp_path / "sheet.csv"
        _, table, remarks = predict(paths[2], frame, *options)
        tables.append(table.drop(columns="label").sort_index())
    pd.testing.assert_frame_equal(*tables, atol=1e-5)
    assert "of the 400 shared genes" in remarks and "67% 'A' and 33% 'B'" in remarks
    assert "genes behave together as they did in training" in remarks


def test_sample_route_is_independent_of_other_samples(paths):
    model, (X, y) = load_model(paths[4]), simulate_patients([6] * 4, seed=1)
    new = measure_on_platform(X, "counts").mask(np.random.default_rng(0).random(X.shape) < 0.1)
    together = model.predict_proba(new, adapt="sample")
    for row in (0, 9, 23):
        alone = model.predict_proba(new.iloc[row].dropna(), adapt="sample")
        assert_allclose(alone[0], together[row], atol=1e-9)
    assert np.mean(model.predict(new, adapt="sample") == y) >= 0.9


@pytest.mark.parametrize(("sizes", "kind"), [((3, 3), "small_cohort"), ((0, 30), "single_class")])
def test_small_or_single_class_cohort_takes_sample_route(model, sizes, kind):
    X, y = simulate_patients(sizes, seed=1)
    prediction = model.classify(measure_on_platform(X), adapt="cohort")
    assert prediction.adaptation.route == "sample" and get_remark(prediction, kind)
    assert_allclose(
        prediction.scores, model.classify(measure_on_platform(X), adapt="sample").scores
    )
    assert np.mean(prediction.predicted == y) >= 0.9


@pytest.mark.parametrize("route", ["sample", "cohort"])
@pytest.mark.parametrize("kind", ["shifted_ids", "permuted_ids", "noise"])
def test_samples_without_structure_get_no_call(model, route, kind):
    X, rng = measure_on_platform(simulate_patients([30, 30], seed=1)[0]), np.random.default_rng(0)
    values = {
        "shifted_ids": np.roll(X, 100, axis=1),
        "permuted_ids": rng.permuted(X, axis=1),
        "noise": rng.normal(8, 2, X.shape),
    }[kind]
    prediction = model.classify(values, GENES, adapt=route)
    assert prediction.called.mean() <= 0.05 and get_remark(prediction, "next_step").warning
    assert (prediction.called == (prediction.distance <= 1)).all()


@pytest.mark.parametrize("route", ["sample", "cohort"])
def test_unseen_class_gets_no_confident_call(route):
    rng = np.random.default_rng(0)
    means, markers = rng.normal(8, 2, 600), np.repeat(["a", "b", "unseen", ""], [20, 80, 40, 460])

    def draw_samples(classes):
        y = np.repeat(classes, 25)
        return means + 3 * (y[:, None] == markers) + rng.normal(0, 0.7, (len(y), 600)), y

    model = analyze(*draw_samples(["a", "b"]), **FAST_OPTIONS).model
    X, y = draw_samples(["a", "b", "unseen"])
    prediction = model.classify(X + rng.normal(0, 0.5, 600), adapt=route)
    assert np.mean(prediction.probabilities[y == "unseen"].max(axis=1) > 0.9) <= 0.1
    assert np.mean((prediction.predicted == y)[y != "unseen"]) >= 0.95


@pytest.mark.parametrize("route", ["sample", "cohort"])
def test_centred_independent_genes_keep_their_calls(route):
    """Their only structure is the class difference, so the test for noise must not apply."""
    X, y = np.random.default_rng(0).normal(size=(140, 1000)), np.arange(140) % 2
    X[y == 1, :20] += 1
    model = analyze(X[:40], y[:40], **FAST_OPTIONS).model
    assert model.classify(X[40:], adapt=route).called.mean() >= 0.95


def test_outliers_get_no_call_and_do_not_affect_cohort(model):
    new = measure_on_platform(simulate_patients([15, 15], seed=1)[0])
    outliers = pd.DataFrame(
        [new.iloc[0, ::-1].to_numpy(), np.zeros(400), np.full(400, np.nan)], None, GENES
    )
    prediction = model.classify(pd.concat([new, outliers]), adapt="cohort")
    assert prediction.called.tolist() == [True] * 30 + [False] * 3
    assert_allclose(prediction.scores[:30], model.classify(new, adapt="cohort").scores, atol=1e-9)


def test_invalid_adaptation_raises_input_error(model):
    X = simulate_patients([10, 10], seed=1)[0]
    with pytest.raises(InputError, match="has 20 of the model's 400 genes, and adapting needs 25"):
        model.classify(X.iloc[:, :20], adapt="cohort")
    with pytest.raises(InputError, match="add --scale ct"):
        model.classify(measure_on_platform(X, "ct"), adapt="sample")
    with pytest.raises(InputError, match="must be 'cohort' or 'sample'"):
        model.classify(X, adapt=True)
    with pytest.raises(InputError, match="10 samples or more"):
        model.adapt(X[:5])


@pytest.mark.parametrize(
    ("route", "sizes"), [("cohort", (20, 20)), ("cohort", (30, 0)), ("sample", (20, 20))]
)
def test_saved_adapted_model_predicts_single_samples(paths, predict, tmp_path, route, sizes):
    first, saved = (
        measure_on_platform(simulate_patients(sizes, seed=1)[0], "counts"),
        tmp_path / "lab.npz",
    )
    status, table, remarks = predict(paths[2], first, "--adapt", route, "--save", saved)
    assert status == 0 and "Saved the adapted model" in remarks
    again = predict(saved, first)[1].dropna()
    assert (
        len(again) >= 0.9 * len(first) and (again.predicted == table.predicted[again.index]).all()
    )
    if sizes[1] and route == "cohort":
        assert_allclose(again.p_A, table.p_A[again.index], atol=1e-5)

    X, y = simulate_patients([40, 40], seed=2)
    adapted, later = load_model(saved), measure_on_platform(X, "counts")
    prediction = adapted.classify(later)
    assert np.mean(prediction.predicted == y) >= 0.9
    assert_allclose(adapted.classify(later.iloc[50]).scores[0], prediction.scores[50])
    assert not adapted.classify(2**X).called.any()  # the first laboratory's samples
    assert not adapted.classify(np.roll(later, 1, axis=1), GENES).called.any()


def test_save_overwrites_only_adapted_models(paths, predict, tmp_path):
    new, before = measure_on_platform(simulate_patients([10, 10], seed=1)[0]), paths[2].read_bytes()
    for target in (paths[2], tmp_path / "new.csv", tmp_path, tmp_path / "absent" / "lab.npz"):
        status, table, remarks = predict(paths[2], new, "--adapt", "cohort", "--save", target)
        assert (status, table, remarks.count("\n")) == (2, None, 1)
    assert paths[2].read_bytes() == before
    both = "--save", tmp_path / "lab", "--report", tmp_path / "lab"
    assert "a file of its own" in predict(paths[2], new, "--adapt", "cohort", *both)[2]
    assert "add --adapt" in predict(paths[2], new, "--save", tmp_path / "lab.npz")[2]
    for _ in range(2):
        assert predict(paths[2], new, "--adapt", "cohort", "--save", tmp_path / "lab.npz")[0] == 0


def test_trained_on_recognizes_samples_after_adaptation(model):
    X = pd.concat([simulate_patients([20, 20])[0], simulate_patients([5, 5], seed=1)[0]])
    assert model.classify(X, adapt="cohort").trained_on.tolist() == [True] * 40 + [False] * 10


@pytest.fixture(scope="module")
def panel():
    X, y = simulate_patients([25, 25])
    return analyze(np.round(2**X), y, panel=8, **FAST_OPTIONS).model


@pytest.mark.parametrize(("platform", "scale"), [("ct", "ct"), ("counts", None)])
@pytest.mark.parametrize("sizes", [(20, 20), (36, 4)])
def test_panel_adapts_to_ct_values_and_counts(panel, platform, scale, sizes):
    X, y = simulate_patients(sizes, seed=1)
    new = measure_on_platform(X, platform)[panel.genes]
    assert new.shape[1] <= 13
    assert np.mean(panel.predict(new, adapt="cohort", scale=scale) != y) <= 0.05
    X, y = simulate_patients([30, 30], seed=2)
    later = panel.adapt(new, scale=scale).classify(measure_on_platform(X, platform)[panel.genes])
    assert np.mean(later.predicted == y) >= 0.9


def test_panel_requires_reference_gene_and_explicit_ct_scale(panel):
    X, y = simulate_patients([10, 10], seed=1)
    cycles, reference = (
        36 - X[panel.genes],
        [panel.genes[j] for j in panel.scorer.normalization.reference],
    )
    assert np.mean(panel.predict(cycles, adapt="sample", scale="ct") == y) >= 0.95
    for unnamed in (cycles, cycles.sub(cycles[reference].mean(axis=1), axis=0)):
        with pytest.raises(InputError, match="add --scale ct"):
            panel.classify(unnamed, adapt="cohort")
    with pytest.raises(InputError, match="--adapt cohort"):
        panel.classify(cycles, scale="ct")
    with pytest.raises(InputError, match="0 of the panel's 5 reference genes"):
        panel.classify(cycles.drop(columns=reference), adapt="cohort", scale="ct")


@pytest.mark.slow
def test_unseen_karyotype_gets_few_confident_calls():
    def read_cohort(name):
        directory = public_data("cohorts", "transfer", "aml_karyotype", name, "samples.csv").parent
        y = pd.read_csv(directory / "samples.csv", index_col="sample").label
        return pd.read_csv(directory / "matrix.tsv.xz", sep="\t", index_col=0).T.loc[y.index], y

    (X, y), (new, new_y) = read_cohort("verhaak"), read_cohort("kohlmann")
    shares = []
    for unseen in y.unique():
        model = analyze(X[y != unseen], y[y != unseen], **FAST_OPTIONS).model
        is_confident = model.classify(new, adapt="cohort").probabilities.max(axis=1) > 0.9
        shares.append([is_confident[new_y == unseen].mean(), is_confident[new_y != unseen].mean()])
    unseen_share, known_share = np.mean(shares, axis=0)
    assert unseen_share < 0.25 and known_share > 0.65
