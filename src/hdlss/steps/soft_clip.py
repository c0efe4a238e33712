"""Bounding the influence of outliers."""

from dataclasses import dataclass

import numpy as np

from hdlss.errors import InputError
from hdlss.steps.contract import InPlaceStep, Samples
from hdlss.storage.archive import require
from hdlss.utils.blocks import iter_row_blocks


@dataclass(frozen=True)
class SoftClip(InPlaceStep, kind="soft_clip"):
    """limit * tanh(z / limit), which is monotonic and near the identity for small z."""

    limit: float

    def check(self) -> None:
        require(0 < self.limit < np.inf, "the limit is not positive")

    def apply_inplace(self, samples: Samples) -> Samples:
        for rows in iter_row_blocks(samples.values):
            block = samples.values[rows]
            block *= 1 / self.limit
            np.tanh(block, out=block)
            block *= self.limit
        return samples


def fit(training: Samples, *, limit: float = 1.5) -> SoftClip:
    """Create the step for standardised genes; `limit` is in standard deviations."""
    if not (isinstance(limit, int | float) and 0 < limit < np.inf):
        raise InputError(f"the limit of soft_clip is {limit!r}; give a positive number")
    return SoftClip(float(limit))
