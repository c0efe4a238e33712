"""Adaptation of a model with one continuous score, of which only the ranking carries over."""

import numpy as np

from hdlss.adaptation.ranking import RankingTransfer
from hdlss.adaptation.routes import AdaptedRule
from hdlss.methods.contract import LinearPredictor
from hdlss.model.adapters.contract import CohortFit, PlatformRule
from hdlss.model.parts import ModelParts
from hdlss.steps.standardize import Standardize
from hdlss.utils.arrays import Floats, Ints


class RankingAdapter:
    """See `hdlss.model.adapters.contract.Adapter`.

    Its scores get the mean and spread of the training scores, on which the covariates' rule and
    the prior of a recalibration rely.
    """

    def __init__(self, model: ModelParts, shared: Ints) -> None:
        assert model.profile
        self._transfer = RankingTransfer(model.profile, shared)
        self._score_mean, self._score_sd = model.training.score_mean, model.training.score_sd
        self.profile, self.selected = self._transfer.profile, self._transfer.selected
        self.centre = self._transfer.centre
        self.class_differences: Floats | None = None

    def build_sample_rule(self) -> PlatformRule:
        rule = self._transfer.build_sample_rule()
        [weights], factors = rule.weights, self.profile.factors[:, self.selected]
        unique_variances = (self._transfer.variances - (factors**2).sum(axis=0)).clip(0)
        variance = ((factors @ weights) ** 2).sum() + weights**2 @ unique_variances
        return self._convert_rule(rule, np.sqrt(variance))

    def compute_shrinkage(self, values: Floats) -> Floats:
        return np.ones(len(values))

    def compute_pattern_distances(self, values: Floats, is_cohort: bool) -> Floats:
        return np.zeros(len(values))

    def fit_cohort_rule(self, values: Floats) -> CohortFit:
        rule = self._transfer.fit_cohort_rule(values)
        return CohortFit(self._convert_rule(rule, float(rule.compute_logits(values).std())))

    def _convert_rule(self, rule: AdaptedRule, score_sd: float) -> PlatformRule:
        """Express `rule`, whose scores have `score_sd`, on standardized genes."""
        spread = np.sqrt(self._transfer.variances)
        coef = rule.weights * spread * (self._score_sd / (score_sd or 1))
        standardize = Standardize(np.arange(len(spread)), rule.centre, spread)
        return PlatformRule([standardize], LinearPredictor(coef, np.array([self._score_mean])))
