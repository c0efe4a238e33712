"""The saved model, in Python and through `hdlss predict`."""

import io
import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from analysis_support import (
    build_raw_dataset,
    build_test_dataset,
    run_analysis,
    simulate_counts,
    simulate_log_values,
    write_inputs,
)
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import trim_mean
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transfer_support import get_remark

from hdlss import load_model, methods
from hdlss.cli import main
from hdlss.errors import InputError
from hdlss.model import save_model
from hdlss.steps.normalize import fit_normalization

Y = np.arange(30) % 3
SRBCT = files("hdlss.data") / "srbct"
CLASSIFIERS = [
    name
    for name in methods.list_methods()
    if name != "custom" and not hasattr(methods.load_method(name), "TASKS")
]
GENERATORS = {
    "log": simulate_log_values,
    "counts": simulate_counts,
    "intensities": lambda y, seed=0: 2 ** simulate_log_values(y, seed=seed),
}


@pytest.fixture(scope="module")
def directories(tmp_path_factory):
    result = {scale: tmp_path_factory.mktemp(scale) for scale in GENERATORS}
    for scale, directory in result.items():
        model = run_analysis(build_test_dataset(GENERATORS[scale](Y), Y), {"dwd": {}}).model
        assert model.scale == scale
        save_model(model, directory / "model.npz")
    return result


def make_new_samples(scale):
    cohort = build_raw_dataset(GENERATORS[scale](Y, seed=1), Y)
    return pd.DataFrame(cohort.values, cohort.samples, cohort.genes)


def test_probabilities_match_scikit_learn_pipeline():
    entries = {"ridge_logistic": {"grid": [0.5], "options": {"balance": False}, "soft_clip": False}}
    model = run_analysis(build_test_dataset(simulate_counts(Y), Y), entries).model

    def normalize(values):
        return fit_normalization(simulate_counts(Y), "counts").transform(values)

    # Its scaler divides by n and ours by n - 1, which the penalty makes up for.
    peer = make_pipeline(StandardScaler(), LogisticRegression(alpha=30 * 0.5 * 30 / 29, tol=1e-10))
    new = make_new_samples("counts")
    scores = peer.fit(normalize(simulate_counts(Y)), Y).decision_function(normalize(new.to_numpy()))
    prediction = model.classify(new)
    temperature = (
        np.linalg.norm(model.scorer.rule.coef) / np.linalg.norm(peer[-1].coef_) * (29 / 30) ** 0.5
    )
    expected = softmax(temperature * scores + model.scorer.offsets, 1)
    assert_allclose(
        prediction.probabilities[prediction.called], expected[prediction.called], atol=1e-4
    )


@pytest.mark.parametrize("scale", GENERATORS)
def test_prediction_is_invariant_to_cohort_and_gene_order(directories, predict, scale):
    new = make_new_samples(scale)
    table = predict(directories[scale], new)[1]
    assert table.columns.tolist() == ["predicted", "p_A", "p_B", "p_C", "status", "distance"]
    assert table.index.name == "sample"
    in_python = load_model(directories[scale]).classify(new).to_frame()
    pd.testing.assert_frame_equal(table, in_python, atol=1e-5, check_dtype=False)
    reordered = new.iloc[:, ::-1].assign(unknown=new.max(axis=1))
    for variant in (new.iloc[[7]], new.iloc[[7]].T, reordered, reordered.T):
        other = predict(directories[scale] / "model.npz", variant)[1]
        pd.testing.assert_frame_equal(other, table.loc[other.index], atol=1e-5, check_dtype=False)
        assert "s007" in other.index


def test_prediction_is_invariant_to_sequencing_depth(directories):
    model, new = load_model(directories["counts"]), make_new_samples("counts")
    assert_allclose(model.predict_proba(10 * new), model.predict_proba(new))


def test_missing_weight_is_reported_and_limited(directories, predict):
    model, new = load_model(directories["log"]), make_new_samples("log")
    weights = np.abs(model.scorer.rule.coef).max(axis=0)
    prediction = model.classify(new.iloc[:, :-10])
    share = get_remark(prediction, "imputed_genes").values["share"]
    assert share == pytest.approx(weights[-10:].sum() / weights.sum())
    assert prediction.called.mean() > 0.9
    status, table, remarks = predict(directories["log"], new.iloc[:, 12:])
    assert (status, table, remarks.count("\n")) == (2, None, 1)
    assert f"{weights[:12].sum() / weights.sum():.0%} of the model's weight" in remarks
    assert "the limit is 20%" in remarks
    with pytest.warns(UserWarning, match="Missing genes"):
        model.predict(new.iloc[:, :-10])


def test_missing_counts_do_not_shift_other_genes(directories):
    model = load_model(directories["counts"])
    typical = np.exp(np.log(simulate_counts(Y).clip(1)).mean(axis=0))[None] * 3
    expected = model.preprocess(typical).values
    expected[:, 12:22], typical[:, 12:22] = 0, np.nan  # abundant genes
    assert_allclose(model.preprocess(typical).values, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        ("log", "counts", "'s000' looks like counts, but the model was trained on log values"),
        ("counts", "log", "'s000' looks like log values, but the model was trained on counts"),
        (
            "intensities",
            "log",
            "looks like log values, but the model was trained on raw intensities",
        ),
    ],
)
def test_scale_mismatch_error_names_both_scales(directories, predict, trained, given, message):
    status, table, remarks = predict(directories[trained], make_new_samples(given))
    assert (status, table) == (2, None)
    assert message in remarks and "--adapt cohort" in remarks
    assert predict(directories[trained], make_new_samples(given), "--scale", given)[0] == 2
    status, table, _ = predict(directories[trained], make_new_samples(given), "--scale", trained)
    assert status == 0 and (table.status == "unlike_training").all()


