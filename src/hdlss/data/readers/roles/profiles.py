"""Evidence from values: whether a row or column holds the kind of numbers that its peers do."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import numpy as np

from hdlss.data.validation import MIN_ASSAY_SIZE
from hdlss.utils.arrays import Floats, Ints, Mask

MIN_PROFILE_LENGTH = 8  # of values, for their correlation or their few levels to be evidence
MAX_BLOCK_GAP = 2  # ordinary columns that may stand within a block of annotation

_STATISTICS = np.mean, np.sum, np.median, np.max, np.min, np.std, partial(np.std, ddof=1)


def score_sample_values(x: Floats, peer_rows: Sequence[Floats]) -> int:
    """Score how unlike `peer_rows` the values `x` are, from 0 (confirmed as a sample) to 3."""
    if len(peer_rows) < 2:
        return 0
    peers = np.array(peer_rows)
    present = ~np.isnan(x) & ~np.isnan(peers).all(axis=0)
    x, peers = x[present], peers[:, present]
    peers = peers[np.nan_to_num(peers).any(axis=1)]
    if len(x) < 2 or not x.any() or len(peers) < 2:
        return 0
    fractional, negative, highest = np.median([_describe_numbers(row) for row in peers], axis=0)
    own_fractional, own_negative, own_highest = _describe_numbers(x)
    if (
        (own_fractional > 0.3 and not fractional)
        or (own_negative > 0.15 and not negative)
        or (own_fractional and not own_negative and own_highest <= 1 and highest > 2)
    ):
        return 3
    low, high = np.nanquantile(peers, [0.05, 0.95])
    is_shifted = not low <= np.median(x) <= high
    if len(x) < MIN_PROFILE_LENGTH:  # only another order of magnitude shows
        return 2 * (np.median(x) > 100 * abs(high) > 0)
    # Samples agree on which genes are high, whatever their depth; a length or a position does not.
    rows = np.nan_to_num(np.vstack([x, peers]), nan=float(np.nanmin(peers)))
    with np.errstate(invalid="ignore", divide="ignore"):
        r = np.atleast_2d(np.nan_to_num(np.corrcoef([_rank(row) for row in rows])))
    typical = np.median(r[1:, 1:][np.triu_indices(len(peers), 1)])
    disagreement = 1
    if typical > max(0.3, np.tanh(2.5 / np.sqrt(len(x) - 3))):
        ratio = r[0, 1:].max() / typical
        # Centred values of another class disagree too.
        disagreement = int(ratio < 0.85) + int(ratio < 0.5 and negative < 0.2)
    is_whole = not own_fractional and fractional > 0.8
    return min(3, disagreement + is_whole + (is_shifted and (disagreement > 0 or is_whole)))


def are_quantities(first: Floats, second: Floats) -> bool:
    """Check whether two blocks hold different kinds of number, or the same samples twice."""
    if all(score_sample_values(row, list(second)) == 3 for row in first[:3]):
        return True
    is_complete = (first > 0).all(axis=0) & (second > 0).all(axis=0)
    if is_complete.sum() < MIN_PROFILE_LENGTH or first.shape != second.shape:
        return False
    # A normalisation rescales samples and genes, and leaves what remains of the logarithms.
    logs = np.log([first[:, is_complete], second[:, is_complete]])
    logs -= logs.mean(axis=1, keepdims=True)
    a, b = logs - logs.mean(axis=2, keepdims=True)
    return bool(np.square(a - b).sum() < 1e-3 * np.square(a).sum())


def find_p_values(x: Floats) -> Mask:
    """Mark the rows of `x` that lie between 0 and 1 and recur at a fixed step, one per sample."""
    if len(x) < 4 or x.shape[1] < 5:
        return np.zeros(len(x), bool)
    low, high = np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)
    found = (low >= 0) & (high <= 1)
    if found.all():  # beside methylation betas, which are seldom near zero
        tiny = (x <= 0.01).mean(axis=1)
        found = (tiny >= 0.7) & (tiny.min() < 0.3)
    else:
        found &= (high[~found] > 2).all()
    steps = set(np.diff(np.flatnonzero(found)).tolist())
    return found & (len(steps) == 1 and found.sum() * max(*steps, 2) == len(x))


def find_summaries(
    values: dict[int, Floats], candidates: Collection[int], subsets: Iterable[Sequence[int]]
) -> set[int]:
    """Find the `candidates` that are a mean, sum, extreme or SD of one of the `subsets`."""
    summaries: set[int] = set()
    singles = [k for k in candidates if k in values]
    subsets = [
        *sorted(subsets, key=len)[-20:],
        [k for k in values if k not in candidates],
        [*values],
    ]
    for k in singles * 2:  # the second pass has none of the first's among the subsets
        x = values[k]
        decimals = next((d for d in range(3) if _is_rounded(x[:, None], d)[0]), 3)
        for subset in subsets if k not in summaries else ():
            block = np.array(
                [values[j] for j in subset if j in values and j not in {k, *summaries}]
            )
            if len(block) < 2 or (block == x).mean(axis=1).max() > 0.95:
                continue
            usable = ~np.isnan(x) & (np.ptp(block, axis=0) > 4 * 10.0**-decimals)
            if usable.sum() >= MIN_PROFILE_LENGTH / 2:
                results = np.array([f(block[:, usable], axis=0) for f in _STATISTICS])
                is_close = np.isclose(
                    results, x[usable], 1e-5, 0.51 * 10.0**-decimals * (1 + bool(decimals))
                )
                if is_close.mean(axis=1).max() > 0.95:
                    summaries.add(k)
    return summaries


def score_feature_values(x: Floats, is_candidate: Mask, is_odd: Mask) -> Ints:
    """Score each column of `x`: 2 for a kind of number that no feature has, 1 for a weaker sign.

    Only columns with an odd name get the 1, as some features show such signs by chance.
    """
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    is_constant, is_integer = ~(high > low), _is_rounded(x, 0)
    if len(x) < MIN_PROFILE_LENGTH / 2:
        return (is_odd & np.isnan(high)).astype(int)

    def keep_rare(trait: Mask) -> Mask:
        """Return `trait` if hardly any feature away from the edges has it."""
        block = find_edge_blocks(len(trait), np.flatnonzero(trait & is_candidate).tolist())
        scattered = trait & ~is_odd & ~np.isin(np.arange(len(trait)), list(block))
        is_rare = scattered.sum() <= 2 and (scattered & ~is_candidate).mean() <= 0.002
        return trait & (
            is_rare and (~trait & ~is_constant).sum() >= max(2, (trait & ~is_odd).sum())
        )

    size = np.nan_to_num(np.abs(x))
    level = size.sum(axis=0) / np.maximum(np.count_nonzero(size, axis=0), 1)
    is_rounding = _find_rounding_effects(size, is_integer)
    is_binary = is_integer & (high - low == 1) & (low <= 1) & (len(x) >= MIN_PROFILE_LENGTH)
    has_zeros = (low[~is_binary & ~is_odd] == 0).any()  # then a faint gene may be 0 or 1 too
    strong = (x[0] <= 1) & (np.diff(x, axis=0) == 1).all(axis=0)  # row numbers
    strong |= keep_rare(is_binary) & ~has_zeros
    if (~is_integer & ~is_odd).sum() < MIN_ASSAY_SIZE:  # more are another assay, which is refused
        strong |= keep_rare(~is_integer) & ~is_rounding
    strong |= keep_rare(is_integer & ~is_constant) & ~is_rounding
    strong |= keep_rare(_find_outlying_levels(level))
    weak = is_constant | is_binary | (level > 3 * level[~is_odd].max(initial=0))
    for trait in (low < 0, *(_is_rounded(x, decimals) & ~is_constant for decimals in range(3))):
        weak |= keep_rare(trait)
    return np.where(strong, 2, weak & is_odd)


def find_edge_blocks(
    length: int, members: Collection[int], fillers: Collection[int] = ()
) -> set[int]:
    """Return the indices from each edge to the last of `members` before a gap, `fillers` aside."""
    block: set[int] = set()
    for order in (range(length // 2), range(length - 1, length // 2 - 1, -1)):
        depth = gap = 0
        for n, k in enumerate(order, 1):
            depth, gap = (n, 0) if k in members else (depth, gap + (k not in fillers))
            if gap > MAX_BLOCK_GAP:
                break
        block.update(order[:depth])
    return block


def _find_rounding_effects(size: Floats, is_integer: Mask) -> Mask:
    """Mark the columns of absolute values whose kind of number may be due to rounding alone.

    Few decimals make a column integer by chance. Few significant digits make the large values
    integers, and leave decimals only to the small ones.
    """
    is_fractional, others = size % 1 > 0, size[:, ~is_integer]
    integer_rate = 1 - is_fractional.sum() / max(int(np.count_nonzero(others)), 1)
    is_chance = integer_rate ** np.count_nonzero(size, axis=0) * size.shape[1] > 0.01
    threshold = size[is_fractional].max(initial=0)
    smallest = np.where(size > 0, size, np.inf).min(axis=0)
    is_large = (smallest > threshold) & ((others > threshold).any() | (smallest > 1e4))
    is_small = threshold < 2 * smallest[is_integer].min(initial=np.inf)
    return np.where(is_integer, is_chance | is_large, is_small)


def _find_outlying_levels(level: Floats) -> Mask:
    """Mark the highest levels if the gap below them exceeds the range of the upper half."""
    ordered = np.sort(level[level > 0])[::-1]
    for n in range(min(len(ordered) // 4, 20), 0, -1):
        if ordered[n - 1] / ordered[n] > max(30, ordered[n] / np.median(ordered)):
            return level >= ordered[n - 1]
    return np.zeros(len(level), bool)


def _describe_numbers(x: Floats) -> Floats:
    """Return the fractional and negative shares of the nonzero values of `x`, and the maximum."""
    x = x[np.abs(x) > 0]
    return np.array([np.mean(x % 1 > 0), np.mean(x < 0), x.max()])


def _is_rounded(x: Floats, decimals: int) -> Mask:
    """Mark the columns of `x` whose values have at most this many `decimals`."""
    return ~(np.abs(x - x.round(decimals)) > 1e-7 * np.minimum(np.abs(x), 1e2)).any(axis=0)


def _rank(x: Floats) -> Floats:
    ordered = np.sort(x)
    return (ordered.searchsorted(x) + ordered.searchsorted(x, "right")) / 2
