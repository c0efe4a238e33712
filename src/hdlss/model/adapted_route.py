"""Prediction for samples from another laboratory or platform."""

from dataclasses import replace

import numpy as np

from hdlss.errors import InputError
from hdlss.model.new_samples import NewSamples
from hdlss.model.novelty import NoveltyDetector
from hdlss.model.parts import Gate, ModelParts, compute_missing_limit
from hdlss.model.platform import (
    Platform,
    compute_correlations,
    describe_gene_shortage,
    impute_by_column_means,
    infer_scale,
)
from hdlss.model.prediction import Adaptation, Prediction, describe_no_calls
from hdlss.remarks import Remark
from hdlss.solvers.permutations import encode_items
from hdlss.tasks.contract import Columns, Targets
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import compute_column_means
from hdlss.utils.text_format import format_count, quote_text

ROUTES = ("cohort", "sample")
MIN_COHORT_SIZE = 10
MIN_CALLS_PER_CLASS = 4  # for the detector of an adapted model to learn the classes
DETECTOR_FOLDS = 5
# For each column of `Platform.compute_distances`.
DISTANCE_REASONS = (
    "has values that follow none of the patterns of the training samples, as in noise",
    "does not show the pattern of any of the model's classes",
    "is unlike the other samples of its cohort",
)


def predict_adapted(model: ModelParts, new: NewSamples, route: str) -> Prediction:
    """Adapt `model` to `new` by `route`, one of ROUTES, and apply it."""
    if route not in ROUTES:
        raise InputError(f"adapt is {route!r}; it must be 'cohort' or 'sample'")
    if not model.profile:
        raise InputError(
            "this model is from an earlier release, and cannot be adapted; `hdlss rerun` on its "
            "directory makes one that can"
        )
    reasons = [describe_gene_shortage(model.profile, ~np.isnan(sample)) for sample in new.values]
    if all(reasons):
        raise InputError(
            f"too few genes are shared: sample {quote_text(new.ids[0])} {reasons[0]}; check the "
            "ids of the genes, and give --annotation for probes"
        )
    is_constant = np.fmin.reduce(new.values, axis=1) == np.fmax.reduce(new.values, axis=1)
    for row in np.flatnonzero(is_constant & (len(model.genes) > 2)):
        reasons[row] = reasons[row] or "has one value for all genes"
    unknown = np.full(len(reasons), np.nan)
    scores = np.full((len(reasons), model.output.output_count), np.nan)
    pending = Prediction(model, new, scores, reasons, unknown, unknown, new.remarks)
    prediction = _adapt_to_cohort(pending) if route == "cohort" else _adapt_to_samples(pending)
    remarks = describe_no_calls(new.ids, prediction.reasons)
    if (prediction.distance > 1).any():
        text = (
            "Check the ids of the genes, and the tissue and quality of the samples without a call. "
            "Adaptation allows for another platform, but not for another kind of sample."
        )
        remarks.append(Remark("next_step", text, warning=True))
    return replace(prediction, remarks=remarks + prediction.remarks)


