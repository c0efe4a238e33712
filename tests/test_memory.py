import tracemalloc

import numpy as np
import pytest

from hdlss import analyze, procedure


@pytest.mark.slow
def test_no_stage_holds_two_copies_of_the_matrix(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(rng.gamma(1, 50, 60_000), (160, 60_000)), np.arange(160) % 2
    X[y == 1, :100] *= 2
    analyze(X[:, :500], y, repeats=1, folds=3, cores=1)  # so that imports do not count
    bytes_per_value = {}

    def trace_memory(name, function):
        def run_traced(*arguments, **keywords):
            tracemalloc.start()
            try:
                return function(*arguments, **keywords)
            finally:
                stage = arguments[0] if name == "run_stage" else name
                bytes_per_value[stage] = tracemalloc.get_traced_memory()[1] / X.size
                tracemalloc.stop()

        return run_traced

    for name in ("build_plan", "cross_validate", "run_stage"):
        monkeypatch.setattr(procedure, name, trace_memory(name, getattr(procedure, name)))
    analyze(X, y, repeats=1, folds=3, cores=1)
    assert bytes_per_value.keys() >= {"build_plan", "cross_validate", "permute", "fit_model"}
    assert max(bytes_per_value.values()) < 8, bytes_per_value
