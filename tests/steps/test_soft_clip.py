import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss.errors import InputError
from hdlss.steps import soft_clip
from hdlss.steps.contract import Samples


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_soft_clip_applies_tanh_without_mutating_input(dtype):
    values = np.random.default_rng(0).standard_cauchy((9, 20_000)).astype(dtype)
    samples = Samples(values.copy(), np.arange(20_000))
    clipped = soft_clip.fit(samples, limit=2).apply(samples).values
    assert clipped.dtype == dtype
    assert_allclose(clipped, 2 * np.tanh(values / 2), rtol=1e-6)
    assert_array_equal(samples.values, values)


@pytest.mark.parametrize("limit", [0, -1, "wide", float("inf")])
def test_soft_clip_rejects_invalid_limit(limit):
    with pytest.raises(InputError, match="positive number"):
        soft_clip.fit(Samples(np.ones((2, 2)), np.arange(2)), limit=limit)
