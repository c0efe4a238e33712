"""Survival. The target has the fields `event` and `time`; a calibrated score is a log hazard."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hdlss.errors import InputError
from hdlss.metrics.concordance import SurvivalPerformance, compute_survival_performance
from hdlss.metrics.cox import CoxLikelihood
from hdlss.metrics.survival import build_survival_target, fit_baseline_hazard
from hdlss.remarks import Remark
from hdlss.tasks.contract import (
    COVARIATE_PRIOR_SD,
    MIN_SLOPE,
    SLOPE_PRIOR_SD,
    Columns,
    Targets,
    Task,
)
from hdlss.tasks.shared.cells import parse_measurements
from hdlss.tasks.shared.event_codes import interpret_event_codes
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.text_format import format_count, format_quoted_list

ROLES = ("time", "event")
# A tighter tolerance adds Newton steps, and no accuracy.
DEFAULT_METHODS = {
    "ridge": {"options": {"tol": 1e-8}},
    "weighted_ridge": {"options": {"tol": 1e-8}},
    "screened_lasso": {"options": {"tol": 1e-6}},
}
PANEL_METHOD = "forward_regression"


@dataclass(frozen=True)
class Survival(Task):
    """Losses are Cox's partial likelihood, with a baseline hazard for each cohort."""

    name = "survival"
    primary_metric = "c_index"
    chance_value = 0.5

    def parse_target(self, columns: Columns) -> np.ndarray:
        time = parse_measurements(columns["time"], "time")
        if negative_count := int((time < 0).sum()):
            raise InputError(
                f"the time is negative for {format_count(negative_count, 'sample')}, down to "
                f"{time.min():g}; correct it, or leave the cell empty to exclude the sample"
            )
        meanings = interpret_event_codes(columns["event"])
        return build_survival_target(time, [meanings[cell] for cell in columns["event"]])

    def check_column_names(self, columns: Columns, names: Mapping[str, str]) -> None:
        interpret_event_codes(columns["event"], names.get("event", ""))

    def validate_target(self, y: np.ndarray) -> None:
        if not y["event"].any():
            raise InputError(
                f"there are no events: all {len(y):,} times are censored; check that the event "
                "column has 1 for an event and 0 for a censored time"
            )
        if not np.ptp(y["time"]):
            raise InputError(f"the time is {y['time'][0]:g} for all samples; check the time column")
        if y["time"][y["event"]].min() == y["time"].max():
            raise InputError(
                "every event is at the last time, so there is no order to predict; check that the "
                "columns of the time and the event are not swapped"
            )

    def describe_target(self, columns: Columns) -> list[Remark]:
        meanings = interpret_event_codes(columns["event"])
        codes = {
            kind: [code for code in meanings if meanings[code] == is_event]
            for kind, is_event in (("event", True), ("censored", False))
        }
        event_count, sample_count = (
            sum(meanings[cell] for cell in columns["event"]),
            len(columns["event"]),
        )
        parts = [
            f"{format_quoted_list(codes[kind])} as {meaning}"
            for kind, meaning in (("event", "an event"), ("censored", "censored"))
            if codes[kind]
        ]
        text = (
            f"Read {' and '.join(parts)}: {format_count(event_count, 'event')} in "
            f"{format_count(sample_count, 'sample')}."
        )
        return [Remark("event_codes", text, values=codes | {"event_count": event_count})]

    def get_strata(self, y: np.ndarray) -> Ints:
        """Distinguish censored samples, early events and late events."""
        event_times = y["time"][y["event"]]
        is_late = y["time"] > (np.median(event_times) if len(event_times) else 0)
        return np.unique(y["event"] * (1 + is_late), return_inverse=True)[1]

    def get_required_sets(self, y: np.ndarray) -> dict[str, Mask]:
        return {"the set of events": y["event"]}

    def suggest_remedy(self, small_set_count: int) -> str:
        return "Add samples with an event"

    def count_samples(self, y: np.ndarray) -> dict[str, int]:
        return {"events": int(y["event"].sum())}

    def align_target(self, y: np.ndarray, cohorts: Ints) -> np.ndarray:
        """Replace each time by its cohort's cumulative hazard then, so the baselines coincide."""
        hazards, _ = _compute_baseline_hazards(np.zeros(len(y)), y, np.ones(len(y)), cohorts)
        return build_survival_target(hazards, y["event"])

    def compute_residuals(self, y: np.ndarray) -> Floats:
        return CoxLikelihood(y).compute_residuals(np.zeros(len(y)))[:, None]

    def compute_loss(self, scores: Floats, targets: Targets) -> float:
        loss = targets.compute_cached(_build_likelihood).compute_loss(scores[:, 0])
        return loss / float(targets.weights.sum())

    def compute_row_losses(self, scores: Floats, targets: Targets) -> Floats:
        """Compute each row's loss under Breslow's baseline hazard, over the event rate."""
        y, risk = targets.y, scores[:, 0] - scores.mean()
        cumulative, increments = _compute_baseline_hazards(risk, y, targets.weights, targets.cohort)
        log_hazards = risk + np.log(np.where(y["event"], increments, 1))
        return (cumulative * np.exp(risk) - y["event"] * log_hazards) / (y["event"].mean() or 1)

    def fit_calibration(
        self, scores: Floats, targets: Targets, recentering: float = 1.0
    ) -> tuple[float, Floats]:
        """Fit a Cox model of the scores, with a prior that they are calibrated already."""
        precision = float(targets.weights.sum()) / targets.unit_count / SLOPE_PRIOR_SD**2
        fit = targets.compute_cached(_build_likelihood).fit(scores, precision, prior_mean=1.0)
        return max(float(fit.coef[0]), MIN_SLOPE), np.zeros(1)

    def fit_covariates(
        self, scores: Floats, covariates: Floats, targets: Targets
    ) -> tuple[float, Floats, Floats]:
        """Fit a penalised Cox model."""
        likelihood, precision = _build_likelihood(targets), COVARIATE_PRIOR_SD**-2
        coef = likelihood.fit(np.column_stack([scores, covariates]), precision).coef
        if coef[0] < 0:
            coef = np.append(0, likelihood.fit(covariates, precision).coef)
        return float(coef[0]), coef[None, 1:], np.zeros(1)

    def compute_metrics(
        self,
        scores: Floats,
        y: np.ndarray,
        units: Ints,
        split: Ints | None = None,
        inflation: float = 1.0,
        strata: Ints | None = None,
    ) -> SurvivalPerformance:
        return compute_survival_performance(scores[:, 0], y, units, split, inflation, strata)


def _build_likelihood(targets: Targets) -> CoxLikelihood:
    return CoxLikelihood(targets.y, targets.weights, targets.cohort)


def _compute_baseline_hazards(
    log_hazards: Floats, y: np.ndarray, weights: Floats, cohorts: Ints
) -> tuple[Floats, Floats]:
    """Compute the cumulative baseline hazard of each row's cohort at its time, and its jump."""
    cumulative, increments = np.zeros((2, len(y)))
    for rows in (cohorts == cohort for cohort in np.unique(cohorts)):
        times, hazards = fit_baseline_hazard(log_hazards[rows], y[rows], weights[rows])
        index = times.searchsorted(y["time"][rows])
        cumulative[rows], increments[rows] = hazards[index], np.diff(hazards, prepend=0)[index]
    return cumulative, increments


TASK = Survival
