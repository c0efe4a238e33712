"""Scoring samples with all the models of a grid at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hdlss.methods.contract import Linear, expand_decisions
from hdlss.methods.shared.functions import KernelRule
from hdlss.solvers.products import compute_inner_products
from hdlss.utils.arrays import Floats


def is_additive(model: Any) -> bool:
    """Test whether the scores of `model` are weighted sums plus an intercept, and not votes."""
    return type(model).scores in (Linear.scores, KernelRule.scores)


def score_models(models: Sequence[Any], X: Floats) -> Floats:
    """Score `X` as models x samples x outputs; additive `models` share one pass over `X`."""
    first = models[0]
    if not is_additive(first) or (len(models) == 1 and not isinstance(first, Linear)):
        return np.array([model.scores(X) for model in models])
    intercept = np.concatenate([model.intercept for model in models])
    if isinstance(first, Linear):
        coef = np.concatenate([model.coef for model in models])
        decisions, convert = compute_inner_products(coef, X).T + intercept, first.convert_decisions
    else:
        dual_coef = np.concatenate([model.dual_coef for model in models])
        decisions = replace(first, dual_coef=dual_coef, intercept=intercept).scores(X)
        convert = expand_decisions
    return np.array([convert(block) for block in np.hsplit(decisions, len(models))])