def build_adapted_model(prediction: Prediction, columns: Columns) -> ModelParts:
    """Build the adapted model of `prediction`, with a gate that is fitted to its samples.

    `columns` may hold their groups, and the outcomes on which the output is recalibrated.
    """
    assert prediction.adaptation
    if (called_count := prediction.called.sum()) < MIN_COHORT_SIZE:
        raise InputError(
            f"an adapted model needs {MIN_COHORT_SIZE} samples or more with a call, and there are "
            f"{called_count}; use --adapt sample until you have more"
        )
    rows = np.flatnonzero(prediction.called)
    rows = rows[np.argsort([prediction.samples.ids[row] for row in rows], kind="stable")]
    values, model = prediction.samples.values[rows], prediction.adaptation.models[rows[0]]
    is_single_sample = prediction.adaptation.route == "sample"
    platform = Platform(prediction.model, _find_measured(values), model.scale, is_single_sample)
    common, adapter = platform.to_common_scale(values), platform.adapter
    if is_single_sample:
        shrinkage = np.median(adapter.compute_shrinkage(_impute(common, adapter.centre)))
        model = platform.build_model(adapter.build_sample_rule(), "sample", float(shrinkage))

    classes = prediction.scores[rows].argmax(axis=1)
    groups = columns.get("group")
    units = encode_items([groups[row] for row in rows.tolist()]) if groups else np.arange(len(rows))
    folds = (units if units.max() > 1 else np.arange(len(rows))) % DETECTOR_FOLDS
    if np.bincount(classes, minlength=model.output.output_count).min() >= MIN_CALLS_PER_CLASS:
        detector = NoveltyDetector.fit(common, classes, folds)
    else:  # so that a later sample of a class that is rare or absent here still gets its call
        detector = NoveltyDetector.fit(common, 0 * classes, folds, adapter.class_differences)
    shares = model.gate.weight_shares
    missing_limit = compute_missing_limit(np.isnan(values) @ shares)
    scores, output = prediction.scores[rows], replace(model.output, held_out=None)
    if output.has_outcomes(columns):
        target = output.parse_target(columns)
        y, known = target.y[rows], np.flatnonzero(target.is_known[rows])
        if len(known):
            targets = Targets(y[known], known, units[known], np.zeros(len(known), int))
            output = output.recalibrate(scores[known], targets)
    gate = Gate(shares, missing_limit, detector)
    return replace(model, gate=gate, output=output.refer_to_cohort(scores))


def _adapt_to_samples(pending: Prediction) -> Prediction:
    """Score each called sample of `pending` by a rule that depends only on its genes and scale."""
    model, new, scores = pending.model, pending.samples, pending.scores.copy()
    assert model.profile
    rows_by_platform: dict[tuple[bytes, str], list[int]] = {}
    for row in np.flatnonzero(pending.called).tolist():
        if not (rows_by_platform and model.profile.ranked):  # ranks depend only on Ct or not
            scale = new.scale or infer_scale(model, new.values[row, None])
        missing_pattern = np.packbits(np.isnan(new.values[row])).tobytes()
        rows_by_platform.setdefault((missing_pattern, scale), []).append(row)
    models, shared_count, used_count = [model] * len(scores), 0, 0
    distances = np.zeros((len(scores), len(DISTANCE_REASONS)))
    for (_, scale), rows in rows_by_platform.items():
        platform = Platform(model, ~np.isnan(new.values[rows[0]]), scale, is_single_sample=True)
        common = platform.to_common_scale(values := _take_rows(new.values, rows))
        rule = platform.adapter.build_sample_rule()
        shrinkage = platform.adapter.compute_shrinkage(common)
        distances[rows] = platform.compute_distances(values, common, is_cohort=False)
        scores[rows] = platform.compute_scores(rule, common) * shrinkage[:, None]
        adapted_model = platform.build_model(rule, "sample")
        for row in rows:
            models[row] = adapted_model
        shared_count = max(shared_count, len(platform.step.shared))
        used_count = max(used_count, common.shape[1])
    adaptation = Adaptation("sample", shared_count, used_count, models)
    prediction = replace(pending, scores=scores, adaptation=adaptation)
    if rows_by_platform:
        prediction = prediction.add_remarks(
            [_describe_adaptation(adaptation, "each sample on its own")]
        )
    return _apply_gate(prediction, np.flatnonzero(pending.called), distances[pending.called])


