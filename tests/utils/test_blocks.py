import numpy as np
import pytest

from hdlss.utils.blocks import (
    argsort_stable,
    compute_column_means,
    count_by_column,
    gather_submatrix,
    make_strided_slice,
    select_columns_inplace,
    view_rows,
)


def test_count_by_column_exceeds_byte_range():
    mask = np.random.default_rng(0).random((700, 9)) < np.linspace(0, 1, 9)
    np.testing.assert_array_equal(count_by_column(mask), mask.sum(axis=0))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.999, 1])
def test_select_columns_inplace_shares_memory(order, share):
    rng = np.random.default_rng(0)
    values = rng.random((30, 20_000)).copy(order)
    columns = np.flatnonzero(rng.random(20_000) < share)
    expected = values[:, columns]
    kept = select_columns_inplace(values, columns)
    np.testing.assert_array_equal(kept, expected)
    assert order == "F" or np.shares_memory(kept, values)


def test_gathering_and_sorting_agree_with_numpy():
    rng = np.random.default_rng(0)
    values = rng.integers(-50, 50, (20, 30_000)).astype(np.float32)
    rows, columns = rng.permutation(20)[:15], rng.permutation(30_000)[:900]
    np.testing.assert_array_equal(
        gather_submatrix(values, rows, columns), values[np.ix_(rows, columns)]
    )
    np.testing.assert_array_equal(argsort_stable(values[0]), np.argsort(values[0], kind="stable"))


def test_column_means_ignore_nan_and_infinity():
    values = np.float32([[1, np.nan, np.nan, -np.inf], [2, 4, np.nan, 5], [6, 8, np.nan, 7]])
    assert compute_column_means(values).tolist() == [3, 6, 0, 6]
    assert compute_column_means(values[:0]).tolist() == [0, 0, 0, 0]
    assert (compute_column_means(values).dtype, compute_column_means(values, float).dtype) == (
        np.float32,
        float,
    )


def test_strided_slice_uses_smallest_stride():
    selected = [list(range(10))[make_strided_slice(10, max_count)] for max_count in (1, 4, 5, 99)]
    assert selected == [[0], [0, 3, 6, 9], [0, 2, 4, 6, 8], list(range(10))]


@pytest.mark.parametrize("seed", range(5))
def test_view_rows_shares_memory_and_restores_order(seed):
    rng = np.random.default_rng(seed)
    values, rows = rng.random((20, 7)), np.flatnonzero(rng.random(20) < 0.5)
    original = values.copy()
    with view_rows(values, rows) as view:
        np.testing.assert_array_equal(view, original[rows])
        assert np.shares_memory(view, values)
    np.testing.assert_array_equal(values, original)
