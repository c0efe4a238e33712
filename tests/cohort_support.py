"""Simulated cohorts of one disease, each with its own platform and class proportions."""

import numpy as np
import pandas as pd

SCALES = {
    "log": lambda logs, rng: logs,
    "counts": lambda logs, rng: rng.poisson(rng.uniform(2, 8, (len(logs), 1)) * 2**logs),
    "intensities": lambda logs, rng: 2**logs + 20,
    "ct": lambda logs, rng: 35 - logs,
}


def simulate_cohort(sizes, scale="log", seed=0, shift=1.0, genes=150):
    """Simulate a matrix and its labels. Class k is `shift` higher in genes 12k to 12k + 11."""
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    levels = np.random.default_rng(99).normal(7, 1.5, genes) + rng.normal(0, 1, genes)
    logs = levels + rng.normal(0, 0.6, (len(y), genes))
    logs += shift * (np.arange(genes) // 12 == y[:, None])
    ids = pd.Index([f"s{i:02}" for i in range(len(y))], name="sample")
    X = pd.DataFrame(SCALES[scale](logs, rng), ids, [f"g{j:03}" for j in range(genes)])
    return X, pd.Series(np.array(["a", "b", "c"])[y], ids, name="class")


def simulate_three_cohorts(**options):
    return {
        "one": simulate_cohort((12, 12), "log", 1, **options),
        "three": simulate_cohort((5, 22), "intensities", 3, **options),
        "two": simulate_cohort((22, 5), "counts", 2, **options),
    }


def stack_cohorts(studies):
    """Concatenate `studies` into the arguments of `analyze`."""
    X, y = (pd.concat(parts) for parts in zip(*studies.values(), strict=True))
    cohorts = [name for name, (_, labels) in studies.items() for _ in labels]
    return {"X": X, "y": y, "cohorts": cohorts}


def write_cohorts(studies, directory):
    """Write `studies` to `directory`, and return the paths of the matrices and of the sheets."""
    for name, (X, y) in studies.items():
        X.T.to_csv(directory / f"{name}.csv", index_label="gene")
        y.to_csv(directory / f"{name}_sheet.csv")
    return [[str(directory / f"{name}{end}.csv") for name in studies] for end in ("", "_sheet")]
