"""Both routes of adaptation for a continuous or survival outcome.

The ranking of the samples carries over to another platform, and their level does not. Scores are
therefore relative: they have no intercept until they are calibrated on local outcomes.
"""

import numpy as np

from hdlss.adaptation.outcome_weights import compute_scales
from hdlss.adaptation.profile import Profile
from hdlss.adaptation.routes import AdaptedRule
from hdlss.utils.arrays import Floats, Ints


class RankingTransfer:
    """A profile's weights on its columns `shared`.

    Its methods take values on the common scale, of the genes ``shared[selected]``, without NaN.
    """

    def __init__(self, profile: Profile, shared: Ints) -> None:
        self.profile = profile = profile.select_columns(shared)
        self.selected = np.arange(len(shared))
        self.centre, self.variances = profile.means[0], profile.variances

    def build_sample_rule(self) -> AdaptedRule:
        """Build the rule for single samples, which standardises genes as in training."""
        return self._build_rule(self.centre, self.variances)

    def fit_cohort_rule(self, values: Floats) -> AdaptedRule:
        """Build the rule that standardises each gene within the cohort `values`."""
        return self._build_rule(values.mean(axis=0, dtype=float), values.var(axis=0, dtype=float))

    def _build_rule(self, centre: Floats, variances: Floats) -> AdaptedRule:
        weights = self.profile.weights / compute_scales(variances)
        return AdaptedRule(centre, weights[None], np.zeros(1))
