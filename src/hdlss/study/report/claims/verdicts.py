"""From estimates to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from hdlss.metrics.comparison import ALPHA, Estimate
from hdlss.study.report.formatting import ErrorRate

HOLDS, FAILS, UNDECIDED, NOT_RUN = VERDICTS = "holds", "does not hold", "undecided", "not run"

MARGIN = 0.05  # errors that differ by less are alike, and by more are far apart
type Range = Sequence[float]  # the lower and the upper limit
type Judgement = tuple[str, str]  # the verdict, and a description of the evidence
LESS = (-inf, 0)
RANGES = {
    "less": LESS,
    "much_less": (-inf, -MARGIN),
    "alike": (-MARGIN, MARGIN),
    "not_much_more": (-inf, MARGIN),
    "chance": (0.5 - MARGIN, inf),
    "most": (0.5, inf),
}


@dataclass(frozen=True)
class Check:
    """The hypothesis that a quantity lies strictly inside the range `allowed`."""

    estimate: Estimate | ErrorRate
    allowed: Range
    description: str = ""

    def is_met(self) -> bool:
        low, high = self.estimate.compute_interval()
        return self.allowed[0] < low and high < self.allowed[1]

    def is_refuted(self, alpha: float) -> bool:
        low, high = self.estimate.compute_interval(alpha)
        return high < self.allowed[0] or low > self.allowed[1]

    @property
    def slack(self) -> float:
        return min(self.estimate.mean - self.allowed[0], self.allowed[1] - self.estimate.mean)


def select_verdict(checks: Sequence[Check]) -> tuple[str, Check]:
    """Return the joint verdict on `checks`, and the least favourable check that decides it.

    To hold, every check must be met, which needs no correction for their number. One is enough
    to fail, so those intervals are widened by Bonferroni's rule.
    """
    refuted = [check for check in checks if check.is_refuted(ALPHA / len(checks))]
    unmet = [check for check in checks if not check.is_met()]
    verdict = FAILS if refuted else UNDECIDED if unmet else HOLDS
    return verdict, min(refuted or unmet or checks, key=lambda check: check.slack)


def get_exact_verdict(condition: bool) -> str:
    """Return the verdict on a `condition` that has no sampling error."""
    return HOLDS if condition else FAILS
