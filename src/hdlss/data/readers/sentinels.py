"""Sentinel values: numbers that encode a missing value."""

import numpy as np

from hdlss.remarks import Remark, add_remark
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_count

_SENTINELS = (999, 9999, 99999)
_MAX_CYCLE = 50  # of a PCR, and beyond any logarithm


def mask_sentinels(values: Floats, remarks: list[Remark]) -> None:
    """Replace a sentinel such as 999 or -999 with NaN in place, if no other value is near it.

    Examples
    --------
    >>> cycles = np.array([[20.5, 999, 31.0]])
    >>> blank_codes(cycles, [])
    >>> cycles
    array([[20.5,  nan, 31. ]])
    """
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    for sentinel in (c for c in (low, high) if abs(c) in _SENTINELS and low < high):
        is_sentinel = values == sentinel
        others = ~is_sentinel & ~np.isnan(values)
        if sentinel < 0:
            is_isolated = values.min(where=others, initial=0) > sentinel / 4
        else:  # and not the one large count of a tiny table
            is_cycles = values.max(where=others, initial=0) <= _MAX_CYCLE
            is_isolated = is_cycles and (is_sentinel.sum() > 2 or (values % 1 > 0).any())
        if is_isolated:
            values[is_sentinel] = np.nan
            add_remark(
                remarks,
                "sentinel",
                f"Took {sentinel:g} for a missing value in "
                f"{format_count(int(is_sentinel.sum()), 'cell')}, as no other value comes near it.",
                value=float(sentinel),
            )
