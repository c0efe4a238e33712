import numpy as np
import pytest
from numpy.testing import assert_allclose

from hdlss.solvers.spectrum import Spectrum


@pytest.mark.parametrize("shape", [(20, 70), (70, 20), (20, 20)])
@pytest.mark.parametrize("rank", [0, 7, 20])
@pytest.mark.parametrize("digits", [1, 3, 5, 9])
def test_spectrum_recovers_known_singular_values(shape, rank, digits):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(size, 20)))[0][:, :rank] for size in shape)
    s = np.logspace(0, -digits, rank)
    A = left * s @ right.T
    spectrum = Spectrum.from_matrix(A)
    assert_allclose(np.sort(spectrum.s)[::-1], s, rtol=1e-6)
    assert_allclose(spectrum.expand(spectrum.U * spectrum.s), A, atol=1e-12)
    assert_allclose(spectrum.project(spectrum.expand(np.eye(rank))), np.eye(rank), atol=1e-8)
