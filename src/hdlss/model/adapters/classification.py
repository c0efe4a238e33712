"""Adaptation of a classifier, by the signature of its classes."""

import numpy as np

from hdlss.adaptation.routes import AdaptedRule, Transfer
from hdlss.methods.contract import Linear
from hdlss.model.adapted_gate import ClassPatterns
from hdlss.model.adapters.contract import CohortFit, PlatformRule
from hdlss.model.parts import ModelParts
from hdlss.remarks import Remark
from hdlss.steps.standardize import Standardize
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import format_percent, join_with_and, quote_text

MIN_CONCORDANT_SHARE = 0.65


class ClassificationAdapter:
    """See `hdlss.model.adapters.contract.Adapter`."""

    def __init__(self, model: ModelParts, shared: Ints) -> None:
        assert model.profile
        self._classes, self._transfer = model.classes, Transfer(model.profile, shared)
        self.profile, self.selected = self._transfer.profile, self._transfer.selected
        self.centre = self._transfer.signature.centre
        self.class_differences: Floats | None = self._transfer.signature.differences
        signature, variances = self._transfer.signature, self._transfer.variances
        self._patterns = ClassPatterns(self.profile, signature, variances)

    def build_sample_rule(self) -> PlatformRule:
        return self._convert_rule(self._transfer.build_sample_rule())

    def compute_shrinkage(self, values: Floats) -> Floats:
        return self._transfer.compute_shrinkage(values)

    def compute_pattern_distances(self, values: Floats, is_cohort: bool) -> Floats:
        return self._patterns.compute_distances(values, is_cohort)

    def fit_cohort_rule(self, values: Floats) -> CohortFit:
        cohort_rule, mixture = self._transfer.fit_cohort_rule(values)
        rule: PlatformRule | None = self._convert_rule(cohort_rule)
        shares, remarks = mixture.shares, []
        if mixture.is_single_class:
            calls = self._transfer.build_sample_rule().compute_logits(values).argmax(axis=1)
            rule, shares = None, np.bincount(calls, minlength=len(shares)) / len(calls)
            remarks.append(Remark("single_class", "The cohort seems to hold one class only."))
        mix = dict(zip(self._classes, shares.tolist(), strict=True))
        parts = (f"{format_percent(share, 0)} {quote_text(name)}" for name, share in mix.items())
        text = f"The estimated mix of classes is {join_with_and(parts)}."
        concordant_count, gene_count = self._transfer.count_concordant_genes(values)
        remarks.append(Remark("class_mix", text, values={"shares": mix}))
        remarks.append(_describe_concordance(concordant_count, gene_count))
        logits = np.sort(cohort_rule.compute_logits(values), axis=1)
        margins = (logits[:, -1] - logits[:, -2]).clip(1e-12)
        shrinkage = np.minimum(1, self._patterns.compute_max_log_odds(values) / margins)
        return CohortFit(rule, remarks, mix, concordant_count / gene_count, shrinkage[:, None])

    def _convert_rule(self, rule: AdaptedRule) -> PlatformRule:
        """Express `rule` on standardized genes, so that its weights are comparable."""
        differences = self._transfer.signature.differences
        spread = np.sqrt(self._transfer.variances + differences.var(axis=0))
        standardize = Standardize(np.arange(len(spread)), rule.centre, spread)
        linear = Linear.from_class_rows(rule.weights * spread, rule.offsets)
        return PlatformRule([standardize], linear)


def _describe_concordance(concordant_count: int, gene_count: int) -> Remark:
    """Report whether `concordant_count` of the leading `gene_count` genes is clearly above half."""
    values = {"concordant_count": concordant_count, "gene_count": gene_count}
    counts = (
        f"{concordant_count} of the leading {gene_count} follow the rest, where half would by "
        "chance"
    )
    chance_limit = min(gene_count, (gene_count + 1.5 * gene_count**0.5) / 2)
    if concordant_count >= max(MIN_CONCORDANT_SHARE * gene_count, chance_limit):
        text = f"The signature's genes behave together as they did in training: {counts}."
        return Remark("concordant_signature", text, values=values)
    text = (
        f"The signature's genes do not behave together as they did in training: {counts}. "
        "Unless the cohort holds only one class, the model may not carry over to it, and the "
        "calls should not be trusted. Check the ids of the genes and the tissue."
    )
    return Remark("discordant_signature", text, warning=True, values=values)


ADAPTER = ClassificationAdapter