def _adapt_to_cohort(pending: Prediction) -> Prediction:
    """Score the called samples of `pending` by a rule that is fitted to them as a cohort."""
    model, new, rows = pending.model, pending.samples, np.flatnonzero(pending.called)
    assert model.profile
    if len(rows) < MIN_COHORT_SIZE:
        return _fall_back(pending, f"A cohort needs {MIN_COHORT_SIZE} samples, and has {len(rows)}")
    values = _take_rows(new.values, rows)
    if describe_gene_shortage(model.profile, measured := _find_measured(values)):
        return _fall_back(pending, "Too few genes were measured in most samples of the cohort")
    scale = new.scale or infer_scale(model, values)
    platform = Platform(model, measured, scale, is_single_sample=False)
    common, reasons = platform.to_common_scale(values), list(pending.reasons)
    is_outlier = _find_outliers(common, model.profile.ranked)
    for row in rows[is_outlier]:
        reasons[row] = "is unlike the other samples of its cohort, or lacks most of their genes"
    pending = replace(pending, reasons=reasons)
    rows, common = rows[~is_outlier], common[~is_outlier]
    if len(rows) >= MIN_COHORT_SIZE:
        values, imputed = _take_rows(new.values, rows), impute_by_column_means(common)
        pending = _apply_gate(pending, rows, platform.compute_distances(values, imputed, True))
        rows, common = rows[pending.called[rows]], common[pending.called[rows]]
    if len(rows) < MIN_COHORT_SIZE:
        return _fall_back(pending, f"Only {format_count(len(rows), 'sample')} can form a cohort")

    common = impute_by_column_means(common)
    fit = platform.adapter.fit_cohort_rule(common)
    if fit.rule:
        scores = pending.scores.copy()
        scores[rows] = platform.compute_scores(fit.rule, common) * fit.shrinkage
        models = [platform.build_model(fit.rule, "cohort")] * len(scores)
        adaptation = Adaptation("cohort", len(platform.step.shared), common.shape[1], models)
        remark = _describe_adaptation(adaptation, f"this cohort of {len(rows):,} samples")
        prediction = replace(pending, scores=scores, adaptation=adaptation).add_remarks([remark])
    else:
        prediction = _adapt_to_samples(pending)
    assert prediction.adaptation
    adaptation = replace(prediction.adaptation, mix=fit.mix, agreement=fit.agreement)
    return replace(prediction, adaptation=adaptation).add_remarks(fit.remarks)


def _apply_gate(prediction: Prediction, rows: Ints, distances: Floats) -> Prediction:
    """Record the `distances` of `rows`, and withdraw the calls of those beyond the limit."""
    scores, distance = prediction.scores.copy(), prediction.distance.copy()
    reasons, distance[rows] = list(prediction.reasons), distances.max(axis=1)
    for row, own_distances in zip(rows, distances, strict=True):
        if distance[row] > 1:
            scores[row], reasons[row] = np.nan, DISTANCE_REASONS[np.argmax(own_distances > 1)]
    return replace(prediction, scores=scores, reasons=reasons, distance=distance)


def _fall_back(pending: Prediction, cause: str) -> Prediction:
    """Take the sample route for `pending`, with a remark that names the `cause`."""
    text = f"{cause}, so each sample is taken alone, as with --adapt sample."
    remarks = [Remark("small_cohort", text)] if pending.called.any() else []
    return _adapt_to_samples(pending.add_remarks(remarks))


def _describe_adaptation(adaptation: Adaptation, target: str) -> Remark:
    """Report that the model was adapted to `target`, and on how many genes."""
    shared_count, used_count = adaptation.shared_genes, adaptation.used_genes
    text = (
        f"Adapted the model to {target}, using {used_count:,} of the "
        f"{format_count(shared_count, 'shared gene')}."
    )
    values = {"route": adaptation.route, "shared_genes": shared_count, "used_genes": used_count}
    return Remark("adapted", text, values=values)


def _find_outliers(common: Floats, ranked: bool) -> Mask:
    """Find the rows of `common` that lack most genes, or the gene order that the others share."""
    means = compute_column_means(common, float)
    correlations = compute_correlations(_impute(common, means), means)
    median = np.median(correlations)
    lacks_order = ranked & (median > 0.6) & (correlations < median / 3)
    return (np.isnan(common).mean(axis=1) > 0.5) | lacks_order


def _find_measured(values: Floats) -> Mask:
    """Find the columns of `values` that are measured in at least half of the rows."""
    return 2 * np.isnan(values).sum(axis=0, dtype=np.int32) <= len(values)


def _impute(values: Floats, defaults: Floats) -> Floats:
    """Replace each NaN in `values` by its column's entry in `defaults`."""
    return np.where(np.isnan(values), defaults, values)


def _take_rows(values: Floats, rows: Ints | list[int]) -> Floats:
    """Return the ascending `rows` of `values`, without a copy if they are all rows."""
    return values if len(rows) == len(values) else values[rows]
