"""Prediction for samples from the training platform, each on its own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hdlss.data.scale import detect_scale
from hdlss.errors import InputError
from hdlss.model.adapted_route import MIN_COHORT_SIZE
from hdlss.model.format1 import PerMillion
from hdlss.model.new_samples import NewSamples
from hdlss.model.parts import ModelParts
from hdlss.model.prediction import Prediction, describe_no_calls
from hdlss.remarks import Remark
from hdlss.steps.contract import apply_steps
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.scales import LINEAR_SCALES, SCALES
from hdlss.utils.text_format import format_percent, format_quoted_list, quote_text

MIN_LIBRARY_COVERAGE = 0.5
# For format 1, in multiples of a typical training sample's distance from the training mean.
SCALE_CHECK_DISTANCE, WARNING_DISTANCE = 2.0, 4.0
MAX_MEDIAN_DISTANCE = 0.7  # held-out samples have a median of about 0.2
NOVEL_REASON = "is unlike the training samples"


def predict_directly(model: ModelParts, new: NewSamples) -> Prediction:
    """Apply `model` to `new`. A defect of all samples is an error, and any other costs one call."""
    detector, detects_scale = model.gate.detector, _detects_scale(model)
    are_both_linear = detector and {new.scale, model.scale} <= set(LINEAR_SCALES)
    if new.scale and new.scale != model.scale and not (are_both_linear or detects_scale):
        raise InputError(
            f"{_describe_scale(model)}, but these are {SCALES[new.scale]}; {_format_advice(model)}"
        )
    is_missing = model.scorer.find_missing(new.values) | ~new.has_gene
    missing = is_missing @ model.gate.weight_shares if is_missing.any() else np.zeros(len(new.ids))
    shortages = _describe_shortages(model, is_missing, missing)
    options = {"scale": new.scale} if detects_scale else {}
    normalized = model.scorer.normalization.apply(model.schema.wrap_values(new.values), **options)
    if len(getattr(model.scorer.normalization, "censored", [])):
        normalized.values[is_missing] = np.nan  # an absent gene is not below the detection limit
    preprocessed = apply_steps(model.scorer.steps, normalized).values
    if detector:
        distance = detector.compute_distances(normalized.values)
        is_suspect, remarks = distance > 1, list[Remark]()
    else:
        distance = np.full(len(new.ids), np.nan)
        is_suspect, remarks = _screen_without_detector(model, new, preprocessed)
    is_suspect &= not (new.scale or detects_scale)
    defects = [
        shortage or (_describe_scale_mismatch(model, values) if suspect else "")
        for shortage, suspect, values in zip(shortages, is_suspect, new.values, strict=True)
    ]
    if all(defects):
        hint = "" if shortages[0] else f" (--scale {model.scale} says that they are)"
        raise InputError(
            f"sample {quote_text(new.ids[0])} {defects[0]}; {_format_advice(model, hint)}"
        )

    reasons = [
        defect or (NOVEL_REASON if d > 1 else "")
        for defect, d in zip(defects, distance, strict=True)
    ]
    scores = model.scorer.compute_scores(preprocessed)
    scores[np.array(reasons, bool)], distance[np.array(shortages, bool)] = np.nan, np.nan
    prediction = Prediction(model, new, scores, reasons, distance, missing, new.remarks + remarks)
    return prediction.add_remarks(_iter_warnings(prediction))


def _iter_warnings(prediction: Prediction) -> Iterator[Remark]:
    """Yield warnings on the missing calls, the median distance and the imputed genes."""
    called, ids = prediction.called, prediction.samples.ids
    if not called.all():
        yield from describe_no_calls(ids, prediction.reasons)
        yield _suggest_next_step(prediction)
    distances = prediction.distance[~np.isnan(prediction.distance)]
    median = float(np.median(distances)) if len(distances) >= MIN_COHORT_SIZE else 0
    if called.any() and median > MAX_MEDIAN_DISTANCE:
        text = (
            f"These samples as a whole differ from the training data: their median distance is "
            f"{median:.2f}, where the limit is 1. Do not trust those calls that were made. If the "
            "samples were measured elsewhere, add --adapt cohort."
        )
        yield Remark("shifted_cohort", text, warning=True, values={"median_distance": median})
    if (imputed := prediction.missing * called).any():
        share, sample = float(imputed.max()), ids[imputed.argmax()]
        text = (
            f"Missing genes hold up to {format_percent(share)} of the model's weight (in sample "
            f"{quote_text(sample)}). They take their training means."
        )
        yield Remark("imputed_genes", text, warning=True, values={"share": share, "sample": sample})


def _detects_scale(model: ModelParts) -> bool:
    """Test whether `model` detects each sample's scale, as one of several cohorts does."""
    return model.scorer.normalization.kind_name == "align"


