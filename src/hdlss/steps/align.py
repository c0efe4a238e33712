"""Aligning cohorts, without assuming that they hold the classes in equal shares.

By default a gene is centred, in each cohort, midway between its class means, and divided by its
standard deviation within the classes. A cohort that was not trained on has no labels to do that
with, so the calls of `hdlss.adaptation` replace them.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from hdlss.adaptation.common_scale import (
    CT_MEDIAN_RANGE,
    MAX_CT_CORRELATION,
    MIN_RANKED_GENES,
    compute_log_levels,
    compute_ranks,
    normalize_to_reference,
)
from hdlss.adaptation.profile import Profile
from hdlss.adaptation.routes import Transfer
from hdlss.data.scale import detect_scale
from hdlss.errors import InputError
from hdlss.solvers.permutations import encode_items
from hdlss.steps import dwd_adjust
from hdlss.steps._batches import find_nearest_center, group_rows_by
from hdlss.steps.contract import Samples, Step
from hdlss.steps.reference_genes import REFERENCE_GENE_COUNT
from hdlss.storage.archive import require
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import compute_column_means
from hdlss.utils.text_format import format_count

# A cohort's class mean is drawn to what the other cohorts suggest, and a gene's variance to the
# median gene's, as if by so many samples.
PRIOR_FOR_MEANS, PRIOR_FOR_VARIANCES = 3, 5
PROFILE_FOLDS = 3
MAX_CYCLES = 60  # no qPCR runs for longer
DESCRIPTIONS = {
    "standardize": "each gene was standardised in each cohort, allowing for its mix of classes",
    "center": "each gene was centred in each cohort, allowing for its mix of classes",
    "dwd": "the cohorts were aligned by DWD's batch adjustment (Benito et al. 2004)",
    "none": "the cohorts were not aligned further",
}


@dataclass(frozen=True)
class Align(Step, kind="align"):
    """Samples that come with their cohort are on the common scale. Others are as measured."""

    method: str
    ranked: bool
    step: Step | None
    typical: Floats  # each gene's mean on the common scale
    reference: Ints  # the genes to normalise by, if the user names them

    def check(self) -> None:
        require(self.method in DESCRIPTIONS, "the alignment is unknown")
        require((self.reference >= 0).all(), "a reference gene has a negative index")

    @property
    def description(self) -> str:
        scale = "ranked within each sample" if self.ranked else "taken to a log scale"
        if len(self.reference):
            scale += f", less the mean of {format_count(len(self.reference), 'reference gene')}"
        return f"The shared genes were {scale}, and {DESCRIPTIONS[self.method]}."

    def apply(self, samples: Samples, scale: str | None = None) -> Samples:
        """Align `samples`. Without `scale`, each sample's scale is detected from its values."""
        if "cohort" not in samples.columns:
            convert = compute_ranks if self.ranked else compute_log_levels
            rows = [
                convert(row[None], scale or self._detect_sample_scale(row))
                for row in samples.values
            ]
            samples = replace(samples, values=np.vstack(rows, dtype=float))
        samples = self._normalize(samples)
        return self.step.apply(samples) if self.step else samples

    def select_genes(self, genes: Ints) -> Self:
        step = self.step.select_genes(genes) if self.step else None
        reference = genes.searchsorted(self.reference)
        return replace(self, step=step, typical=self.typical[genes], reference=reference)

    def _normalize(self, samples: Samples) -> Samples:
        """Shift each of `samples` so that its reference genes have their typical mean."""
        values = normalize_to_reference(
            samples.values, self.reference, self.typical[self.reference]
        )
        return replace(samples, values=values)

    def _detect_sample_scale(self, sample: Floats) -> str:
        """Detect the scale of `sample`; Ct values resemble logarithms in reverse order."""
        values, typical = sample[measured := ~np.isnan(sample)], self.typical[measured]
        if len(values) > 2 and CT_MEDIAN_RANGE[0] < np.median(values) and values.max() < MAX_CYCLES:
            with np.errstate(invalid="ignore", divide="ignore"):
                if np.corrcoef(values, typical)[0, 1] < MAX_CT_CORRELATION:
                    return "ct"
        return "log" if self.ranked else detect_scale(sample)

    def drop_training_data(self) -> Self:
        return replace(self, step=self.step.drop_training_data() if self.step else None)


def fit(training: Samples, *, method: str = "standardize", panel: bool = False) -> Align:
    """Fit the alignment `method`, a key of DESCRIPTIONS, on the cohorts of `training`.

    A `panel` cannot be ranked among all genes, so it gets reference genes unless they are given.
    """
    if "cohort" not in training.columns:
        raise InputError("the step align needs each sample's cohort; give --cohort")
    reference = np.zeros(0, int) if training.reference is None else training.reference
    ranked = training.values.shape[1] >= MIN_RANKED_GENES and not len(reference)
    if ranked and panel:
        reference, ranked = _select_reference_genes(training), False
    align = Align(method, ranked, None, compute_column_means(training.values), reference)
    training = align._normalize(training)
    step: Step | None = None
    if method == "dwd":
        step = dwd_adjust.fit(training, column="cohort")
    elif method != "none":
        step = GeneAlignment.fit(training, own_spreads=method == "standardize")
    return replace(align, step=step)


def _select_reference_genes(training: Samples) -> Ints:
    """Select the most stable of the genes that are complete and well expressed in each cohort."""
    parts = [training.values[rows] for rows in group_rows_by(training, "cohort").values()]
    means = [compute_column_means(part, float) for part in parts]
    low_counts = np.sum([mean < np.median(mean) for mean in means], axis=0)
    variances = np.sum([len(part) * part.var(axis=0) for part in parts], axis=0)
    order = np.lexsort((variances, low_counts, np.isnan(training.values).sum(axis=0)))
    return np.sort(order[:REFERENCE_GENE_COUNT])


