"""A sample that is unlike the training data gets no call, and costs the others nothing."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import public_data
from transfer_support import GENES, SHIFTS, get_remark, measure_on_platform, simulate_patients

from hdlss import analyze, load_model
from hdlss.model.novelty import NoveltyDetector

FAST_OPTIONS = {"methods": ["dwd"], "repeats": 1, "cores": 1}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("foreign") / "model.npz"
    analyze(*simulate_patients([25, 25, 25]), **FAST_OPTIONS).model.save(path)
    return path


def test_in_distribution_samples_get_calls(path):
    X, y = simulate_patients([100, 100, 100], seed=1)
    prediction = load_model(path).classify(X)
    assert prediction.called.mean() >= 0.95
    assert (prediction.predicted == y)[prediction.called].mean() > 0.99
    assert (prediction.called == (prediction.distance <= 1)).all()


@pytest.mark.parametrize("kind", ["platform", "class", "shifted_ids", "shuffled", "noise", "zeros"])
def test_foreign_samples_get_no_call(path, kind):
    X, rng = simulate_patients([10, 10, 10], seed=1)[0], np.random.default_rng(0)
    values = {
        "platform": measure_on_platform(X),
        "class": simulate_patients([0, 0, 0, 30], seed=1)[0],
        "shifted_ids": np.roll(X, 1, axis=1),
        "shuffled": rng.permuted(X, axis=0),
        "noise": rng.normal(8, 2, X.shape),
        "zeros": 0 * X,
    }[kind]
    prediction = load_model(path).classify(values, GENES)
    assert set(prediction.status) == {"unlike_training"}
    assert np.isnan(prediction.probabilities).all() and set(prediction.predicted) == {None}
    assert get_remark(prediction, "next_step").warning


def test_defective_samples_do_not_affect_others(path, predict, tmp_path):
    X, y = simulate_patients([4, 4, 4], seed=2)
    defective = X.copy()
    defective.iloc[0], defective.iloc[1, :200], defective.iloc[2] = 2 ** X.iloc[0], np.nan, np.nan
    defective.iloc[3] = X.iloc[3, ::-1].to_numpy()
    pd.Series(y, X.index, name="label").to_csv(tmp_path / "sheet.csv", index_label="sample")
    status, table, remarks = predict(path, defective, "--samples", tmp_path / "sheet.csv")
    outliers = table.loc[table.index.intersection(X.index[:4])]
    assert status == 0 and (outliers.status == "unlike_training").all()
    assert outliers[["predicted", "p_A", "p_B", "p_C"]].isna().all(axis=None)
    assert table.columns[-3:].tolist() == ["label", "status", "distance"]
    assert_allclose(
        table.loc[X.index[4:], "p_A"], load_model(path).predict_proba(X[4:])[:, 0], 1e-5
    )
    for message in ("looks like raw intensities", "of the model's weight", "samples got no call"):
        assert message in remarks
    assert "Misclassified 0 of 8 labelled samples" in remarks


def test_shifted_cohort_gets_warning(path):
    X, model = simulate_patients([10, 10, 10], seed=2)[0], load_model(path)
    assert not get_remark(model.classify(X), "shifted_cohort")
    shifted = (model.classify(X + size * SHIFTS) for size in np.arange(0.1, 1, 0.02))
    prediction = next(prediction for prediction in shifted if prediction.called.mean() < 0.7)
    assert prediction.called.any() and get_remark(prediction, "shifted_cohort").warning


def test_no_call_gives_warning_none_and_nan(path):
    X, model = simulate_patients([1, 1, 1], seed=2)[0], load_model(path)
    assert model.predict(X).dtype.kind == "U"
    X.iloc[1] = X.iloc[1, ::-1].to_numpy()
    with pytest.warns(UserWarning) as caught:
        assert model.predict(X).tolist() == ["A", None, "C"]
        assert np.isnan(model.predict_proba(X)).any(axis=1).tolist() == [False, True, False]
    assert "No call for 1 of 3 samples ('s2_001')" in str(caught[0].message)


def test_missing_values_neither_cause_nor_prevent_no_call(path):
    X, model = simulate_patients([30, 30, 30], seed=3)[0], load_model(path)
    is_missing = np.random.default_rng(0).random(X.shape) < 0.08
    assert model.classify(X.mask(is_missing)).called.mean() >= 0.95
    assert not model.classify(measure_on_platform(X).mask(is_missing)).called.any()


def test_limits_are_fitted_on_held_out_groups():
    """A patient's other samples would make held-out samples look nearer than new patients are."""
    X, y = simulate_patients([8, 8])
    noise = np.random.default_rng(0).normal(0, 0.1, (48, len(GENES)))
    values, y, patient = X.to_numpy().repeat(3, axis=0) + noise, y.repeat(3), np.arange(48) // 3
    new = simulate_patients([50, 50], seed=1)[0]
    model = analyze(pd.DataFrame(values, columns=GENES), y, groups=patient, **FAST_OPTIONS).model
    assert model.classify(new).called.mean() >= 0.9
    leaky = NoveltyDetector.fit(values, (y == "B").astype(int), np.arange(48) % 3)
    assert (leaky.compute_distances(new.to_numpy()) > 1).mean() > 0.5


