"""The positive class, the threshold and the prevalence."""

import io

import numpy as np
import pandas as pd
import pytest
from analysis_support import build_raw_dataset, run_analysis, simulate_log_values, write_inputs
from numpy.testing import assert_allclose

from hdlss.analysis.checks.decision import check
from hdlss.cli import main
from hdlss.errors import InputError
from hdlss.model.decision import compute_predictive_values, infer_positive_class

Y = np.arange(100) % 2
CLASSES = ["cancer", "normal"]


def simulate_dataset(seed, y=Y):
    return build_raw_dataset(simulate_log_values(y, shift=0.8, seed=seed), y, CLASSES)


def analyze_with_decision(seed, **settings):
    return run_analysis(simulate_dataset(seed), {"dwd": {}}, seed=seed, permutations=19, **settings)


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (["Normal", "Tumour"], 1),
        (["AD", "healthy_control"], 0),
        (["non-responder", "responder"], 1),
        (["ER+", "ER-"], 0),
        (["0", "1"], 1),
        (["abnormal", "normal"], 0),
        (["ALL", "AML"], None),
        (["a", "b", "control"], None),
    ],
)
def test_infer_positive_class_skips_control_names(classes, positive):
    assert infer_positive_class(classes) == positive


def test_predictive_values_match_confusion_matrix():
    # Of 1,000 people 50 are ill: 45 are found, and 190 of the others are alarmed.
    assert_allclose(compute_predictive_values(0.9, 0.8, 0.05), [45 / 235, 760 / 765])


@pytest.mark.slow
@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_requested_rate_holds_on_new_samples(measure):
    y, reached, reported = np.full(400, int(measure == "specificity")), [], []
    for seed in range(30):
        result, fresh = (
            analyze_with_decision(seed, **{measure: 0.9}),
            simulate_dataset(1000 + seed, y),
        )
        prediction = result.model.classify(fresh.values, fresh.genes)
        reached.append(np.mean(prediction.calls[prediction.called] == y[0]))
        reported.append(result.state.decision.measures[measure].value)
    print(f"{measure}: reached {np.mean(reached):.3f}, reported {np.mean(reported):.3f}")
    assert_allclose([np.mean(reached), np.mean(reported)], 0.9, atol=0.03)


def test_decision_metrics_match_prediction_table():
    result = analyze_with_decision(0, sensitivity="95%", prevalence=0.1)
    calls = result.predictions.query("status == 'ok'").groupby("label")["repeat1_at_threshold"]
    found = calls.apply(lambda cells: (cells == cells.name).mean())
    measures = result.state.decision.measures
    assert_allclose([measures["sensitivity"].value, measures["specificity"].value], found)
    assert found["cancer"] == pytest.approx(result.summary["recall_cancer"][0])
    assert "positive predictive value" in list(check(result.state))[1].text


def test_prevalence_adjusts_probabilities_but_not_calls(tmp_path, capsys):
    analyze_with_decision(0, sensitivity=0.9).model.save(path := tmp_path / "model.npz")
    inputs = write_inputs(simulate_dataset(1), tmp_path)

    def run_predict(*options):
        assert main(["predict", str(path), *inputs, *options]) == 0
        out, remarks = capsys.readouterr()
        return pd.read_csv(io.StringIO(out), sep="\t").dropna(), remarks

    (even, _), (rare, remarks) = run_predict(), run_predict("--prevalence", "2%")
    odds = even["p_cancer"] / even["p_normal"] * 2 / 98
    assert_allclose(rare["p_cancer"], odds / (1 + odds), rtol=1e-4)
    assert rare["predicted"].equals(even["predicted"])
    threshold = float(remarks.split("from a probability of ")[1].split(".\n")[0])
    assert ((rare["p_cancer"] >= threshold) == (rare["predicted"] == "cancer")).all()
    assert f"Misclassified {(rare['predicted'] != rare['label']).sum()} of" in remarks
    assert "positive predictive value" in remarks


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensitivity": 0.9}, "say with --positive"),
        ({"positive": "C"}, "no class 'C'"),
        ({"positive": "a", "sensitivity": 0.9, "specificity": 0.9}, "give one"),
        ({"prevalence": 5}, "prevalence"),
    ],
)
def test_invalid_decision_options_raise(settings, message):
    with pytest.raises(InputError, match=message):
        run_analysis(build_raw_dataset(simulate_log_values(Y), Y), **settings)


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_separable_classes_keep_zero_threshold(measure):
    result = run_analysis(
        build_raw_dataset(simulate_log_values(Y, shift=4), Y, CLASSES),
        {"dwd": {}},
        **{measure: 0.9},
    )
    assert result.model.output.decision.threshold == 0
    assert [found.value for found in result.state.decision.measures.values()] == [1, 1]
