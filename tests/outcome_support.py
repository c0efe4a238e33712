"""Reference and simulated data with a continuous or a survival outcome."""

import json

import numpy as np
import pandas as pd
from support import REFERENCE

from hdlss.metrics.survival import build_survival_target


def load_outcome_data():
    """Return the reference matrix, its survival target and its response."""
    X = pd.read_csv(REFERENCE / "outcomes/matrix.csv", index_col=0).to_numpy().T.copy()
    sheet = pd.read_csv(REFERENCE / "outcomes/samples.csv")
    return X, build_survival_target(sheet["time"], sheet["event"]), sheet["value"].to_numpy()


def load_outcome_reference(name):
    return json.loads((REFERENCE / f"outcomes/{name}.json").read_text())


def simulate_outcome(task, n, p, seed=0):
    """Return genes and a target of `task` that depends on the first three. Times are tied."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    predictor = X[:, :3].sum(axis=1)
    if task == "regression":
        return X, 5 + predictor + rng.normal(size=n)
    time, censoring = rng.exponential(np.exp(-predictor)), rng.exponential(3, n)
    return X, build_survival_target(np.minimum(time, censoring).round(1), time <= censoring)
