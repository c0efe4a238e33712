"""Gene panels. The genes are selected anew in every split, so the estimate is unbiased."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdlss.analysis.blend import Blend, Blender
from hdlss.steps.contract import Samples
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import iter_column_blocks

LOSS_TOLERANCE = 0.005  # in `Task.compute_row_losses`, such as the Brier score
MAX_SUBSTITUTES, MIN_CORRELATION = 3, 0.8


@dataclass(frozen=True)
class PanelPredictions(Stored):
    """The predictions of panels of every size, for the rows of `OutOfFoldPredictions`."""

    sizes: list[int]
    scores: Floats  # sizes x rows x outputs
    all_genes: Floats  # the predictions of the blend
    chosen: list[int]  # the size of BEST in each split


@dataclass(frozen=True)
class Panel(Stored):
    """The saved model's genes, as indices in the dataset."""

    genes: Ints
    reference: Ints  # none if the values need no correction for the amount of material
    substitutes: list[Ints]  # for each of `genes`, the most correlated other genes
    correlations: list[Floats]  # with each of the substitutes

    @classmethod
    def from_samples(cls, genes: Ints, reference: Ints, prepared: Samples) -> Self:
        """Find substitutes for `genes` in `prepared`, the training samples with all candidate
        genes.
        """
        selected = _standardize_columns(
            prepared.values[:, np.searchsorted(prepared.genes, genes)]
        ).T
        blocks = (prepared.values[:, columns] for columns in iter_column_blocks(prepared.values))
        correlations = np.hstack([selected @ _standardize_columns(block) for block in blocks])
        correlations[:, np.isin(prepared.genes, [*genes, *reference])] = 0
        substitutes, top_correlations = [], []
        for row in correlations:
            candidates = np.flatnonzero(row >= MIN_CORRELATION)
            closest = candidates[np.argsort(-row[candidates], kind="stable")][:MAX_SUBSTITUTES]
            substitutes.append(prepared.genes[closest])
            top_correlations.append(row[closest].astype(float))
        return cls(genes, reference, substitutes, top_correlations)


def _standardize_columns(values: Floats) -> Floats:
    """Centre the columns of `values` and scale them to unit length."""
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)


def calibrate_panels(blender: Blender, method: str) -> dict[int, Blend]:
    """Calibrate the model of each size in the grid of `method`, up to the number of genes."""
    sizes, indices = np.unique(blender.scores[method].genes.max(axis=1), return_index=True)
    models = (blender.recalibrate(blender.calibrate_member(method, i)) for i in indices.tolist())
    return dict(zip(sizes.tolist(), models, strict=True))


def select_panel_size(blender: Blender, by_size: dict[int, Blend], all_genes: Blend) -> int:
    """Select the smallest size within LOSS_TOLERANCE of `all_genes`, or else of the best panel.

    The next larger panel must pass too, or among so many sizes a small one would often pass by
    chance.
    """
    losses = np.array([blender.compute_mean_row_loss(panel) for panel in by_size.values()])
    losses = np.maximum(losses, np.append(losses[1:], losses[-1]))
    limit = max(blender.compute_mean_row_loss(all_genes), losses.min()) + LOSS_TOLERANCE
    return list(by_size)[(losses <= limit).argmax()]
