"""Classification trees by Gini impurity, for growing many on the same samples.

Each gene is sorted once, for every node of every tree. Ties between splits, and between the
classes in a leaf, are broken by the data, so the order of samples, genes and classes plays no part.
At a node, a pass in single precision over many genes at once bounds each gene's gain, and only the
genes that may hold the best split are searched exactly.
Numba compiles the loops, and takes most of a second to import: import this module only to grow.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from hdlss.utils.arrays import Floats, Ints

_TIE_TOLERANCE = 1e-10
_LANES = 128  # genes per block of SIMD operations


class Tree(NamedTuple):
    """An entry per node, the root first. A leaf is both of its own children."""

    gene: Ints
    threshold: Floats
    children: Ints  # where to go at or below the threshold, and above it
    label: Ints


class TreeBuilder(NamedTuple):
    """Grows trees whose limits on size count sample `i` as ``counts[i]`` samples."""

    genes: Floats  # a row per gene
    order: Ints  # blocks x sort positions x genes: the samples from each gene's least value up
    means: Floats  # unevenly weighted, so that genes of 0 and 1 seldom share one
    ranges: Floats
    y: Ints
    tie_factors: Floats  # a factor just above 1 for each class, which settles a tie in a leaf
    counts: Floats
    min_split: float
    min_leaf: float

    @classmethod
    def from_samples(
        cls, X: Floats, y: Ints, counts: Floats, min_split: float, min_leaf: float
    ) -> TreeBuilder:
        """Sort each gene of `X` once, for all trees on these samples."""
        genes = np.array(X.T, float, order="C")
        ranges = np.ptp(genes, axis=1)
        levels = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 0) @ genes
        class_levels = np.bincount(y, counts * levels) / np.bincount(y, counts)
        hash_weights = counts * (2 + np.cos(levels - levels.min()))
        return cls(
            genes,
            _argsort_in_blocks(genes),
            genes @ hash_weights / hash_weights.sum(),
            ranges,
            y.astype(np.int64),
            1 + _TIE_TOLERANCE * class_levels.argsort().argsort(),
            counts.astype(float),
            float(min_split)
            * (1 - _TIE_TOLERANCE),  # counts are compared after sums in different orders
            float(min_leaf) * (1 - _TIE_TOLERANCE),
        )

    def grow_tree(self, weights: Floats) -> tuple[Tree, Ints]:
        """Grow a tree for the sample `weights`; return it and its class for each sample."""
        max_nodes = 2 * len(weights)
        gene, label = np.zeros((2, max_nodes), np.int64)
        tree = Tree(
            gene, np.zeros(max_nodes), np.arange(max_nodes).repeat(2).reshape(max_nodes, 2), label
        )
        fitted = np.empty_like(self.y)
        size = _grow_tree(self, np.empty_like(self.order), weights, tree, fitted)
        return Tree._make(column[:size].copy() for column in tree), fitted


def _argsort_in_blocks(genes: Floats) -> Ints:
    """Argsort each row of `genes`, in blocks; the last block is padded with the first genes."""
    count, n = genes.shape
    blocks = -(-count // _LANES)
    lanes = 16 * -(-count // (16 * blocks))
    order: Ints = np.empty((blocks, n, lanes), np.uint16 if n <= 2**16 else np.uint32)
    for block, chosen in zip(order, np.arange(blocks * lanes).reshape(blocks, -1), strict=True):
        block[:] = genes[chosen % count].argsort(axis=1).T
    return order


def _jit_compile(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` with Numba, with an on-disk cache where one is writable."""
    try:
        return numba.njit(function, cache=True, error_model="numpy", nogil=True)
    except RuntimeError:  # no cache directory is writable
        return numba.njit(function, error_model="numpy", nogil=True)


