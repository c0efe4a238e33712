"""The stage that tests for a signal, adjusting for technical differences between the samples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hdlss.analysis.confounding import equalization
from hdlss.analysis.confounding.association import PermutationScheme
from hdlss.analysis.confounding.differences import (
    EXPLAINS,
    INFLATES,
    NO_SIGNAL,
    PERSISTS,
    Difference,
    Evidence,
)
from hdlss.analysis.confounding.sheet import (
    REPORTING_ALPHA,
    StratifiedTest,
    assess_batches,
    assess_columns,
    parse_sheet_columns,
)
from hdlss.analysis.confounding.summaries import (
    TechnicalSummary,
    compute_integer_fractions,
    compute_technical_summaries,
)
from hdlss.analysis.linear_models import compute_fractional_ranks
from hdlss.analysis.options import Options
from hdlss.analysis.permutation import PermutationTest
from hdlss.analysis.targets import build_target
from hdlss.metrics.intervals import ALPHA
from hdlss.solvers.permutations import encode_items
from hdlss.steps import normalize, standardize
from hdlss.steps.contract import Samples, apply_steps
from hdlss.utils.arrays import Floats
from hdlss.utils.blocks import select_columns_inplace
from hdlss.utils.scales import LINEAR_SCALES
from hdlss.utils.seeds import derive_rng
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.detection_bias import (
    estimate_detection_limits,
    find_undetected,
    select_detected_genes,
)
from hdlss.validation.plan import CrossValidationPlan

STRATUM_ROLES = ("batch", "cohort", "split")  # targets are exchanged only within these
ADJUSTED_ALPHA = 0.02  # the level of a test that relies on an adjustment, which is never exact
MAX_AUC_DROP = 0.2  # a technical difference that accounts for more inflates the signal


@dataclass(frozen=True)
class SummaryScreen:
    """The technical summaries of `samples`, tested against the target."""

    samples: Samples
    step: normalize.Normalization
    summaries: list[TechnicalSummary]
    p_values: dict[str, float]  # by kind, only of the summaries that are significant at ALPHA


def assess_confounding(
    dataset: AnalysisDataset, plan: CrossValidationPlan, options: Options
) -> Evidence:
    """Run the permutation test on `dataset`, and assess each candidate confounder.

    All samples are preprocessed together, which no model may do. The preprocessing uses the
    target only to match depths, which removes a difference and cannot create one.
    """
    rng = derive_rng(options.seed, options.experiment, "permutations")
    target = build_target(dataset)
    roles = [dataset.columns.get(role, [""] * len(dataset.y)) for role in STRATUM_ROLES]
    scheme = PermutationScheme(
        target, plan.independent_units, encode_items(zip(*roles, strict=True)), rng
    )
    tester = StratifiedTest(scheme, options.permutations)

    samples = Samples(
        dataset.values.astype(np.float32, copy=False),
        np.arange(len(dataset.genes)),
        scale=dataset.scale,
        listed=dataset.listed,
        reference=dataset.reference,
    )
    screen = _screen_summaries(samples, scheme)
    values, adjustments = _equalize_samples(screen, scheme)
    test = tester.run(values)
    associated = [s for s in screen.summaries if screen.p_values.get(s.kind, 1) <= REPORTING_ALPHA]
    attainable_p = max(test.min_p, 1 / (test.permutations + 1))
    level = float(np.clip(attainable_p, ADJUSTED_ALPHA, ALPHA)) if associated else ALPHA

    differences = list(_assess_summaries(associated, screen, tester, test, level))
    for role in sorted({"batch", "cohort"} & set(dataset.columns)):
        differences += assess_batches(role, dataset, tester, test, values)
    columns = parse_sheet_columns(dataset, target, options.covariates or [])
    differences += assess_columns(columns, dataset, tester, test, values, test.p <= level)
    return Evidence(
        test, level, adjustments, screen.summaries, differences, len(columns), target.wording
    )


def _screen_summaries(samples: Samples, scheme: PermutationScheme) -> SummaryScreen:
    """Test each summary against the target, with and without the genes most associated with it.

    A few markers can move a summary, whereas an artefact acts on most genes. The exception is a
    detection limit, which is therefore tested by itself.
    """

    def compute_p(values: Floats) -> float:
        return scheme.compute_association_p(compute_fractional_ranks(values)[:, None])

    step, values = normalize.fit(samples), samples.values
    summaries = compute_technical_summaries(values, step)
    p_values = {s.kind: p for s in summaries if (p := compute_p(s.values)) <= ALPHA}
    contrasts = scheme.target.contrasts
    for trimmed in compute_technical_summaries(values, step, contrasts) if p_values else []:
        if trimmed.kind not in p_values or compute_p(trimmed.values) <= ALPHA:
            continue
        if not trimmed.is_fraction or compute_p(estimate_detection_limits(values, step)) > ALPHA:
            del p_values[trimmed.kind]
    return SummaryScreen(samples, step, summaries, p_values)


def _equalize_samples(screen: SummaryScreen, scheme: PermutationScheme) -> tuple[Floats, list[str]]:
    """Return standardised values without the differences of `screen`, and the adjustments made."""
    adjustments, samples, step = [], screen.samples, screen.step
    has_reads = (
        step.scale in LINEAR_SCALES and compute_integer_fractions(samples.values).mean() > 0.5
    )
    if has_reads and "depth" in screen.p_values and len(step.reference):
        depths = np.exp2(step.compute_log_size_factors(samples.values))
        counts = equalization.downsample_counts(
            samples.values, depths, scheme.target.levels, scheme.rng
        )
        screen = _screen_summaries(replace(samples, values=counts), scheme)
        samples, step = screen.samples, screen.step
        adjustments.append("downsampling the counts to matched depths")
    undetected = find_undetected(samples.values, step) if "detection" in screen.p_values else None
    logs = apply_steps([step], samples, overwrite=bool(adjustments))  # `counts` is a copy
    if not screen.p_values:
        return _standardize_in_place(logs)[0], adjustments

    usable = np.ones(len(samples.genes), bool)
    if undetected is not None:
        usable &= select_detected_genes(logs.values, undetected)
    if "missing" in screen.p_values:
        usable &= select_detected_genes(logs.values, np.isnan(logs.values))
    if not usable.all():
        adjustments.append("leaving out the features near the detection limit")
    values, scaling = _standardize_in_place(replace(logs, listed=None))
    usable = usable[scaling.kept]
    if not usable.any():
        return np.zeros((len(values), 1)), adjustments
    values = select_columns_inplace(values, np.flatnonzero(usable))
    equalization.remove_trends(values, scaling.center[usable], scaling.spread[usable])
    equalization.normalize_sample_norms(values)
    adjustments.append("removing each sample's trend with abundance and equalising the noise")
    if samples.listed is not None:  # last, because a trend cannot be estimated from a few genes
        values = values[:, np.isin(scaling.kept[usable], samples.listed)]
    return values if values.size else np.zeros((len(values), 1)), adjustments


def _standardize_in_place(logs: Samples) -> tuple[Floats, standardize.Standardize]:
    step = standardize.fit(logs)
    return step.apply_inplace(logs).values, step


def _assess_summaries(
    summaries: list[TechnicalSummary],
    screen: SummaryScreen,
    tester: StratifiedTest,
    test: PermutationTest,
    level: float,
) -> Iterator[Difference]:
    """Assess `summaries` by comparing the adjusted `test` with one on unadjusted values."""
    if not summaries:
        return
    status = PERSISTS if test.p <= level else NO_SIGNAL
    if test.p > level or test.statistics[0] < 1 - MAX_AUC_DROP:
        unadjusted = tester.run(_standardize_in_place(screen.step.apply(screen.samples))[0])
        if test.p > level and unadjusted.p <= ALPHA:
            status = EXPLAINS
        elif test.p <= level and unadjusted.statistics[0] - test.statistics[0] > MAX_AUC_DROP:
            status = INFLATES
    target = tester.scheme.target
    large = [summary for summary in summaries if summary.has_large_effect(target)]
    for summary in large or summaries:
        # Biology changes spread, noise and the level of log values as often as artefacts do.
        is_depth = summary.kind == "depth" and screen.samples.scale != "log"
        is_technical = summary.is_fraction or is_depth
        warning = bool(large and is_technical) or status in (EXPLAINS, INFLATES)
        text = summary.describe_effect(target)
        yield Difference(summary.kind, summary.name, text, status, warning, [])
