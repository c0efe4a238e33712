"""DWD's own batch adjustment (Benito et al. 2004, Bioinformatics 20, 105-114).

DWD finds the direction that separates two batches, and one is moved along it until their means
project to the same point. With more batches, each in turn joins the larger ones. No label is used.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from hdlss.errors import InputError
from hdlss.methods import dwd
from hdlss.methods.contract import Linear, Training
from hdlss.steps._batches import MIN_BATCH_SIZE, find_nearest_center, group_rows_by
from hdlss.steps.contract import Samples, Step
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import compute_column_means


@dataclass(frozen=True)
class DWDAdjust(Step, kind="dwd_adjust"):
    """Subtracts each batch's shift from its samples."""

    column: str
    names: Annotated[list[str], "batches"]
    means: Annotated[Floats, "batches genes"]
    shifts: Annotated[Floats, "batches genes"]
    adjusted: Floats | None  # the training samples, which a new batch is moved towards

    def apply(self, samples: Samples) -> Samples:
        """Shift each batch. A new batch of MIN_BATCH_SIZE samples gets its own shift, and any
        other sample that of the nearest known batch.
        """
        values = samples.values.astype(float)
        for name, rows in group_rows_by(samples, self.column).items():
            if name in self.names:
                values[rows] -= self.shifts[self.names.index(name)]
            elif name and len(rows) >= MIN_BATCH_SIZE and self.adjusted is not None:
                values[rows] -= compute_dwd_shift(
                    _impute_means(values[rows], self.adjusted), self.adjusted
                )
            else:
                values[rows] -= self.shifts[find_nearest_center(values[rows], self.means)]
        return replace(samples, values=values)

    def drop_training_data(self) -> Self:
        return replace(self, adjusted=None)

    def select_genes(self, genes: Ints) -> Self:
        return replace(
            self, means=self.means[:, genes], shifts=self.shifts[:, genes], adjusted=None
        )


def fit(training: Samples, *, column: str = "batch") -> DWDAdjust:
    """Estimate the shift of each value of `column`, which is "batch" or "cohort"."""
    if column not in training.columns:
        raise InputError(f"the step dwd_adjust needs each sample's {column}; give --{column}")
    batches = sorted(group_rows_by(training, column).items(), key=lambda item: -len(item[1]))
    parts = [_impute_means(training.values[rows], training.values) for _, rows in batches]
    adjusted = parts[0]
    shifts: list[Floats] = [np.zeros(adjusted.shape[1])]
    for part in parts[1:]:
        shifts.append(compute_dwd_shift(part, adjusted))
        adjusted = np.vstack([adjusted, part - shifts[-1]])
    means = np.array([part.mean(axis=0) for part in parts])
    return DWDAdjust(column, [name for name, _ in batches], means, np.array(shifts), adjusted)


def compute_dwd_shift(batch: Floats, reference: Floats) -> Floats:
    """Project the difference between the means of `batch` and `reference` on the DWD direction."""
    y = np.repeat([0, 1], [len(reference), len(batch)])
    [rule] = dwd.fit(Training.from_arrays(np.vstack([reference, batch]), y), [None], balance=True)
    assert isinstance(rule, Linear)
    direction = rule.coef[0] / (np.linalg.norm(rule.coef) or 1)
    return (batch.mean(axis=0) - reference.mean(axis=0)) @ direction * direction


def _impute_means(values: Floats, fallback: Floats) -> Floats:
    """Impute NaN with the column means of `values`, or of `fallback` where a column is all NaN."""
    if not (is_missing := np.isnan(values)).any():
        return values.astype(float, copy=False)
    means = np.where(
        is_missing.all(axis=0),
        compute_column_means(fallback, float),
        compute_column_means(values, float),
    )
    return np.where(is_missing, means, values)
