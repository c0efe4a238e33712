"""The decision threshold of a classification, and its columns of the tables."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss.analysis.decision import get_requested_positive_class, select_threshold
from hdlss.analysis.options import Options
from hdlss.model.outputs.classification import ClassificationOutput
from hdlss.solvers.calibration import softmax
from hdlss.utils.arrays import Floats, Ints
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState


def check_options(dataset: AnalysisDataset, options: Options) -> None:
    """Raise an InputError if `options` request a decision that `dataset` does not allow."""
    get_requested_positive_class(dataset.classes, options)


def finalize(state: AnalysisState) -> AnalysisState:
    """Add the decision threshold to `state` and its model."""
    result = select_threshold(state.out_of_fold, state.cohort.classes, state.options)
    assert isinstance(state.model.output, ClassificationOutput)
    output = replace(state.model.output, decision=result.decision if result else None)
    if result and result.decision.threshold is not None:
        state = replace(state, out_of_fold=replace(state.out_of_fold, calls=result.calls))
    return replace(state, model=replace(state.model, output=output), decision=result)


def describe_samples(state: AnalysisState) -> dict[str, Any]:
    """Build the columns of each sample's label and its mean prediction over the repeats."""
    out_of_fold, dataset = state.out_of_fold, state.cohort
    probabilities = out_of_fold.average_by_sample(softmax(out_of_fold.get_scores(BEST)))
    logits = np.log(probabilities.clip(1e-300))
    predicted: Ints = probabilities.argmax(axis=1)
    threshold = {}
    if state.decision and (decision := state.decision.decision).changes_calls:
        predicted, probabilities = (
            decision.assign_classes(logits),
            _compute_probabilities(state, logits),
        )
        threshold["threshold"] = decision.compute_probability_thresholds(logits)
    return {
        "label": [dataset.classes[k] for k in out_of_fold.sample_y],
        **_describe_predictions(predicted, probabilities, dataset.classes),
        **threshold,
        "missed": out_of_fold.compute_miss_rates(BEST),
    }


def describe_repeat(state: AnalysisState, rows: Ints) -> dict[str, Any]:
    """Build the columns of the predictions of one repeat, which are the out-of-fold `rows`."""
    logits, classes = state.out_of_fold.get_scores(BEST)[rows], state.cohort.classes
    probabilities = _compute_probabilities(state, logits)
    columns = _describe_predictions(logits.argmax(axis=1), probabilities, classes)
    if state.decision and state.decision.decision.threshold is not None:
        columns["at_threshold"] = [classes[k] for k in state.decision.calls[rows]]
    return columns


def describe_genes(state: AnalysisState) -> dict[str, Any]:
    """Build the columns of each gene's class, and of its direction and effect in that class."""
    genes, classes = state.genes, np.array(state.cohort.classes, object)
    marker_class = np.where(
        (genes.direction != "") | (genes.weight != 0), classes[genes.marker_class], ""
    )
    columns = {
        "favours": np.where(genes.direction == "up", marker_class, ""),
        "class": marker_class,
        "direction": genes.direction,
        "effect_size": genes.effect_size,
        "difference": genes.difference,
    }
    if len(classes) > 2:
        columns |= {f"weight_{name}": genes.coef[k] for k, name in enumerate(classes)}
    return columns


def build_tables(state: AnalysisState) -> dict[str, dict[str, Any]]:
    """Return no tables: a classification has only the common ones."""
    return {}


def _compute_probabilities(state: AnalysisState, logits: Floats) -> Floats:
    """Convert `logits` to probabilities at the requested prevalence, if there is one."""
    result = state.decision
    return softmax(result.decision.adjust_for_prevalence(logits) if result else logits)


def _describe_predictions(
    predicted: Ints, probabilities: Floats, classes: list[str]
) -> dict[str, Any]:
    return {
        "predicted": [classes[k] for k in predicted],
        **{f"p_{name}": probabilities[:, k] for k, name in enumerate(classes)},
    }