def test_model_holds_no_training_sample(path):
    X, model = simulate_patients([25, 25, 25])[0].to_numpy(), load_model(path)
    with np.load(path) as stored:
        assert all(min(a.shape) <= 10 for a in stored.values() if a.ndim == 2)
    view = model.gate.detector.views[0]
    x, basis = X[:, view.columns] - view.middle, np.vstack([view.classes, view.factors])
    residuals = x - x @ np.linalg.pinv(basis) @ basis
    assert residuals.std(axis=1).min() > 0.4  # the noise of each sample is 0.6


def test_drivers_are_marker_genes(path):
    X, model = simulate_patients([1, 1, 1], seed=2)[0], load_model(path)
    for adapt, new in [(None, X), ("sample", X)]:
        prediction = model.classify(new, adapt=adapt)
        first = prediction.find_drivers(1)[0]
        assert GENES.index(first.gene) < 45 and first.contribution > 0
        assert (first.z > 0) == (15 <= GENES.index(first.gene) < 30)


def test_model_stores_cross_validation_results():
    result = analyze(*simulate_patients([10, 10]), **FAST_OPTIONS)
    held_out, best = result.model.output.held_out, result.summary.iloc[0]
    assert held_out.estimate.balanced_error.high == best.high_balanced_error
    assert np.mean(held_out.logits.argmax(axis=1) != held_out.y) == best.error


def test_format_1_has_no_detector_and_suggests_rerun(predict):
    path = Path(__file__).parent / "format1" / "linear.npz"
    genes = load_model(path).genes
    X = pd.DataFrame(np.full((2, len(genes)), 7.5), ["a", "b"], genes)
    X.iloc[1, 1:] = np.nan
    status, table, remarks = predict(path, X, "--scale", load_model(path).scale)
    assert status == 0 and table.status.tolist() == ["ok", "unlike_training"]
    assert table.distance.isna().all() and "`hdlss rerun`" in remarks
    status, _, remarks = predict(path, X, "--adapt", "sample")
    assert status == 2 and "`hdlss rerun`" in remarks


def test_predict_imports_neither_scipy_nor_pandas(path, tmp_path):
    simulate_patients([1, 1, 1])[0].T.to_csv(new := tmp_path / "new.csv")
    script = (
        "import sys; from hdlss.cli import main; main(); "
        "print({'scipy', 'pandas'} & {*sys.modules})"
    )
    command = [sys.executable, "-c", script, "predict", path, new]
    assert subprocess.check_output(command, text=True).splitlines()[4:] == ["set()"]


@pytest.mark.slow
def test_gate_on_unseen_tumour_types_and_golub_test_set():
    def read(name):
        return (
            pd.read_csv(public_data(name, f), index_col=0) for f in ("data.csv.gz", "labels.csv")
        )

    X, sheet = read("tcga_five_tumours")
    y = sheet.iloc[:, 0]
    models = {name: analyze(X[y != name], y[y != name], **FAST_OPTIONS).model for name in set(y)}
    assert np.mean([m.classify(X[y == name]).called.mean() for name, m in models.items()]) <= 0.3

    X, sheet = read("golub")
    test = sheet["split"] == "test"
    model = analyze(X[~test], sheet.iloc[:, 0][~test], **FAST_OPTIONS).model
    assert model.classify(X[test]).called.sum() >= 29


def test_shifted_ids_are_detected_among_correlated_probes():
    """As on a copy-number array: long segments vary together, and each probe has a small bias."""
    rng, y = np.random.default_rng(0), np.arange(160) % 2
    segments = rng.normal(size=(160, 12)) + np.outer(y, np.arange(12) < 3)
    X = segments.repeat(50, axis=1) + rng.normal(0, 0.1, 600) + rng.normal(0, 0.15, (160, 600))
    probes = [f"p{number}" for number in rng.permutation(600)]  # their names tell nothing
    model = analyze(pd.DataFrame(X[:80], columns=probes), y[:80], **FAST_OPTIONS).model
    assert model.classify(X[80:], probes).called.mean() >= 0.9
    for offset in (1, -1, 2):
        assert not model.classify(np.roll(X[80:], offset, axis=1), probes).called.any()
