"""What an analysis reports holds for the model that it saves."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from transfer_support import get_remark, simulate_patients

from hdlss import analyze, load_model
from hdlss.errors import InputError
from hdlss.model.decision import Decision
from hdlss.solvers.calibration import softmax

FAST_OPTIONS = {"methods": ["dwd"], "repeats": 1, "cores": 1, "permutations": 19}


def simulate_classes(sizes, effect, rng, noise_ratio=1.0, gene_count=120, marker_count=8):
    """Simulate log values. The second class has `effect` and `noise_ratio` times the noise."""
    y = np.repeat([0, 1], sizes)
    noise = rng.normal(size=(len(y), gene_count)) * np.where(y, noise_ratio, 1)[:, None]
    X = np.linspace(4, 12, gene_count) + noise
    X[:, :: gene_count // marker_count] += effect * y[:, None]
    return X, np.array(["normal", "tumour"])[y]


@pytest.mark.parametrize("sizes", [(150, 10), (60, 6)])
def test_rare_variable_class_keeps_its_calls(sizes):
    rng = np.random.default_rng(0)
    design = {"effect": 2.5, "rng": rng, "noise_ratio": 1.5, "gene_count": 600, "marker_count": 60}
    result = analyze(*simulate_classes(sizes, **design), **FAST_OPTIONS)
    X, y = simulate_classes((200, 200), **design)
    called = result.model.classify(X).called
    assert called[y == "tumour"].mean() >= 0.9 and called[y == "normal"].mean() >= 0.97


@pytest.mark.parametrize("options", [{}, {"panel": 10}])
def test_cross_validation_applies_the_gate(options):
    X, y = simulate_patients([30, 30])
    X.iloc[0] = np.random.default_rng(0).permutation(X.iloc[0])
    result = analyze(X, y, **FAST_OPTIONS, **options)
    table = result.predictions.set_index("sample")
    is_called = table.status == "ok"
    assert not is_called[X.index[0]] and is_called.mean() >= 0.9
    best = result.summary.iloc[0]
    assert best.no_call == pytest.approx(1 - is_called.mean())
    assert best.error == pytest.approx((table.predicted != table.label)[is_called].mean())
    [remark] = (r for r in result.verdict.points if r.kind == "no_calls")
    assert remark.values["count"] == (~is_called).sum()


def test_gate_of_a_test_set_is_that_of_the_saved_model():
    X, y = simulate_patients([40, 40])
    split = np.tile(["train", "test"], 40)
    X.iloc[1::8] += np.random.default_rng(0).normal(size=(10, 400)) * np.linspace(0, 1, 10)[:, None]
    result = analyze(X, y, split=split, **FAST_OPTIONS)
    table = result.predictions.set_index("sample")
    assert result.model.origin["validation"] == "test set"
    assert table.status.tolist() == result.model.classify(X.loc[table.index]).status.tolist()
    assert table.status.nunique() == 2


def test_summary_is_at_the_saved_threshold():
    X, y = simulate_classes((40, 40), 0.7, np.random.default_rng(0))
    result = analyze(X, y, sensitivity=0.9, **FAST_OPTIONS)
    best, decision = result.summary.iloc[0], result.state.decision
    assert best.recall_tumour == pytest.approx(decision.sensitivity.value)
    assert best.recall_normal == pytest.approx(decision.specificity.value)
    assert best.recall_tumour > best.recall_normal + 0.15
    assert result.model.output.held_out.intervals["balanced_error"].value == best.balanced_error


@pytest.mark.slow
def test_intervals_at_a_threshold_cover_the_saved_model():
    rng, hits = np.random.default_rng(0), []
    for _ in range(30):
        result = analyze(*simulate_classes((60, 20), 1.0, rng), sensitivity=0.9, **FAST_OPTIONS)
        X, y = simulate_classes((500, 500), 1.0, rng)
        prediction, decision = result.model.classify(X), result.state.decision
        rates = pd.Series(prediction.predicted == y)[prediction.called].groupby(
            y[prediction.called]
        )
        intervals = decision.specificity, decision.sensitivity
        hits.append([i.low <= r <= i.high for i, r in zip(intervals, rates.mean(), strict=True)])
    assert np.mean(hits, axis=0).min() >= 0.9


@pytest.mark.slow
def test_confident_calls_are_right_with_six_samples_in_a_class():
    rng, is_wrong = np.random.default_rng(0), []
    for effect in np.tile([0.7, 0.9, 1.3], 4):
        model = analyze(*simulate_classes((60, 6), effect, rng), repeats=2, cores=1).model
        X, y = simulate_classes((500, 500), effect, rng)
        prediction = model.classify(X)
        is_wrong += list((prediction.predicted != y)[prediction.probabilities.max(axis=1) > 0.9])
    assert len(is_wrong) > 200 and np.mean(is_wrong) <= 0.1


def test_well_separated_small_classes_get_confident_calls():
    rng = np.random.default_rng(0)
    model = analyze(*simulate_classes((30, 6), 4, rng), **FAST_OPTIONS).model
    probabilities = model.classify(simulate_classes((50, 50), 4, rng)[0]).probabilities
    assert np.mean(probabilities.max(axis=1) > 0.9) > 0.9


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("threshold", [None, -1.0])
def test_probability_threshold_agrees_with_every_call(class_count, threshold):
    logits = np.random.default_rng(0).normal(0, 2, (200, class_count))
    decision = Decision(1, threshold, prevalence=0.8)
    probabilities = softmax(decision.adjust_for_prevalence(logits))[:, 1]
    reaches_threshold = probabilities >= decision.compute_probability_thresholds(logits)
    assert (reaches_threshold == (decision.assign_classes(logits) == 1)).all()


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    X, y = simulate_patients([20, 20])
    sheet = pd.DataFrame({"name": [f"Surname{i}" for i in range(len(y))], "label": y}, X.index)
    path = tmp_path_factory.mktemp("model") / "model.npz"
    analyze(X, "label", samples=sheet, **FAST_OPTIONS).model.save(path)
    return path


def test_prevalence_table_has_the_threshold(model_file):
    X = simulate_patients([3, 3], seed=1)[0]
    table = load_model(model_file).classify(X, prevalence=0.8, positive="B").to_frame()
    assert_allclose(table.threshold, 0.8)


def test_model_file_holds_no_sample_id_or_unused_column(model_file):
    with np.load(model_file) as archive:
        content = b"".join(array.tobytes() for array in archive.values())
    assert b"g399" in content and b"Surname" not in content and b"s0_0" not in content


def test_save_replaces_only_a_model(model_file, tmp_path):
    model, other_file = load_model(model_file), tmp_path / "matrix.csv"
    other_file.write_text("gene,a\n")
    adapted = model.adapt(simulate_patients([10, 10], seed=1)[0])
    for source, path in [(model, other_file), (model, tmp_path), (adapted, model_file)]:
        with pytest.raises(InputError, match="exists and is no"):
            source.save(path)
    model.save(model_file)
    assert other_file.read_text() == "gene,a\n" and not load_model(model_file).is_adapted


def test_percentiles_refer_to_the_scale_of_the_scores(model_file):
    model, X = load_model(model_file), simulate_patients([50, 50], seed=1)[0]
    direct, adapted = model.classify(X), model.classify(X, adapt="cohort")
    assert (direct.reference.source, adapted.reference.source) == ("training", "cohort")
    assert 0.25 < np.nanmedian(direct.percentiles) < 0.75
    assert np.nanmedian(adapted.percentiles) == pytest.approx(0.5, abs=0.02)
    assert np.isnan(model.classify(X, adapt="sample").percentiles).all()


def test_next_step_gives_the_distance_and_the_option(model_file):
    prediction = load_model(model_file).classify(simulate_patients([6, 6], seed=1)[0] * 1.5)
    expected = {"distance": np.median(prediction.distance), "option": "--adapt cohort"}
    assert get_remark(prediction, "next_step").values == expected


def test_one_labelled_sample_gives_no_rate(model_file, predict, tmp_path):
    X = simulate_patients([1, 0], seed=1)[0]
    (tmp_path / "sheet.csv").write_text(f"sample,label\n{X.index[0]},A\n")
    options = "--samples", tmp_path / "sheet.csv", "--label", "label"
    status, table, stderr = predict(model_file, X, *options)
    assert status == 0 and table.label.tolist() == ["A"] and "error" not in stderr
