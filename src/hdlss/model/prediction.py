"""The result of applying a model to new samples."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from hdlss.methods.contract import Linear, expand_decisions
from hdlss.model.held_out import ScoreReference
from hdlss.model.new_samples import NewSamples
from hdlss.model.parts import ModelParts
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.text_format import format_count, format_quoted_list

if TYPE_CHECKING:
    from pandas import DataFrame

OK, UNLIKE_TRAINING = "ok", "unlike_training"
FINGERPRINT_TOLERANCE = 1e-10  # relative
MAX_LISTED_REASONS = 3


class Driver(NamedTuple):
    """A gene's part in one sample's result."""

    gene: str
    contribution: float  # to the contrast of the scores; see `Output.compute_contrast`
    z: float  # the gene's preprocessed value, in standard deviations from the centre


@dataclass(frozen=True)
class Adaptation:
    """How a model was adapted to the platform of the samples."""

    route: str  # "cohort" or "sample"; the one that was taken, which may not be the requested one
    shared_genes: int
    used_genes: int  # those of the shared genes that are in the signature
    models: list[ModelParts]  # for each sample, the adapted model that scored it
    mix: dict[str, float] | None = None  # each class's estimated share of the cohort
    agreement: float | None = None  # the share of the leading genes that covary as in training


@dataclass(frozen=True)
class Prediction:
    """A row for each sample. A sample without a call has a reason, and NaN for its scores.

    Attributes
    ----------
    predicted, probabilities, status, distance
        The columns that ``hdlss predict`` prints. `to_frame` has them all.
    reasons : list of str
        Why each sample has no call; "" if it has one.
    remarks : list of Remark
        What was done about the input, and warnings.
    notes, doubts : list of str
        The texts of the remarks that are not warnings, and of those that are.
    """

    model: ModelParts
    samples: NewSamples
    scores: Floats  # calibrated, with a column per output
    reasons: list[str]
    distance: Floats  # from the training samples, with the limit at 1; NaN if it was not measured
    missing: Floats  # the share of the model's weight whose genes the sample lacks
    remarks: list[Remark]
    adaptation: Adaptation | None = None

    def __repr__(self) -> str:
        return f"<calls for {self.called.sum():,} of {len(self.reasons):,} samples>"

    @property
    def called(self) -> Mask:
        return np.array([not reason for reason in self.reasons])

    @property
    def status(self) -> np.ndarray:
        return np.where(self.called, OK, UNLIKE_TRAINING)

    @property
    def calls(self) -> Ints:
        """Each sample's index in the model's categories; arbitrary without a call."""
        return self.model.output.assign_calls(self.scores)

    @property
    def predicted(self) -> np.ndarray:
        return self.model.output.compute_predicted(self.scores)

    @property
    def probabilities(self) -> Floats:
        return self.model.output.compute_probabilities(self.scores)

    @cached_property
    def reference(self) -> ScoreReference | None:
        """The scores on the scale of `scores` that `percentiles` refers to, if there are any."""
        if not self.adaptation:
            return self.model.output.reference
        if self.adaptation.route == "cohort":
            return self.model.output.refer_to_cohort(self.scores).reference
        return None

    @property
    def percentiles(self) -> Floats:
        """The share of `reference` that scores lower than each sample, within its called class."""
        if not self.reference:
            return np.full(len(self.scores), np.nan)
        classes = self.model.output.assign_classes(self.scores)
        return self.reference.compute_percentiles(self.scores, classes)

    @property
    def notes(self) -> list[str]:
        return [remark.text for remark in self.remarks if not remark.warning]

    @property
    def doubts(self) -> list[str]:
        return [remark.text for remark in self.remarks if remark.warning]

    @cached_property
    def trained_on(self) -> Mask:
        """Whether each sample has the fingerprint of a training sample, whatever its id."""
        if self.model.gate.detector:
            norms = self.model.compute_fingerprints(self.samples.values)
        else:  # format 1 did not round the values
            norms = np.linalg.norm(self.model.preprocess(self.samples.values).values, axis=1)
        known, margin = self.model.training.fingerprints, norms * FINGERPRINT_TOLERANCE
        return known.searchsorted(norms - margin) < known.searchsorted(norms + margin)

    def add_remarks(self, remarks: Iterable[Remark]) -> Self:
        """Return a copy with `remarks` appended."""
        return replace(self, remarks=[*self.remarks, *remarks])

    def build_columns(self, outcomes: dict[str, list[str]] | None = None) -> dict[str, Any]:
        """Build the table of ``hdlss predict``, with the true `outcomes` after the results."""
        results = self.model.output.build_columns(self.scores) | (outcomes or {})
        status = {"status": self.status.tolist(), "distance": self.distance}
        return {"sample": self.samples.ids} | results | status

    def to_frame(self) -> DataFrame:
        """Return the table that ``hdlss predict`` prints, as a data frame indexed by sample."""
        from pandas import DataFrame

        return DataFrame(self.build_columns()).set_index("sample")

    def find_drivers(self, row: int, max_count: int = 5) -> list[Driver]:
        """Find the genes that contribute most to the result in `row`, if the rule is linear."""
        model = self.adaptation.models[row] if self.adaptation else self.model
        if self.reasons[row] or not isinstance(model.scorer.rule, Linear):
            return []
        sample = model.preprocess(self.samples.values[row, None])
        weights = model.scorer.temperature * model.scorer.rule.coef.T
        if self.scores.shape[1] > 1:
            weights = expand_decisions(weights)
        if model.covariates:
            weights = weights * model.covariates.gene_factor
        z = sample.values[0]
        contributions = weights @ self.model.output.compute_contrast(self.scores[row]) * z
        return [
            Driver(model.genes[sample.genes[j]], float(contributions[j]), float(z[j]))
            for j in np.argsort(-contributions)[:max_count]
            if contributions[j] > 0
        ]


def describe_no_calls(ids: list[str], reasons: list[str]) -> list[Remark]:
    """Build a warning for each of the commonest `reasons`, and one for all others."""
    ids_by_reason: dict[str, list[str]] = {}
    for sample, reason in zip(ids, reasons, strict=True):
        if reason:
            ids_by_reason.setdefault(reason, []).append(sample)
    groups = sorted(ids_by_reason.items(), key=lambda item: -len(item[1]))
    remarks = []
    for reason, samples in groups[:MAX_LISTED_REASONS]:
        text = (
            f"No call for {len(samples):,} of {format_count(len(ids), 'sample')} "
            f"({format_quoted_list(samples, 3)}): {'it' if len(samples) == 1 else 'each'} {reason}."
        )
        remarks.append(Remark("no_call", text, warning=True, values={"samples": samples}))
    if others := [sample for _, samples in groups[MAX_LISTED_REASONS:] for sample in samples]:
        text = (
            f"No call for {len(others):,} more, for such reasons: {format_quoted_list(others, 3)}."
        )
        remarks.append(Remark("no_call", text, warning=True, values={"samples": others}))
    return remarks
