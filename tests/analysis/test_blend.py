"""`best` as a blend, the model that it gives, and its tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from analysis_support import (
    build_test_dataset,
    build_test_plan,
    parse_pipelines,
    run_analysis,
    simulate_log_values,
)
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from hdlss import load_model
from hdlss.analysis.blend import Blender
from hdlss.methods.contract import Linear
from hdlss.validation.plan import OUTER
from hdlss.validation.preparation import PreparedSplit
from hdlss.validation.scores import cross_validate
from hdlss.validation.tuning import select_final_rows

Y = np.arange(40) % 2


def run_cross_validation(y, entries=None, shift=0.8, **options):
    dataset, pipelines = (
        build_test_dataset(simulate_log_values(y, shift=shift, **options), y),
        parse_pipelines(entries),
    )
    plan = build_test_plan(dataset)
    return dataset, plan, pipelines, cross_validate(dataset, plan, pipelines)


def index_by_method(scores):
    return {each.method: each for each in scores}


def select_best_blend(scores, pipelines, rows):
    return Blender(index_by_method(scores), rows).fit_blend(pipelines)


def test_blend_matches_reference_formula(monkeypatch):
    monkeypatch.setattr("hdlss.analysis.blend.MIN_SHARE", 0)
    _, _, pipelines, scores = run_cross_validation(np.arange(45) % 3, shift=1.2)
    inner, outer = scores[0].rows["inner_of"] == 0, scores[0].rows["inner_of"] == OUTER
    indicators = np.eye(3)[scores[0].rows["label"][inner]]
    smoothing = 1 / (4 * 12 + 2)
    targets = indicators * (1 - smoothing) + (1 - indicators) * smoothing / 2

    def fit_calibration(values, offsets):
        def loss(p):
            return -(targets * log_softmax(p[0] * values[inner] + offsets * p[1:], axis=1)).sum()

        solution = minimize(loss, [1, 0, 0, 0], method="BFGS", tol=1e-10).x
        return solution[0], solution[1:] - solution[1:].mean()

    def average_logits(logits):
        likelihoods = [(indicators * log_softmax(each[inner], axis=1)).sum() for each in logits]
        return np.tensordot(softmax(0.2 * np.array(likelihoods)), logits, 1)

    mean = average_logits(
        [average_logits([fit_calibration(v, 0)[0] * v for v in s.values]) for s in scores]
    )
    temperature, shifts = fit_calibration(mean, 1)
    expected = temperature * mean[outer] + shifts / 2
    assert_allclose(
        select_best_blend(scores, pipelines, inner).predict(index_by_method(scores), outer),
        expected,
        atol=2e-3,
    )


def test_uninformative_method_gets_no_share():
    _, _, pipelines, scores = run_cross_validation(Y, {"dwd": {}, "rda": {}}, shift=3)
    noise = np.random.default_rng(0).normal(size=scores[0].values.shape)
    blend = select_best_blend(
        [replace(scores[0], values=noise), scores[1]], pipelines, select_final_rows(scores[0])
    )
    assert blend.shares == {"rda": pytest.approx(1)}


@pytest.mark.parametrize(
    ("entries", "linear"),
    [(None, True), ({"dwd": {"options": {"kernel": "rbf"}}, "rda": {}}, False)],
)
def test_saved_model_equals_sum_of_members(entries, linear, tmp_path):
    dataset, plan, pipelines, _ = run_cross_validation(Y, entries, genes=30)
    result = run_analysis(dataset, entries)
    blend = result.state.out_of_fold.final_blend
    full_split = replace(plan.splits[0], train=np.arange(40), test=np.arange(40))
    training, values = PreparedSplit(dataset, full_split, pipelines[0].steps).gene_space
    rules = {pipeline.name: pipeline.fit(training) for pipeline in pipelines}
    parts = [m.factor * rules[m.method][m.index].scores(values) for m in blend.members]

    result.model.save(tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    assert len(model.origin["shares"]) > 1
    assert isinstance(model.scorer.rule, Linear) == linear
    expected = softmax(sum(parts) + blend.offsets, axis=1)
    assert_allclose(model.predict_proba(dataset.values, dataset.genes), expected, atol=1e-4)


def test_blend_excludes_incompatible_pipelines():
    entries = {
        "mine": {"classifier": "sklearn.linear_model.RidgeClassifier"},
        "dwd": {},
        "raw": {"method": "dwd", "standardize": False},
        "rda": {},
    }
    result = run_analysis(build_test_dataset(simulate_log_values(Y, shift=1), Y), entries)
    for shares in [*result.state.out_of_fold.shares, result.model.origin["shares"]]:
        assert set(shares) <= {"dwd", "rda"} or set(shares) == {"raw"}
    assert set(result.summary["method"]) == {"best", *entries}


def test_gene_table_reports_class_direction_and_effect():
    y, values = np.arange(90) % 3, np.random.default_rng(0).normal(size=(90, 400))
    values[y == 0, :60] += 6
    values[y == 1, 60] += 3
    values[y == 2, 61] -= 3
    genes = run_analysis(build_test_dataset(values, y), None).genes.set_index("gene")
    up, down = genes.loc["g00060"], genes.loc["g00061"]
    assert (up["class"], up.direction, up.favours, up.chosen) == ("B", "up", "B", 1)
    assert (down["class"], down.direction, down.favours, down.chosen) == ("C", "down", "", 1)
    assert down.weight == down.weight_C < 0
    assert down.difference == pytest.approx(values[y == 2, 61].mean() - values[y < 2, 61].mean())
    assert down.effect_size == pytest.approx(-3, abs=0.7)


def test_summary_error_matches_prediction_table():
    y = np.repeat([0, 1], [12, 28])
    result = run_analysis(build_test_dataset(simulate_log_values(y, shift=0.9), y), repeats=3)
    table, best = result.predictions, result.summary.iloc[0]
    wrong = pd.concat([table[f"repeat{r}_predicted"] != table.label for r in (1, 2, 3)], axis=1)
    assert 0 < wrong.mean(axis=None) == pytest.approx(best.error)
    assert wrong.groupby(table.label).mean().mean(axis=None) == pytest.approx(best.balanced_error)
    assert_allclose(wrong.mean(axis=1), table.missed)
    assert sorted(set(table.repeat2_fold)) == [1, 2, 3, 4, 5]
