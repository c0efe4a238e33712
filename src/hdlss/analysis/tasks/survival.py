"""The tables of a survival analysis: risks, risk groups, hazard ratios and diagnostics."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtrc

from hdlss.analysis.covariate_columns import get_covariate_columns
from hdlss.analysis.tables import tabulate_intervals
from hdlss.analysis.tasks._continuous import (
    apply_fold_outputs,
    check_options,
    describe_genes,
    finalize,
    tabulate_statistics,
)
from hdlss.metrics.concordance import estimate_log_hazard_ratio, exponentiate_interval
from hdlss.metrics.cox import CoxLikelihood
from hdlss.metrics.intervals import Interval
from hdlss.metrics.survival import (
    compute_brier_score,
    compute_log_rank,
    estimate_median_follow_up,
    evaluate_step,
    fit_kaplan_meier,
)
from hdlss.utils.arrays import Floats, Ints
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState

__all__ = ["check_options", "describe_genes", "finalize"]


def describe_samples(state: AnalysisState) -> dict[str, Any]:
    """Build the columns of each sample's outcome and its mean prediction over the repeats."""
    y, (risk, groups, survival) = state.out_of_fold.sample_y, _predict_samples(state)
    return {
        "time": y["time"],
        "event": y["event"].astype(int),
        "risk": risk,
        "risk_group": [state.model.output.categories[group] for group in groups],
        "predicted_survival": survival,
    }


def describe_repeat(state: AnalysisState, rows: Ints) -> dict[str, Any]:
    """Build the column of the risks of one repeat, which are the out-of-fold `rows`."""
    return {"risk": state.out_of_fold.get_scores(BEST)[rows, 0]}


def build_tables(state: AnalysisState) -> dict[str, dict[str, Any]]:
    """Build the tables of diagnostics, hazard ratios and risk groups."""
    risk, groups, survival = _predict_samples(state)
    return {
        "diagnostics": _build_diagnostic_table(state, risk, groups, survival),
        "hazard_ratios": _build_hazard_ratio_table(state, groups),
        "risk_groups": _build_risk_group_table(state, groups, survival),
    }


def get_horizon(state: AnalysisState) -> float:
    """Return the time at which calibration is assessed: the middle one that the model reports."""
    times = state.model.output.times  # type: ignore[attr-defined]
    return float(times[len(times) // 2])


def _predict_samples(state: AnalysisState) -> tuple[Floats, Ints, Floats]:
    """Average each held-out sample's risk, risk group and survival at the horizon."""

    def predict(output: Any, scores: Floats) -> Floats:
        survival = output.compute_survival(scores, np.array([get_horizon(state)]))
        return np.column_stack([scores, output.assign_calls(scores), survival])

    means = state.out_of_fold.average_by_sample(apply_fold_outputs(state, predict))
    return means[:, 0], np.floor(means[:, 1] + 0.5).astype(int), means[:, 2]


def _build_diagnostic_table(
    state: AnalysisState, risk: Floats, groups: Ints, survival: Floats
) -> dict[str, Any]:
    """Describe the follow-up, and check calibration and proportional hazards."""
    y, horizon, targets = state.out_of_fold.sample_y, get_horizon(state), state.out_of_fold.targets
    curve = fit_kaplan_meier(y)
    cohorts = targets.cohort[np.unique(targets.sample, return_index=True)[1]]
    statistic = CoxLikelihood(y, strata=cohorts).test_proportional_hazards(risk, curve)
    null_survival = np.full(len(y), curve.evaluate(horizon))
    statistics: dict[str, Interval | float] = {
        "samples": len(y),
        "events": y["event"].sum(),
        "median_follow_up": estimate_median_follow_up(y),
        "horizon": horizon,
        "brier_score": compute_brier_score(survival, y, horizon),
        "null_brier_score": compute_brier_score(null_survival, y, horizon),
        "log_rank_p": compute_log_rank(y, groups)[1],
        "proportional_hazards_p": chdtrc(1, statistic),
    }
    return tabulate_statistics(statistics)


def _build_hazard_ratio_table(state: AnalysisState, groups: Ints) -> dict[str, Any]:
    """Estimate the hazard ratios of the risk, of the risk groups, and of the genes alone."""
    out_of_fold, names = state.out_of_fold, state.model.output.categories
    risk, rows = out_of_fold.get_scores(BEST), out_of_fold.is_scored  # as in the summary
    indicators = np.eye(len(names))[groups[out_of_fold.samples.searchsorted(out_of_fold.sample)]]
    designs = {"risk_per_sd": risk / (risk[rows].std() or 1)}
    for k in range(1, len(names)):
        if indicators[rows, 0].any() and indicators[rows, k].any():
            designs[f"{names[k]}_vs_{names[0]}"] = np.roll(indicators[:, 1:], 1 - k, axis=1)
    if state.covariates and (rule := state.model.covariates):
        genes = state.covariates.scores["genes_only"]
        genes = genes / (genes[rows].std() or 1)
        encoded = rule.encode(get_covariate_columns(state.cohort, rule.names))[out_of_fold.sample]
        designs |= {"genes_per_sd": genes, "genes_per_sd_adjusted": np.hstack([genes, encoded])}
    targets = out_of_fold.targets.select_rows(rows)
    estimates = [
        estimate_log_hazard_ratio(
            X[rows], targets.y, targets.unit, out_of_fold.inflation, targets.cohort
        )
        for X in designs.values()
    ]
    return {
        "term": list(designs),
        **tabulate_intervals({"hazard_ratio": exponentiate_interval(x)} for x, _ in estimates),
        "p_value": [p for _, p in estimates],
    }


def _build_risk_group_table(state: AnalysisState, groups: Ints, survival: Floats) -> dict[str, Any]:
    """Compare the predicted survival of each risk group at the horizon with the observed."""
    y, horizon, indices = state.out_of_fold.sample_y, get_horizon(state), np.unique(groups)
    curves = [fit_kaplan_meier(y[groups == index]) for index in indices]
    observed = [
        Interval(
            *(float(evaluate_step(c.time, x, horizon, 1)) for x in (c.survival, c.low, c.high))
        )
        for c in curves
    ]
    return {
        "risk_group": [state.model.output.categories[index] for index in indices],
        "samples": np.bincount(groups)[indices],
        "events": [int(curve.events.sum()) for curve in curves],
        "median_survival": [curve.median for curve in curves],
        "time": [horizon] * len(curves),
        "predicted_survival": [survival[groups == index].mean() for index in indices],
        **tabulate_intervals({"observed_survival": interval} for interval in observed),
    }