@_jit_compile
def _grow_tree(
    data: TreeBuilder, partitioned: Ints, weights: Floats, tree: Tree, fitted: Ints
) -> int:
    """Fill `tree` and `fitted`, and count the nodes.

    A node owns a range of positions in `members`, and in `partitioned`, which is laid out as
    `data.order`.
    """
    totals, members = np.empty(len(data.tie_factors)), np.arange(len(weights))
    nodes = [(0, len(weights))]
    node = 0
    while node < len(nodes):
        start, stop = nodes[node]
        rows, order = members[start:stop], partitioned if node else data.order
        gene, threshold = -1, 0.0
        if _can_split(data, rows, weights, totals):
            gene, threshold = _find_best_split(data, order, start, rows, weights, totals)
        tree.label[node] = (totals * data.tie_factors).argmax()
        if gene >= 0:
            tree.gene[node], tree.threshold[node] = gene, threshold
            tree.children[node, 0], tree.children[node, 1] = len(nodes), len(nodes) + 1
            is_above = data.genes[gene][rows] > threshold
            below, above = rows[~is_above], rows[is_above]
            split_index = start + len(below)
            for i, row in enumerate(np.concatenate((below, above))):
                rows[i] = row
            nodes.append((start, split_index))
            nodes.append((split_index, stop))
            if _can_split(data, below, weights, totals) or _can_split(data, above, weights, totals):
                _partition_samples(order, partitioned, start, stop, above)
        else:
            for row in rows:
                fitted[row] = tree.label[node]
        node += 1
    return node


@_jit_compile
def _can_split(data: TreeBuilder, rows: Ints, weights: Floats, totals: Floats) -> bool:
    """Test whether `rows` are numerous and impure enough; write the class weights to `totals`."""
    totals[:] = 0
    count = total = max_total = 0.0
    for row in rows:
        totals[data.y[row]] += weights[row]
        max_total = max(max_total, totals[data.y[row]])
        total += weights[row]
        count += data.counts[row]
    return count >= data.min_split and max_total < (1 - _TIE_TOLERANCE) * total


@_jit_compile
def _find_best_split(
    data: TreeBuilder, order: Ints, start: int, rows: Ints, weights: Floats, totals: Floats
) -> tuple[int, float]:
    """Find the best gene (-1 if no split reduces impurity) and threshold for the samples `rows`.

    The fall in impurity is in proportion to Σ_k E_k² / (L (1 - L)), where L is the fraction of the
    weight below the threshold and E_k is how far class k exceeds its expected part of that.
    """
    total, count = weights[rows].sum(), data.counts[rows].sum()
    priors, fractions = totals / total, weights / total
    classes = np.flatnonzero(priors)
    classes = classes if len(classes) > 2 else classes[:1]  # of two, one mirrors the other
    bounds = _bound_gains(data, order, start, rows, fractions, priors, classes)

    excess = np.empty(len(classes))
    best, min_gain, split = (0.0, 0.0, 0), _TIE_TOLERANCE / 2, (-1, 0.0)
    for iteration in range(-1, len(data.genes)):
        gene = (
            iteration if iteration >= 0 else bounds.argmax()
        )  # the best bound first, to prune early
        if bounds[gene] <= min_gain:
            continue
        block, lane = divmod(gene, order.shape[2])
        run, values = order[block, start : start + len(rows), lane], data.genes[gene]
        excess[:] = bounds[gene] = left_fraction = left_count = 0.0
        for i in range(len(run) - 1):
            row, squares = run[i], 0.0
            left_fraction += fractions[row]
            left_count += data.counts[row]
            for index, k in enumerate(classes):
                excess[index] += fractions[row] * ((data.y[row] == k) - priors[k])
                squares += excess[index] ** 2
            balance = left_fraction * (1 - left_fraction) + 1e-14
            if squares <= min_gain * balance:
                continue
            below, above = values[row], values[run[i + 1]]
            if below == above or min(left_count, count - left_count) < data.min_leaf:
                continue
            middle = (below + above) / 2
            middle = middle if middle < above else below
            # Break ties by a hash of the threshold's position within its gene's range.
            position = 1000 * (middle - data.means[gene]) / data.ranges[gene]
            tie_breaker = abs(position - 2 * np.floor(position / 2) - 1)
            # Rounded gains rank the same in any order, and however little of the weight they move.
            rounded_gain = np.rint(squares / balance / _TIE_TOLERANCE)
            if (rounded_gain, tie_breaker, -gene) > best:
                best, min_gain, split = (
                    (rounded_gain, tie_breaker, -gene),
                    (rounded_gain - 0.5) * _TIE_TOLERANCE,
                    (gene, middle),
                )
    return split


