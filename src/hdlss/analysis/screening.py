"""Replicates and outliers, from the distances between the samples."""

from collections.abc import Iterator

import numpy as np

from hdlss.analysis.linear_models import NORMAL_IQR, center_within
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import iter_slices, make_strided_slice

NEIGHBOR_RANK = 3  # the nearest neighbour that is taken to be independent of a pair or a triple
REPLICATE_RATIO = 1.5  # of the distances outside and inside a cluster; rare by chance
OUTLIER_RATIO = 10  # of a sample's distance from its neighbours to the median one
MIN_GENE_COUNT, MAX_GENE_COUNT = 100, 2_000  # with fewer, such ratios arise by chance
MAX_CELL_FRACTION = 2 / 3  # a larger cluster is the effect of a class or a batch
MAX_MIXED_SIZE = 12  # of a cluster with several targets, which is then one subject
MIN_CLUSTER_COUNT = 8  # a weakly separated or mixed cluster is small enough to be one of so many
MIN_PURITY = 0.9
MIN_COVERAGE, MIN_DIMENSION = 0.75, 3  # of pervasive clusters; those by chance cover less
PERVASIVE_CHANCE, MIN_PERVASIVE_RATIO = 0.1, 1.1  # of the gap around one of them
CHANCE_CLUSTER_COUNT = 0.01  # the expected number of single clusters in a data set of few genes
MIN_CENTERED_SIZE = 6
ROW_BLOCK_SIZE = 500

type Pairs = list[tuple[int, int]]


def find_replicates(values: Floats, levels: Ints, strata: Ints) -> Pairs:
    """Find pairs of rows of `values` that link the replicates of each subject.

    Replicates are mutual neighbours whose distances lie below a significant gap. The
    target's `levels` and the `strata`, such as batches, serve to ignore clusters that they explain.
    """
    points = _select_points(values)
    if not points.size or len(points) <= NEIGHBOR_RANK:
        return []
    cells = np.unique(strata * (levels.max() + 1) + levels, return_inverse=True)[1]
    pairs = _link_neighbors(points, levels, cells)
    if strata.any() and np.bincount(strata).min() >= MIN_CENTERED_SIZE:
        pairs += _link_neighbors(center_within(points, strata), levels, cells)  # despite a shift
    return sorted(set(pairs))


def find_outliers(values: Floats, units: Ints) -> list[int]:
    """Find the rows of `values` that lie far from the samples of all other `units`."""
    points = _select_points(values)
    if points.shape[1] < MIN_GENE_COUNT or units.max() < NEIGHBOR_RANK:
        return []
    distances = np.empty(len(points))
    for rows, squares in _iter_squared_distances(points, np.arange(len(points))):
        squares[units[rows, None] == units] = np.inf
        distances[rows] = np.partition(squares, NEIGHBOR_RANK - 1)[:, NEIGHBOR_RANK - 1]
    return np.flatnonzero(distances > OUTLIER_RATIO**2 * np.median(distances)).tolist()


def _select_points(values: Floats) -> Floats:
    """Select and centre varying columns. A few are scaled too, as each may have its own unit."""
    points = values[:, make_strided_slice(values.shape[1], MAX_GENE_COUNT)]
    points = points[:, np.fmax.reduce(points) > np.fmin.reduce(points)]
    points = np.nan_to_num(points - np.nanmedian(points, axis=0))
    return points / points.std(axis=0) if points.shape[1] < MIN_GENE_COUNT else points


def _link_neighbors(points: Floats, levels: Ints, cells: Ints) -> Pairs:
    """Link the clusters whose gap is significant, singly or by covering most `points`.

    In d dimensions, k neighbours lie within 1 / r of the next one with probability r ** -(d k).
    """
    count, dimension = len(points), _estimate_dimension(points)
    single = np.full(count, REPLICATE_RATIO)  # by the number of neighbours in the cluster
    if points.shape[1] < MIN_GENE_COUNT:
        exponents = dimension * np.arange(count).clip(1)
        single = np.maximum(single, (count / CHANCE_CLUSTER_COUNT) ** (1 / exponents))
    pervasive = np.full(count, np.inf)
    pervasive[: max(NEIGHBOR_RANK, count // MIN_CLUSTER_COUNT)] = np.clip(
        PERVASIVE_CHANCE ** (-1 / dimension), MIN_PERVASIVE_RATIO, REPLICATE_RATIO
    )
    radii = _compute_radii(points, levels, cells, [single, np.minimum(single, pervasive)])
    pairs = _link_within_radii(points, radii[1])
    if points.shape[1] >= MIN_DIMENSION and len(np.unique(pairs)) >= MIN_COVERAGE * count:
        return pairs
    return _link_within_radii(points, radii[0])


def _compute_radii(points: Floats, levels: Ints, cells: Ints, criteria: list[Floats]) -> Floats:
    """Compute the squared radius of each point's largest admissible cluster, or 0 without one.

    Each of the `criteria` holds the required gap by number of neighbours, and gives a row.
    """
    radii, cell_sizes = np.zeros((len(criteria), len(points))), np.bincount(cells)[cells]
    max_mixed_size = min(MAX_MIXED_SIZE, len(points) / MIN_CLUSTER_COUNT)
    counts = np.arange(1, len(points) - 1)  # of neighbours inside a cluster
    factors = np.square(criteria)[:, counts]
    for rows, squares in _iter_squared_distances(points, np.arange(len(points))):
        ordered = np.sort(squares)
        inside, outside = ordered[:, 1:-1], ordered[:, np.maximum(counts + 1, NEIGHBOR_RANK)]
        for row, gap in np.argwhere(inside * factors.min(axis=0) < outside):
            point, size, radius = rows[row], counts[gap] + 1, inside[row, gap]
            is_small = size <= NEIGHBOR_RANK
            if not is_small and size > MAX_CELL_FRACTION * cell_sizes[point]:
                continue
            if (
                is_small
                or size <= max_mixed_size
                or np.mean(levels[squares[row] <= radius] == levels[point]) >= MIN_PURITY
            ):
                limits = outside[row, gap] / factors[:, gap]
                radii[radius < limits, point] = limits[radius < limits]
    return radii


def _link_within_radii(points: Floats, radii: Floats) -> Pairs:
    """Link each point to the first and the last of those with which it shares its radius."""
    pairs = set()
    for rows, squares in _iter_squared_distances(points, np.flatnonzero(radii)):
        for i, is_mutual in zip(
            rows.tolist(), squares < radii[rows, None].clip(0, radii), strict=True
        ):
            linked = np.flatnonzero(is_mutual).tolist()
            pairs |= {(min(i, j), max(i, j)) for j in linked[:1] + linked[-1:] if j != i}
    return sorted(pairs)


def _estimate_dimension(points: Floats) -> float:
    """Estimate the degrees of freedom of the squared distances, from their quartiles."""
    rows = np.arange(len(points))[make_strided_slice(len(points), ROW_BLOCK_SIZE // 2)]
    _, squares = next(_iter_squared_distances(points, rows))
    lower, median, upper = np.quantile(squares, [0.25, 0.5, 0.75])
    relative_sd = (upper - lower) / NORMAL_IQR / max(median, 1e-12)
    return float(np.clip(2 / max(relative_sd, 1e-6) ** 2, 1, points.shape[1]))


def _iter_squared_distances(points: Floats, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Yield blocks of `rows`, each with its squared distances to all `points`."""
    norms = np.vecdot(points, points)
    for block in (rows[indices] for indices in iter_slices(len(rows), ROW_BLOCK_SIZE)):
        yield block, (norms[block, None] + norms - 2 * points[block] @ points.T).clip(0)