@dataclass(frozen=True)
class GeneAlignment(Step, kind="align_by_gene"):
    """Gives each gene of each cohort the centre and spread that it has in the average cohort."""

    names: Annotated[list[str], "cohorts"]
    centers: Annotated[Floats, "cohorts genes"]
    spreads: Annotated[Floats, "cohorts genes"]
    differences: Annotated[Floats, "classes genes"]  # of each class from the centre, in spreads
    own_spreads: bool  # whether each gene has one, or all genes of a cohort share theirs
    profile: Profile | None  # for cohorts that were not trained on

    def check(self) -> None:
        require((self.spreads > 0).all(), "a standard deviation is not positive")

    @classmethod
    def fit(cls, training: Samples, own_spreads: bool) -> Self:
        y, rows = training.y, group_rows_by(training, "cohort")
        assert y is not None
        if y.dtype.kind not in "iu":  # a target without classes
            y = np.zeros(len(y), int)
        cohorts = [
            _CohortMoments(training.values[selection], y[selection], y.max() + 1)
            for selection in rows.values()
        ]
        pairs = [(cohort, cohort.estimate_spread(own_spreads)) for cohort in cohorts]
        # Least squares with a level for each cohort, so only contrasts within a cohort count.
        design = sum(np.diag(c.sizes) - np.outer(c.sizes, c.sizes) / c.sizes.sum() for c in cohorts)
        sums = sum(cohort.sizes[:, None] * cohort.shifts / spread for cohort, spread in pairs)
        differences = np.linalg.pinv(design, 1e-9) @ sums
        centers = np.array(
            [cohort.estimate_center(differences * spread) for cohort, spread in pairs]
        )
        spreads = np.array([spread for _, spread in pairs])
        step = cls(list(rows), centers, spreads, differences, own_spreads, None)
        if not y.any():
            return step
        folds = encode_items(training.columns.get("group", range(len(y)))) % PROFILE_FOLDS
        return replace(step, profile=Profile.fit(step.apply(training).values, y, folds, "log"))

    def apply(self, samples: Samples) -> Samples:
        """Align each cohort; a new one as a whole, and an unlabelled sample as the nearest one."""
        aligned = np.empty(samples.values.shape)
        for name, rows in group_rows_by(samples, "cohort").items():
            values = samples.values[rows]
            if name and name not in self.names and (self.profile or len(self.differences) == 1):
                y = _predict_classes(self.profile, values) if self.profile else np.zeros_like(rows)
                cohort = _CohortMoments(values, y, len(self.differences))
                spread = cohort.estimate_spread(self.own_spreads)
                center = cohort.estimate_center(self.differences * spread)
            else:
                selection = (
                    self.names.index(name)
                    if name in self.names
                    else find_nearest_center(values, self.centers)
                )
                center, spread = self.centers[selection], self.spreads[selection]
            aligned[rows] = (values - center) * (self.spreads.mean(axis=0) / spread)
        aligned += self.centers.mean(axis=0)
        return replace(samples, values=aligned)

    def drop_training_data(self) -> Self:
        return replace(self, profile=None)

    def select_genes(self, genes: Ints) -> Self:
        arrays = {
            name: getattr(self, name)[:, genes] for name in ("centers", "spreads", "differences")
        }
        return replace(self, **arrays, profile=None)


class _CohortMoments:
    """The class means and within-class variances of one cohort, which may lack a class."""

    def __init__(self, values: Floats, y: Ints, n_classes: int) -> None:
        self.sizes, self.mean = (
            np.bincount(y, minlength=n_classes),
            compute_column_means(values, float),
        )
        centred = values - self.mean.astype(values.dtype)
        self.shifts = np.array(
            [compute_column_means(centred[y == k], float) for k in range(n_classes)]
        )
        centred -= self.shifts.astype(values.dtype)[y]
        self.variances = compute_column_means(centred**2, float)

    def estimate_spread(self, per_gene: bool) -> Floats:
        """Return shrunken within-class SDs: one for each gene if `per_gene`, else their median."""
        varying = self.variances[self.variances > 1e-12]
        typical, n = np.median(varying) if len(varying) else 1.0, self.sizes.sum()
        if not per_gene:
            return np.full(len(self.mean), np.sqrt(typical))
        degrees_of_freedom = n - np.count_nonzero(self.sizes)
        squares = n * self.variances + PRIOR_FOR_VARIANCES * typical
        return np.sqrt(squares / (degrees_of_freedom + PRIOR_FOR_VARIANCES))

    def estimate_center(self, differences: Floats) -> Floats:
        """Return the midpoint of the class means, shrinking rare classes towards `differences`."""
        expected = differences - self.sizes @ differences / self.sizes.sum()
        shrinkage_weights = (self.sizes / (self.sizes + PRIOR_FOR_MEANS))[:, None]
        return self.mean + (
            shrinkage_weights * self.shifts + (1 - shrinkage_weights) * expected
        ).mean(axis=0)


def _predict_classes(profile: Profile, values: Floats) -> Ints:
    """Predict the classes of a new cohort's `values` by adapting `profile` to it."""
    transfer, values = Transfer(profile, np.arange(len(profile.genes))), values[:, profile.genes]
    common = (
        compute_ranks(values, columns=transfer.selected)
        if profile.ranked
        else values[:, transfer.selected]
    )
    common = np.where(np.isnan(common), compute_column_means(common, float), common)
    rule, mix = transfer.fit_cohort_rule(common)
    if mix.is_single_class:
        rule = transfer.build_sample_rule()
    return rule.compute_logits(common).argmax(axis=1)
