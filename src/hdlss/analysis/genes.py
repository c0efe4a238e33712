"""The gene list: each gene's weight in the model, its stability, and its own statistics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdlss.analysis.gene_statistics import GeneStatistics, compute_gene_statistics
from hdlss.analysis.panel import Panel
from hdlss.analysis.strata import encode_strata
from hdlss.analysis.targets import build_target
from hdlss.methods import mean_difference
from hdlss.methods.contract import Linear, Model, Training
from hdlss.steps.contract import fit_steps
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.seeds import derive_rng
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.detection_bias import find_biased_genes
from hdlss.validation.folds import distribute_units
from hdlss.validation.pipeline import Steps
from hdlss.validation.plan import CrossValidationPlan

MAX_TOP_GENES, MAX_TOP_FRACTION = 50, 0.1  # limit the genes that one fit selects
STABLE_FRACTION = 0.8  # of the half-samples; at most one noise gene is expected to reach it
PARTITION_COUNT, MIN_PARTITION_COUNT = 10, 2  # each partition gives two half-samples
FULL_PARTITION_SIZE = 300  # with more samples, the partitions are fewer
TIE_DIGITS = 6


@dataclass(frozen=True)
class GeneList(Stored):
    """Each array has a column for every gene of the dataset."""

    coef: Floats  # as in a linear rule
    chosen: Floats  # the fraction of half-samples whose model selects the gene
    fit_count: int  # the number of half-samples
    from_model: bool  # False if the model has no weights, and differences of means replace them
    statistics: GeneStatistics
    biased: Mask  # near a detection limit that differs with the target, and so not used
    panel: Panel | None = None

    @cached_property
    def marker_class(self) -> Ints:
        """The output to which a gene's weight, direction and effect refer.

        Of two classes, it is the one in which the gene is higher. Of more, it is the one with the
        largest weight or, without a weight, the most significant difference.
        """
        differences = np.nan_to_num(self.statistics.differences)
        if len(differences) == 2:
            return np.where(differences[1] == 0, self.coef[0] > 0, differences[1] > 0).astype(int)
        by_test = np.abs(np.nan_to_num(self.statistics.z_scores)).argmax(axis=0)
        return np.where(self.coef.any(axis=0), np.abs(self.coef).argmax(axis=0), by_test)

    @property
    def output_weights(self) -> Floats:
        """The weights for each output. Those of two classes are opposite."""
        is_binary = len(self.statistics.differences) == 2
        return np.vstack([-self.coef, self.coef]) + 0.0 if is_binary else self.coef

    @property
    def weight(self) -> Floats:
        """Positive if a high value raises the model's score for the `marker_class`."""
        return self._select_marker_class(self.output_weights)

    @property
    def difference(self) -> Floats:
        return self._select_marker_class(self.statistics.differences)

    @property
    def effect_size(self) -> Floats:
        return self._select_marker_class(self.statistics.effect_sizes)

    @property
    def direction(self) -> np.ndarray:
        """The word up or down for the sign of `difference`; empty without a difference."""
        signs = np.sign(np.nan_to_num(self.difference)).astype(int)
        return np.array(["down", "", "up"], object)[1 + signs]

    @property
    def order(self) -> Ints:
        """The genes by stability, then by weight, then by p-value. Ties keep their order."""
        p_values = np.nan_to_num(self.statistics.p_values, nan=1).astype(np.float32)
        magnitudes = _compute_relative_magnitudes(self.coef)
        return np.lexsort((np.where(magnitudes, 0, p_values), -magnitudes, -self.chosen))

    def _select_marker_class(self, by_output: Floats) -> Floats:
        return by_output[self.marker_class, np.arange(len(self.marker_class))]


def assess_genes(
    dataset: AnalysisDataset, plan: CrossValidationPlan, normalization: Steps
) -> tuple[GeneStatistics, Mask]:
    """Test each gene after the steps `normalization`, and find the technically biased genes."""
    rows = np.flatnonzero(~dataset.test_mask)
    samples = dataset.select_unlabelled(rows)
    biased = find_biased_genes(samples, dataset.task.compute_residuals(dataset.y[rows]))
    if "cohort" not in dataset.columns:  # the alignment of cohorts has seen the target
        del samples
        _, samples = fit_steps(normalization, dataset.select_training(rows), overwrite=True)
    elif (quantiles := dataset.log_quantiles) is not None:
        for ranks in samples.values:
            ranks[:] = np.interp(ranks, np.linspace(0, 1, len(quantiles)), quantiles)
    contrasts = build_target(dataset, rows).contrasts
    units, strata = plan.independent_units[rows], encode_strata(dataset)[rows]
    return compute_gene_statistics(samples.values, contrasts, units, strata, biased), biased


def compute_gene_weights(model: Model, training: Training) -> Floats:
    """Return the weights of a linear `model`, or else the differences of the class means.

    With several rows only their differences matter, so each gene's weights are centred.
    """
    coef = (model if isinstance(model, Linear) else mean_difference.fit(training, [None])[0]).coef
    return coef - coef.mean(axis=0) if len(coef) > 1 else coef


def iter_half_samples(strata: Ints, units: Ints) -> Iterator[Mask]:
    """Yield complementary halves of the samples, stratified by `strata`, with whole `units`.

    Overlapping training sets share their chance differences. Complementary halves do not (Shah
    and Samworth 2013).
    """
    units, rng = np.unique(units, return_inverse=True)[1], derive_rng(0, "", "half-samples")
    contents = np.zeros((units.max() + 1, strata.max() + 1))
    np.add.at(contents, (units, strata), 1)
    count = PARTITION_COUNT * FULL_PARTITION_SIZE // len(units)
    for _ in range(np.clip(count, MIN_PARTITION_COUNT, PARTITION_COUNT)):
        halves = distribute_units(contents, rng.permutation(len(contents)), 2)[units]
        yield from (halves == 0, halves == 1)


def compute_magnitudes(coef: Floats) -> Floats:
    """Compute the largest absolute weight of each gene (column) of `coef`."""
    return np.abs(coef).max(axis=0)


def count_top_genes(gene_count: int) -> int:
    """Count the genes that one fit selects among `gene_count` candidates.

    Selecting q of p genes, at most q² / ((2 t - 1) p) noise genes are expected to be selected in a
    fraction t of the half-samples (Meinshausen and Bühlmann 2010).
    """
    bound = np.sqrt((2 * STABLE_FRACTION - 1) * gene_count)
    return max(1, int(min(MAX_TOP_GENES, bound, np.ceil(MAX_TOP_FRACTION * gene_count))))


def select_top_genes(coef: Floats, gene_count: int) -> Mask:
    """Select the genes with the largest non-zero `coef`, among `gene_count` candidates.

    Ties at the cut-off are included. Each row of `coef` gets an equal quota, or a class with
    strong markers would take all of it.
    """
    magnitudes, quota = (
        _compute_relative_magnitudes(coef),
        -(-count_top_genes(gene_count) // len(coef)),
    )
    outputs, selected = np.abs(coef).argmax(axis=0), np.zeros(len(magnitudes), bool)
    for members in ((outputs == k) & (magnitudes > 0) for k in range(len(coef))):
        cutoff = np.sort(magnitudes[members])[-quota:].min(initial=np.inf)
        selected |= members & (magnitudes >= cutoff)
    return selected


def _compute_relative_magnitudes(coef: Floats) -> Floats:
    magnitudes = compute_magnitudes(coef)
    return np.round(magnitudes / (magnitudes.max() or 1), TIE_DIGITS)
