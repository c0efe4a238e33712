"""Adding up the scores of several rules."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from hdlss.methods.contract import Linear, LinearPredictor, Model
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats


@dataclass(frozen=True)
class SummedRule(Stored, kind="summed"):
    rules: Annotated[list[Model], "rules"]
    factors: Annotated[Floats, "rules"]

    def check(self) -> None:
        require(self.rules and all(hasattr(r, "scores") for r in self.rules), "a rule is none")

    def scores(self, X: Floats) -> Floats:
        return np.tensordot(self.factors, [rule.scores(X) for rule in self.rules], 1)


def sum_rules(rules: list[Model], factors: Floats) -> Linear | SummedRule:
    """Build the rule that scores Σ `factors` * `rules`; linear rules sum to a linear rule."""
    linear = [rule for rule in rules if isinstance(rule, Linear)]
    if len(linear) < len(rules):
        return SummedRule(rules, factors)
    coef = np.tensordot(factors, [rule.coef for rule in linear], 1)
    rule_type = LinearPredictor if isinstance(linear[0], LinearPredictor) else Linear
    return rule_type(coef, factors @ np.array([rule.intercept for rule in linear]))