def _describe_scale(model: ModelParts) -> str:
    verb = "adapted to" if model.is_adapted else "trained on"
    return f"the model was {verb} {SCALES[model.scale]}"


def _format_advice(model: ModelParts, hint: str = "") -> str:
    """Format the end of an error message about incompatible values, with an optional `hint`."""
    adapt = ", or add --adapt cohort if they were measured elsewhere" if model.profile else ""
    return f"give values that are measured and processed as the training data were{hint}{adapt}"


def _suggest_next_step(prediction: Prediction) -> Remark:
    """Say how far off the samples without a call in `prediction` are, and what to do about it."""
    text = (
        "Check the ids of the genes, and the tissue, quality and processing of the samples without "
        "a call. They may also be of a kind that the model has not seen."
    )
    values: dict[str, Any] = {}
    if len(distances := prediction.distance[prediction.distance > 1]):
        values["distance"] = median = float(np.median(distances))
        text = f"Their median distance is {median:.1f}, where the limit is 1. {text}"
    if prediction.model.profile:
        route = "cohort" if np.sum(~prediction.called) >= MIN_COHORT_SIZE else "sample"
        values["option"] = f"--adapt {route}"
        text += (
            " If you know that they are of the kind that it was trained on, but were measured "
            f"elsewhere, run the command again with --adapt {route}."
        )
    return Remark("next_step", text, warning=True, values=values)


def _describe_shortages(model: ModelParts, is_missing: Mask, missing_shares: Floats) -> list[str]:
    """Describe, for each row of `is_missing`, which indispensable genes it lacks; "" if none."""
    shortages, gate = [""] * len(is_missing), model.gate
    normalization = model.scorer.normalization
    if isinstance(normalization, PerMillion) and model.scale == "counts":
        coverage = normalization.compute_coverage(is_missing)
        for row in np.flatnonzero(coverage < MIN_LIBRARY_COVERAGE):
            shortages[row] = (
                f"has an unknown sequencing depth, as its genes held {coverage[row]:.0%} of the "
                f"training counts, and {MIN_LIBRARY_COVERAGE:.0%} are needed"
            )
    needs_reference = model.scale != "log" or model.is_adapted or _detects_scale(model)
    if needs_reference and len(reference := getattr(normalization, "reference", [])):
        for row in np.flatnonzero(is_missing[:, reference].all(axis=1)):
            names = format_quoted_list(model.genes[j] for j in reference)
            shortages[row] = f"has none of the reference genes that normalise it ({names})"
    for row in np.flatnonzero(missing_shares > gate.missing_limit + 1e-9):
        gene = model.genes[np.argmax(is_missing[row] * gate.weight_shares)]
        shortages[row] = (
            f"lacks genes such as {quote_text(gene)} that hold {missing_shares[row]:.0%} of the "
            f"model's weight, and the limit is {gate.missing_limit:.0%}"
        )
    return shortages


def _describe_scale_mismatch(model: ModelParts, values: Floats) -> str:
    """Describe how the scale of one sample's `values` differs from that of `model`; "" if not.

    Counts and intensities can look alike, so only logarithmic and linear scales are distinguished.
    """
    if not np.nan_to_num(values).any():
        return ""
    detected = detect_scale(values)
    has_negative = not model.gate.detector and model.scale == "counts" and np.nanmin(values) < 0
    training_is_linear = {model.scale in LINEAR_SCALES, model.schema.detected in LINEAR_SCALES}
    if (detected in LINEAR_SCALES) in training_is_linear and not has_negative:
        return ""
    return f"looks like {SCALES[detected]}, but {_describe_scale(model)}"


def _screen_without_detector(
    model: ModelParts, new: NewSamples, preprocessed: Floats
) -> tuple[Mask, list[Remark]]:
    """Find the samples that may be on another scale than a `model` of format 1, with remarks.

    A sample that lies among the training samples is on their scale, unless the correction for
    sequencing depth has moved it there.
    """
    typical_norm = np.sqrt(np.mean(model.training.fingerprints**2))
    distances = np.linalg.norm(preprocessed, axis=1) / typical_norm
    text = (
        "This model is from an earlier release, and cannot tell whether a sample is like its "
        "training samples. `hdlss rerun` on its directory adds that check, and --adapt."
    )
    remarks = [Remark("format_1", text)]
    if count := int((distances > WARNING_DISTANCE).sum()):
        text = (
            f"Samples far from the training data: {count:,}. The farthest, "
            f"{quote_text(new.ids[distances.argmax()])}, is {distances.max():,.0f} times as far "
            "out as a training sample. Check that it was measured and processed in the same way."
        )
        remarks.append(Remark("distant_samples", text, warning=True, values={"count": count}))
    return (distances > SCALE_CHECK_DISTANCE) | (model.scale == "counts"), remarks
