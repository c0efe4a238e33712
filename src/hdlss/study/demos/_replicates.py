"""What the demos with replicates share."""

import pandas as pd

from hdlss.errors import InputError


def check_replicates(replicates: int) -> None:
    if not isinstance(replicates, int) or replicates < 2:
        raise InputError(f"replicates is {replicates!r}; give a whole number of 2 or more")


def validate_dimensions(dimensions: object) -> list[int]:
    """Validate `dimensions`, and return them sorted and unique."""
    listed = dimensions if isinstance(dimensions, list | tuple) else []
    if not listed or not all(isinstance(d, int) and d >= 2 for d in listed):
        raise InputError(f"dimensions is {dimensions!r}; give a list of whole numbers from 2 up")
    return sorted(set(listed))


def compute_mean_errors(fits: pd.DataFrame) -> pd.DataFrame:
    """Aggregate the per-replicate `fits` to the demo's rows of `errors.tsv`."""
    groups = fits.groupby(["dimension", "method", "parameter"], sort=False, dropna=False)
    return groups["error"].agg(error="mean", se="sem").reset_index()