@_jit_compile
def _bound_gains(
    data: TreeBuilder,
    order: Ints,
    start: int,
    rows: Ints,
    fractions: Floats,
    priors: Floats,
    classes: Ints,
) -> Floats:
    """Compute an upper bound on each gene's gain, ignoring ties between values."""
    # One look-up gives a sample's weight fraction, and its class in the lowest bits.
    bits = np.uint32(2 ** int(np.ceil(np.log2(len(priors)))) - 1)
    rounded = np.maximum(fractions, 1e-20).astype(np.float32)
    packed, total = rounded.view(np.uint32), 0.0
    for row in rows:
        packed[row] = packed[row] & ~bits | data.y[row]
        total += rounded[row]
    min_side_count = max(
        1, int(np.ceil(data.min_leaf / data.counts[rows].max()))
    )  # samples on a side

    blocks, _, lanes = order.shape
    bounds, below = np.zeros((blocks, lanes)), np.empty(lanes)
    excess, squares = np.empty((len(classes), lanes), np.float32), np.zeros(lanes, np.float32)
    codes = np.empty(lanes, np.uint32)
    for block in range(blocks):
        excess[:] = below[:] = 0
        for position in range(len(rows) - min_side_count):
            for j in range(lanes):
                codes[j] = packed[order[block, start + position, j]]
            for index in range(len(classes)):
                k = np.uint32(classes[index])
                own, other = np.float32(1 - priors[k]), np.float32(-priors[k])
                for j in range(lanes):
                    code = np.uint32(codes[j])
                    rate = own if np.uint32(code & bits) == k else other
                    moved = excess[index, j] + code.view(np.float32) * rate
                    excess[index, j] = moved
                    squares[j] += moved * moved
            allowed = 1.0 if position + 1 >= min_side_count else 0.0
            for j in range(lanes):
                side = below[j] + np.uint32(codes[j]).view(np.float32)
                gain = allowed * squares[j] / (side * (total - side) + 1e-14)
                below[j], bounds[block, j], squares[j] = side, max(bounds[block, j], gain), 0
    # The sums' rounding is in proportion to the weight outside the largest class.
    rounding = 1e-6 * (len(rows) + 2 * bits) * (1 - priors.max()) + _TIE_TOLERANCE / 100
    return bounds.ravel()[: len(data.genes)] + rounding


@_jit_compile
def _partition_samples(order: Ints, partitioned: Ints, start: int, stop: int, above: Ints) -> None:
    """Copy a range of `order` to `partitioned`, stably, with the samples `above` last."""
    blocks, n, lanes = order.shape
    side = np.zeros(n, np.uint32)  # unsigned, which spares the test for a negative index
    for row in above:
        side[row] = lanes
    buffer, cursors = (
        np.empty((stop - start) * lanes, order.dtype),
        np.empty(2 * lanes, np.uint32),
    )
    for block in range(blocks):
        for j in range(lanes):
            cursors[j], cursors[lanes + j] = j, (stop - start - len(above)) * lanes + j
        for position in range(start, stop):
            samples = order[block, position]
            for j in range(lanes):
                slot = np.uint64(side[samples[j]]) + np.uint64(j)
                target = cursors[slot]
                buffer[target], cursors[slot] = samples[j], target + lanes
        run = partitioned[block].ravel()[start * lanes :]
        for i in range(len(buffer)):
            run[i] = buffer[i]
