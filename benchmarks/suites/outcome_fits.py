"""Fits for survival and regression

Genes are standardised. A tuned fit has each side's defaults: for us five folds and six penalties,
and for cv.glmnet ten folds and a hundred. "The blend's members" are three such fits. A lasso path
has fifty penalties down to 5% of the smallest that selects no gene, with Efron's ties.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import hdlss
from benchmarks.cohorts import DATA, MISSING_DATA_ROW
from benchmarks.objectives import compute_relative_gap
from benchmarks.r import RPeer
from benchmarks.table import Row, build_speedup_row
from benchmarks.timing import measure_at_accuracy, measure_call, measure_peer
from hdlss.methods import elastic_net
from hdlss.methods.contract import Training
from hdlss.metrics.survival import build_survival_target
from hdlss.solvers.cox import CoxRisk

SURVIVAL = ["survival/glioma/freije", "survival/breast_os/bild"]
REGRESSION = ["continuous/riboflavin/dsm", "continuous/all_age/chiaretti"]
MEMBERS = ["Ridge", "WeightedRidge", "ScreenedLasso"]
PEER_TIMEOUT = 60


def iter_rows() -> Iterator[Row]:
    if not (DATA / "outcomes").exists():
        yield Row(MISSING_DATA_ROW.strip("| "))
        return
    for name in SURVIVAL:
        X, sheet = _read_cohort(name)
        y = build_survival_target(sheet["time"], sheet["event"])
        yield from _compare_tuned_fits(X, y, sheet[["time", "event"]].to_numpy(), "Cox", target=40)
        yield _compare_lasso_path(X, y)
    for name in REGRESSION:
        X, sheet = _read_cohort(name)
        y = sheet["value"].to_numpy(float)
        yield from _compare_tuned_fits(X, y, y[:, None], "Regression", target=25)


def _read_cohort(name: str) -> tuple[np.ndarray, pd.DataFrame]:
    sheet = pd.read_csv(
        DATA / "outcomes" / name / "samples.csv", index_col=0, dtype={"sample": str}
    )
    X = pd.read_csv(DATA / "outcomes" / name / "matrix.tsv.xz", sep="\t", index_col=0).T
    X = ((X - X.mean()) / X.std()).fillna(0).loc[sheet.index]
    return np.ascontiguousarray(X), sheet


def _compare_tuned_fits(
    X: np.ndarray, y: np.ndarray, columns: np.ndarray, suffix: str, target: float
) -> Iterator[Row]:
    """Time the estimators whose names end in `suffix`; `columns` is `y` as R takes it."""
    theirs = measure_peer(RPeer("glmnet_tuned", PEER_TIMEOUT, x=X, y=columns).run())
    estimators = [getattr(hdlss, member + suffix)() for member in MEMBERS]
    for label, chosen, goal in (
        ("ridge", estimators[:1], target),
        ("blend's members", estimators, None),
    ):
        ours = measure_call(lambda chosen=chosen: [estimator.fit(X, y) for estimator in chosen])
        work = f"{suffix}, tuned {label}, {len(X)} x {X.shape[1]:,}"
        yield build_speedup_row(work, ours, "cv.glmnet, ridge", theirs, goal)


def _compare_lasso_path(X: np.ndarray, y: np.ndarray) -> Row:
    lams = elastic_net.unit(Training.from_arrays(X, y), l1_ratio=1) * np.geomspace(0.99, 0.05, 50)
    risk = CoxRisk(y["time"], y["event"])

    def fit_path() -> np.ndarray:
        models = elastic_net.fit(Training.from_arrays(X, y), lams, l1_ratio=1)
        return np.concatenate([model.coef for model in models])

    def compute_objectives(coef: np.ndarray) -> np.ndarray:
        if len(coef) < len(lams):  # glmnet stopped early
            return np.full(len(lams), np.inf)
        losses = [risk.compute_expansion(f).value for f in coef @ X.T]
        return losses + lams * np.abs(coef).sum(axis=1)

    ours = measure_call(fit_path)
    optimum = compute_objectives(ours.output)
    peer = RPeer("glmnet_coxpath", PEER_TIMEOUT, x=X, y=np.c_[y["time"], y["event"]], lambdas=lams)
    theirs = measure_at_accuracy(
        lambda eps: peer.run(eps=eps),
        lambda fit: compute_relative_gap(compute_objectives(fit["coef"]), optimum),
        start=9,
    )
    work = f"Cox, lasso path, {len(X)} x {X.shape[1]:,}"
    return build_speedup_row(work, ours, "glmnet", theirs, target=2)
