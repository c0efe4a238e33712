"""Drift along the order of the samples, where the target is associated with that order too."""

from collections.abc import Iterator

import numpy as np

from hdlss.analysis.confounding.association import PermutationScheme
from hdlss.analysis.linear_models import center_within, compute_partial_residuals
from hdlss.analysis.state import AnalysisState
from hdlss.analysis.targets import build_target
from hdlss.analysis.targets.contract import Target
from hdlss.remarks import Remark
from hdlss.solvers.permutations import encode_items
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.seeds import derive_rng

DRIFT_ALPHA = 0.005
MIN_EXPLAINED_FRACTION = 0.5  # of the scores' variance with the target, for a warning


def check(state: AnalysisState) -> Iterator[Remark]:
    """Test for drift, which would continue among the samples that have the same target."""
    if not state.evidence.signal:
        return
    dataset, scores, target = state.cohort, state.test.scores, build_target(state.cohort)
    indices = {name: i for i, name in enumerate(dataset.file_order or dataset.samples)}
    order = np.array([[indices[name]] for name in dataset.samples], float)
    rng = derive_rng(state.options.seed, state.options.experiment, "drift")
    strata = encode_items(dataset.columns.get("cohort", dataset.test_mask))
    scheme = PermutationScheme(target, state.plan.independent_units, strata, rng)
    if (
        scheme.compute_association_p(order) > DRIFT_ALPHA
        or scheme.compute_conditional_p(scores, order) > DRIFT_ALPHA
    ):
        return
    noun, fraction = target.wording.noun, _compute_explained_fraction(scores, order, target, strata)
    text = (
        f"The {noun} is associated with the order of the samples, and the values drift along that "
        f"order at a given {noun} too."
    )
    values = {"explained_fraction": fraction}
    if fraction < MIN_EXPLAINED_FRACTION:
        text += f" That drift is too slight to explain {target.wording.signal}."
        yield Remark("slight_drift", text, values=values)
    else:
        text += (
            " If the samples were measured in this order, the drift may be the only signal. Only "
            "samples measured in a mixed order can settle that."
        )
        yield Remark("drift", text, warning=True, values=values)


def _compute_explained_fraction(
    scores: Floats, order: Floats, target: Target, strata: Ints
) -> float:
    """Compute how much of the signal in `scores` their conditional slope on `order` explains."""
    given = encode_items(zip(target.levels, strata, strict=True)), target.contrasts
    order_residuals = compute_partial_residuals(order, *given)
    slopes = np.linalg.lstsq(order_residuals, compute_partial_residuals(scores, *given))[0]
    before, after = (
        np.square(center_within(values, strata) - compute_partial_residuals(values, *given)).sum()
        for values in (scores, scores - order @ slopes)
    )
    return float(1 - after / before)
