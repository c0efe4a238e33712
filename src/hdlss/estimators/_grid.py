"""The values of an estimator's tuned parameter."""

from types import ModuleType
from typing import Any

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Training


def resolve_grid(
    method: ModuleType, grid: Any, training: Training, options: dict[str, Any]
) -> list[Any]:
    """List the values of `grid`, simplest model first; None is the default grid of `method`."""
    if grid is None:
        unit = method.unit(training, **options)
        return [unit * multiple for multiple in method.GRID]
    values = np.ravel(grid)
    if not len(values) or values.dtype.kind not in "iuf":
        raise InputError(
            f"{method.PARAMETER} is {grid!r}; give a number, a list of numbers or None"
        )
    return sorted(values.tolist(), reverse=method.GRID[0] > method.GRID[-1])
