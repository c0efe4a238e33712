"""Permutations of labels that respect groups of samples."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.random import Generator

from hdlss.utils.arrays import Ints


def permute_labels(y: Ints, units: Ints, strata: Ints, count: int, rng: Generator) -> Ints:
    """Return `y` followed by `count` permutations that are exchangeable with it under the null.

    Units with a single label exchange labels as a whole, and a unit with several permutes its own.
    No label leaves its stratum.
    """
    members = [np.flatnonzero(units == unit) for unit in range(units.max() + 1)]
    # An exchangeable block is a whole unit, or one sample of a mixed unit.
    blocks: list[Ints] = []
    pools: list[tuple[int, ...]] = []
    for unit, rows in enumerate(members):
        if np.ptp(y[rows]) == 0:
            blocks.append(rows)
            pools.append((-1, *np.unique(strata[rows])))
        else:
            blocks.extend(rows[:, None])
            pools.extend((unit, stratum) for stratum in strata[rows])
    pool, labels = encode_items(pools), y[[rows[0] for rows in blocks]]
    orders = np.argsort(pool + rng.random((count, len(pool))) / 2)
    block_index = np.empty(len(y), int)  # of each sample, with the blocks sorted by pool
    for position, block in enumerate(np.argsort(pool)):
        block_index[blocks[block]] = position
    return np.vstack([y, labels[orders][:, block_index]])


def encode_items(items: Iterable[Hashable]) -> Ints:
    """Encode `items` as integers from 0, in order of first appearance."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(item, len(codes)) for item in items])
