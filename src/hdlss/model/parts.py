"""The parts of a model, one for each responsibility."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from hdlss.adaptation.profile import Profile
from hdlss.methods.contract import Model
from hdlss.model.covariates import CovariateRule
from hdlss.model.novelty import NoveltyDetector
from hdlss.model.outputs.contract import Output
from hdlss.remarks import Remark
from hdlss.steps.contract import Samples, Step, apply_steps
from hdlss.storage.archive import DamagedArchiveError, Stored, require
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.scales import SCALES

MISSING_MODES = ("impute", "zero")
MISSING_LIMIT_RANGE = (0.2, 0.5)
FINGERPRINT_BLOCK_SIZE = 1_000_000


@dataclass(frozen=True)
class InputSchema(Stored, kind="input_schema"):
    """The genes and the scale of the values that a model takes."""

    genes: list[str]
    scale: str
    detected: str  # the scale that the training values appeared to have, which `scale` overrides
    aliases: dict[str, list[str]] = field(default_factory=dict)  # the genes' other ids
    missing: str = "impute"  # or "zero", if empty cells of the training data were read as 0

    def check(self) -> None:
        require({self.scale, self.detected} <= set(SCALES), "the scale is unknown")
        require(self.missing in MISSING_MODES, "missing is neither 'impute' nor 'zero'")

    def wrap_values(self, values: Floats) -> Samples:
        """Wrap raw `values`, with a column for each of `genes`, as the input of a step."""
        return Samples(values, np.arange(len(self.genes)), self.genes, self.scale)


@dataclass(frozen=True)
class Scorer(Stored, kind="scorer"):
    """The function from raw values to calibrated scores, with a column per output."""

    normalization: Step  # brings each sample to the scale on which the gate compares it
    steps: list[Step]  # from that scale to the input of `rule`
    rule: Model
    offsets: Annotated[Floats, "outputs"]  # added to the rule's scores
    temperature: float = 1.0

    def check(self) -> None:
        require(all(isinstance(step, Step) for step in self.steps), "a step has the wrong type")
        require(hasattr(self.rule, "scores"), "the rule has the wrong type")
        require(0 < self.temperature < np.inf, "the temperature is not positive")

    def preprocess(self, samples: Samples) -> Samples:
        """Transform raw `samples` into the input of `rule`."""
        return apply_steps([self.normalization, *self.steps], samples)

    def find_missing(self, values: Floats) -> Mask:
        """Find the NaN in raw `values`, except those that mean a value below the detection limit.

        In a row that lacks most other genes too, no NaN has that meaning.
        """
        is_missing, censored = np.isnan(values), getattr(self.normalization, "censored", [])
        if len(censored):
            others = np.delete(is_missing, censored, axis=1)
            is_measured = (2 * others.sum(axis=1) <= others.shape[1]) & ~is_missing.all(axis=1)
            is_missing[np.ix_(is_measured, censored)] = False
        return is_missing

    def compute_scores(self, preprocessed: Floats) -> Floats:
        """Apply `rule` and the calibration to `preprocessed` values."""
        return self.temperature * (self.rule.scores(preprocessed) + self.offsets)


@dataclass(frozen=True)
class Gate(Stored, kind="gate"):
    """The criteria by which a sample gets no call."""

    weight_shares: Annotated[Floats, "genes"]  # each gene's share of the rule's weight
    missing_limit: float  # the largest share of the weight that a sample may lack
    detector: NoveltyDetector | None = None  # of normalized values; format 1 has none

    def check(self) -> None:
        require(0 <= self.missing_limit <= 1, "missing_limit is not between 0 and 1")
        require((self.weight_shares >= 0).all(), "a weight share is negative")


def compute_missing_limit(missing_shares: Floats) -> float:
    """Return the largest of the training samples' `missing_shares`, within MISSING_LIMIT_RANGE."""
    return float(np.clip(missing_shares.max(), *MISSING_LIMIT_RANGE))


@dataclass(frozen=True)
class TrainingRecord(Stored, kind="training_record"):
    """How a model was trained."""

    origin: dict[str, Any]  # the method, its tuned value and the number of samples
    fingerprints: Annotated[Floats, "samples"]  # sorted; see `ModelParts.compute_fingerprints`
    doubts: list[Remark] = field(default_factory=list)  # warnings that every prediction repeats
    score_mean: float = 0.0  # with `score_sd`, of the genes' out-of-fold scores
    score_sd: float = 1.0

    def check(self) -> None:
        require("method" in self.origin, "origin has no method")
        require(self.fingerprints.any() and self.fingerprints.min() >= 0, "a norm is negative")
        require(all(isinstance(d, Remark) for d in self.doubts), "a warning has the wrong type")


@dataclass(frozen=True, repr=False)
class ModelParts(Stored):
    """The content of a model. `TrainedModel` adds the public methods."""

    schema: InputSchema
    scorer: Scorer
    gate: Gate
    training: TrainingRecord
    output: Output
    profile: Profile | None = None  # for adaptation; format 1 has none
    covariates: CovariateRule | None = None  # combines them with the scores of the genes

    def check(self) -> None:
        gene_count, output_count = len(self.genes), self.output.output_count
        require(len(self.gate.weight_shares) == gene_count, "weight_shares has other genes")
        require(len(self.scorer.offsets) == output_count, "offsets has other outputs")
        if self.profile:
            require(len(self.profile.means) == output_count, "the profile has other outputs")
            require(self.profile.genes[-1] < gene_count, "the profile has other genes")
        if self.covariates:
            require(len(self.covariates.coef) == output_count, "the covariates have other outputs")
        self._check_trial_prediction()

    @property
    def genes(self) -> list[str]:
        return self.schema.genes

    @property
    def aliases(self) -> dict[str, list[str]]:
        return self.schema.aliases

    @property
    def scale(self) -> str:
        return self.schema.scale

    @property
    def origin(self) -> dict[str, Any]:
        return self.training.origin

    @property
    def classes(self) -> list[str]:
        return self.output.categories if self.output.output_count > 1 else []

    @property
    def is_adapted(self) -> bool:
        return "adapted" in self.origin

    def preprocess(self, values: Floats) -> Samples:
        """Transform raw `values`, with a column for each of `genes`, into the rule's input."""
        return self.scorer.preprocess(self.schema.wrap_values(values))

    def compute_fingerprints(self, values: Floats) -> Floats:
        """Compute the norm of each preprocessed row of `values`, which identifies the sample.

        Training may have held the values in single precision, so they are rounded to that first.
        """
        blocks = np.array_split(values, 1 + values.size // FINGERPRINT_BLOCK_SIZE)
        rounded = (block.astype(np.float32).astype(float) for block in blocks if len(block))
        return np.concatenate([np.linalg.norm(self.preprocess(x).values, axis=1) for x in rounded])

    def _check_trial_prediction(self) -> None:
        """Score two constant samples, which fails if the parts' shapes or indices disagree."""
        values, detector = np.ones((2, len(self.genes))), self.gate.detector
        try:
            with np.errstate(all="ignore"):
                scores = self.scorer.rule.scores(self.preprocess(values).values)
                normalized = self.scorer.normalization.apply(self.schema.wrap_values(values))
                distances = detector.compute_distances(normalized.values) if detector else 0
        except (IndexError, ValueError) as error:
            raise DamagedArchiveError(f"the parts are incompatible: {error}") from error
        require(np.isfinite(distances).all(), "a distance is not finite")
        require(scores.shape == (2, self.output.output_count), "the rule has other outputs")
        require(np.isfinite(scores).all(), "a score is not finite")