def test_training_sample_is_not_refused_for_its_detected_scale():
    values = simulate_log_values(Y)
    values[:, -1] = np.linspace(20, 45, 30)  # the last samples pass 40, as no logarithm does
    model = run_analysis(build_test_dataset(values, Y)).model
    assert model.scale == "log"
    assert model.predict(values[-1], model.genes).tolist() == ["C"]


def test_unmatched_genes_raise_input_error(directories):
    model, new = load_model(directories["log"]), make_new_samples("log")
    with pytest.raises(InputError, match="none of the genes is known"):
        model.predict(new.add_prefix("x"))
    with pytest.raises(InputError, match="ids of its 120 columns"):
        model.predict(new.to_numpy())


def test_external_validation_skips_unknown_labels(directories, tmp_path, capsys):
    labels = ["b", "other", "", *"ABC" * 9]
    cohort = replace(
        build_raw_dataset(simulate_log_values(Y, shift=3, seed=1), Y), columns={"label": labels}
    )
    assert main(["predict", str(directories["log"]), *write_inputs(cohort, tmp_path)]) == 0
    out, remarks = capsys.readouterr()
    table = pd.read_csv(io.StringIO(out), sep="\t")
    wrong = (table.predicted != table.label).drop([1, 2]).sum()
    assert len(table) == 30 and wrong > 0
    assert f"Misclassified {wrong} of 28 labelled samples" in remarks
    assert "Not scored: 1 sample of 'other'" in remarks


@pytest.mark.parametrize("scale", GENERATORS)
def test_external_validation_excludes_training_samples(directories, tmp_path, capsys, scale):
    values = np.vstack([GENERATORS[scale](Y), GENERATORS[scale](Y, seed=1)])
    for rows, message in [
        (60, "Not scored: 30 samples that the model"),
        (30, "figures flatter it"),
    ]:
        inputs = write_inputs(build_raw_dataset(values[:rows], np.tile(Y, 2)[:rows]), tmp_path)
        assert main(["predict", str(directories[scale]), *inputs]) == 0
        remarks = capsys.readouterr().err
        assert message in remarks and " of 30 labelled samples" in remarks


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_every_method_survives_save_and_load(tmp_path, method):
    save_model(
        run_analysis(build_test_dataset(simulate_log_values(Y, shift=4), Y), {method: {}}).model,
        tmp_path / "m",
    )
    model = load_model(tmp_path / "m")
    predicted = model.predict(simulate_log_values(Y, shift=4, seed=1), model.genes)
    assert np.mean(predicted == np.array(list("ABC"))[Y]) > 0.7


def test_shipped_model_calls_test_samples_but_not_shifted_ids_or_noise():
    model, new = (
        load_model(SRBCT / "model.npz"),
        pd.read_csv(SRBCT / "data.csv.gz", index_col=0)[63:],
    )
    labels = pd.read_csv(SRBCT / "labels.csv")["Class"][63:]
    assert (model.classify(new).predicted == labels).sum() >= 19
    for values in (np.roll(new, 1, axis=1), np.random.default_rng(0).normal(size=new.shape)):
        assert not model.classify(values, new.columns).called.any()


@pytest.mark.parametrize("classes", [2, 3])
def test_documented_formula_matches_probabilities(tmp_path, classes):
    y = np.arange(30) % classes
    cohort = build_test_dataset(simulate_log_values(y), y, group=np.arange(30) // 2)
    model, x = run_analysis(cohort).model, simulate_log_values([1], seed=1)[0]
    save_model(model, tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as file:
        scorer = json.loads(file["about"].tobytes())["model"]["fields"]["scorer"]
        x_minus_size = x - trim_mean(
            x[file["scorer.normalization.reference"]] - file["scorer.normalization.levels"], 0.4
        )
        z = (x_minus_size[file["scorer.steps.0.kept"]] - file["scorer.steps.0.center"]) / file[
            "scorer.steps.0.spread"
        ]
        scores = file["scorer.rule.coef"] @ (1.5 * np.tanh(z / 1.5)) + file["scorer.rule.intercept"]
        scores = (scores if classes > 2 else [0, *scores]) + file["scorer.offsets"]
        expected = softmax(scorer["fields"]["temperature"] * scores)
    assert_allclose(model.predict_proba(x, model.genes)[0], expected)


def test_trained_on_recognizes_counts_with_nan():
    values = simulate_counts(Y)
    values[::2, 40:45] = np.nan
    model = run_analysis(build_test_dataset(values, Y), {"dwd": {}}).model
    assert model.classify(values, model.genes).trained_on.all()


def test_data_frame_may_have_text_columns_but_no_text_in_genes(directories):
    model, new = load_model(directories["log"]), make_new_samples("log")
    assert_allclose(model.predict_proba(new.assign(tissue="liver")), model.predict_proba(new))
    with pytest.raises(InputError, match=r"must hold numbers.*'low'"):
        model.predict(new.assign(g00003="low"))
    with pytest.raises(InputError, match="no values"):
        model.predict(new[:0])
