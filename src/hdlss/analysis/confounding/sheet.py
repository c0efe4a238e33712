"""Whether the batch, or any column of the sample sheet, explains the signal."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hdlss.analysis.confounding.association import PermutationScheme
from hdlss.analysis.confounding.columns import Column
from hdlss.analysis.confounding.differences import (
    EXPLAINS,
    INSEPARABLE,
    NO_SIGNAL,
    PERSISTS,
    REDUNDANT,
    SHARED,
    Difference,
)
from hdlss.analysis.confounding.summaries import detect_value_types
from hdlss.analysis.linear_models import center_within
from hdlss.analysis.permutation import PermutationTest, run_permutation_test
from hdlss.analysis.strata import parse_columns
from hdlss.analysis.targets.contract import Target
from hdlss.data.subjects import MIN_SIMILARITY_Z_SCORE, GroupSimilarity
from hdlss.metrics.intervals import ALPHA
from hdlss.model.covariates import find_column
from hdlss.solvers.permutations import encode_items
from hdlss.utils.arrays import Floats
from hdlss.validation.dataset import AnalysisDataset

REPORTING_ALPHA = 0.01  # the significance level at which an association is reported
MAX_TESTED_COLUMNS = 3  # that get a conditional permutation test, the likeliest confounders first


@dataclass(frozen=True)
class StratifiedTest:
    scheme: PermutationScheme
    permutations: int

    def run(self, values: Floats, given: Column | None = None) -> PermutationTest:
        """Run the permutation test on `values` within the strata, conditional on `given`."""
        scheme, strata = self.scheme, self.scheme.strata
        if given:
            values = given.regress_out(values)
            strata = encode_items(zip(strata, given.levels, strict=True))
        if scheme.strata.any():
            values = center_within(values, strata)
        return run_permutation_test(
            values, scheme.target, scheme.units, strata, self.permutations, scheme.rng
        )


def parse_sheet_columns(
    dataset: AnalysisDataset, target: Target, covariates: list[str]
) -> list[Column]:
    """Parse the informative columns of the sheet, and add one for mixed types of values.

    `covariates` have a comparison of their own, so they are included only if they are technical.
    """
    declared = {find_column(name, dataset.sheet) for name in covariates}
    columns = [
        column
        for name, column in parse_columns(dataset, target).items()
        if column.technical or name not in declared
    ]
    if value_types := detect_value_types(dataset.values, dataset.scale or "log"):
        name = f"the kind of values ({' or '.join(sorted(set(value_types)))})"
        columns.insert(0, Column(name, True, encode_items(value_types), kind="processing"))
    return columns


def assess_batches(
    role: str,
    dataset: AnalysisDataset,
    tester: StratifiedTest,
    test: PermutationTest,
    values: Floats,
) -> Iterator[Difference]:
    """Assess the batches or cohorts of `role`, by which `test` is already stratified."""
    batch = Column(f"the {role}", True, encode_items(dataset.columns[role]), kind=role)
    unstratified = replace(tester.scheme, strata=encode_items(dataset.test_mask))
    target = tester.scheme.target
    if target.is_separated_by(batch):
        yield _describe_inseparable(batch, target)
    elif unstratified.compute_association_p(batch.predictors) <= ALPHA:
        status = PERSISTS
        if test.p > ALPHA:
            has_signal = replace(tester, scheme=unstratified).run(values).p <= ALPHA
            status = EXPLAINS if has_signal else NO_SIGNAL
        text = f"{target.wording.subject.capitalize()} not distributed alike in every {role}."
        # An estimate on whole held-out cohorts does not depend on their composition.
        yield _build_difference(batch, text, status, warning=role == "batch" or status == EXPLAINS)


def assess_columns(
    columns: list[Column],
    dataset: AnalysisDataset,
    tester: StratifiedTest,
    test: PermutationTest,
    values: Floats,
    has_signal: bool,
) -> Iterator[Difference]:
    """Assess the `columns` that are associated with the target.

    Such a column is a candidate confounder if it is technical, or if it is associated with the
    scores of `test` given the target.
    """
    scheme, target, candidates = tester.scheme, tester.scheme.target, []
    for column in columns:
        if (p := scheme.compute_association_p(column.predictors)) > ALPHA:
            continue
        if column.technical and target.is_separated_by(column):
            yield _describe_inseparable(column, target)
        elif not column.technical and target.is_restated_by(column):
            yield _describe_redundant(column, target, dataset)
        elif has_signal:
            conditional_p = scheme.compute_conditional_p(test.scores, column.predictors)
            if (affects_scores := conditional_p <= REPORTING_ALPHA) or column.technical:
                adjusted_signal = np.square(target.contrasts.T @ column.regress_out(test.scores))
                candidates.append((adjusted_signal.sum(), column, affects_scores))
            elif p <= REPORTING_ALPHA and target.is_nearly_restated_by(column):
                yield _describe_redundant(column, target, dataset)
    candidates.sort(key=lambda candidate: candidate[0])
    for _, column, affects_scores in candidates[:MAX_TESTED_COLUMNS]:
        conditional = tester.run(values, column)
        text = (
            f"{target.wording.association.capitalize()} {column.name}. Among samples that are "
            f"alike in it, the permutation test gives p = {conditional.p:.3g}."
        )
        if conditional.p > ALPHA:
            if target.is_risk_factor(column, conditional.excess / max(test.excess, 1e-9)):
                yield _build_difference(column, text, SHARED)
                continue
            yield _build_difference(column, text, EXPLAINS)
            return
        if warning := affects_scores and column.technical:
            text += f" The {target.wording.result} may still be optimistic."
        yield _build_difference(column, text, PERSISTS, warning and column.numbers is None)


def _describe_inseparable(column: Column, target: Target) -> Difference:
    value_names = {"column": f"a value of {column.name}", "processing": "one kind of values"}
    text, classes = target.describe_separation(
        column, value_names.get(column.kind, f"a {column.kind}")
    )
    return replace(_build_difference(column, text, INSEPARABLE), classes=classes)


def _describe_redundant(column: Column, target: Target, dataset: AnalysisDataset) -> Difference:
    levels = target.levels
    if column.is_nested_in(levels):
        similarity = GroupSimilarity(dataset.values, levels)
        if similarity.compute_excess_correlation(column.levels)[1] > MIN_SIMILARITY_Z_SCORE:
            text = (
                f"Samples that share a value of {column.name} resemble each other more than the "
                f"{target.wording.noun} explains. If its values are subtypes, that does no harm. "
                f"If they are subjects or batches, the {target.wording.result} is optimistic for "
                "new ones, and there may be no signal at all."
            )
            return replace(_build_difference(column, text, REDUNDANT), kind="subgroups")
    text = (
        f"The {target.wording.noun} can be read from {column.name}, which was taken to restate it. "
        "If that column says where or how the samples were measured, name it with --batch."
    )
    return _build_difference(column, text, REDUNDANT, warning=False)


def _build_difference(column: Column, text: str, status: str, warning: bool = True) -> Difference:
    return Difference(column.kind, column.name, text, status, warning, [])
