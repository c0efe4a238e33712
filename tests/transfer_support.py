"""Simulated patients, and the platforms that measure them."""

import numpy as np
import pandas as pd

GENES = [f"g{j:03}" for j in range(400)]
MARKER_COUNT = 15  # of each class
_RNG = np.random.default_rng(99)
LEVELS, LOADINGS = _RNG.uniform(5, 12, len(GENES)), _RNG.normal(0, 0.4, (3, len(GENES)))
SHIFTS, SLOPES = _RNG.normal(0, 1.2, len(GENES)), _RNG.uniform(0.6, 1.2, len(GENES))


def simulate_patients(sizes, seed=0):
    """Simulate log2 values with three factors, and classes A, B and so on of these `sizes`."""
    rng, y = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    markers = np.arange(len(GENES)) // MARKER_COUNT == y[:, None]
    noise = rng.normal(size=(len(y), 3)) @ LOADINGS + rng.normal(0, 0.6, markers.shape)
    ids = [f"s{seed}_{i:03}" for i in range(len(y))]
    return pd.DataFrame(LEVELS + 2 * markers + noise, ids, GENES), np.array(list("ABCDEF"))[y]


def measure_on_platform(X, platform="log"):
    """Measure `X` on a `platform` on which each gene has its own level and slope."""
    logs = LEVELS + SHIFTS + SLOPES * (X - LEVELS)
    loading = np.random.default_rng(1).normal(0, 1, (len(X), 1))
    return {
        "log": logs,
        "counts": np.round(2 ** (logs + loading)),
        "ratios": logs - LEVELS - SHIFTS,
        "ct": 36 - logs + loading,
    }[platform]


def get_remark(prediction, kind):
    """Return the first remark of `prediction` that has this `kind`, or None."""
    return next((remark for remark in prediction.remarks if remark.kind == kind), None)
