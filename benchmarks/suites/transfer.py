"""From one cohort to another: balanced error in percent, by family of cohorts"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.cohorts import DATA, MISSING_DATA_ROW, PublicCohort, read_cohort
from benchmarks.r import RPeer
from benchmarks.timing import PeerTimeoutError, UnavailableError
from hdlss import analyze
from hdlss.adaptation.common_scale import compute_log_levels
from hdlss.data.scale import detect_scale
from hdlss.errors import InputError
from hdlss.model import TrainedModel

HEADER = ""
PAIRS = DATA / "cohorts" / "transfer" / "pairs.tsv"
MIN_CLASS_SIZE = 18  # samples of a class, for a test set that is skewed to it or holds it alone
OURS = {"--adapt cohort": "cohort", "--adapt sample": "sample", "plain predict": None}
PEERS = ["pamr", "glmnet", "ranger", "switchBox"]
TARGETS = {
    ("--adapt cohort", "as published"): 17.5,
    ("--adapt cohort", "skewed"): 20.5,
    ("--adapt cohort", "one class"): 28,
    ("--adapt sample", "as published"): 21,
}

cohort = cache(read_cohort)


def iter_rows() -> Iterator[str]:
    if not PAIRS.exists():
        yield MISSING_DATA_ROW
        return
    pairs = pd.read_csv(PAIRS, sep="\t")[["family", "train", "test"]].itertuples(index=False)
    yield from format_table(
        pd.DataFrame(build_record for pair in pairs for build_record in evaluate_pair(*pair))
    )


def format_table(results: pd.DataFrame) -> Iterator[str]:
    families = results.family.unique()
    last = ["Mean", "Target", "No call", "Wrong at p > 0.9: of those calls", "of all samples"]
    yield f"| {' | '.join(['Classifier', 'Test sets', *families, *last])} |"
    yield "|---|---|" + "--:|" * (len(families) + len(last))
    order = [*OURS, *PEERS, "as published", "skewed", "one class"]
    parts = results.groupby(["classifier", "kind"])
    for key, part in sorted(parts, key=lambda item: [*map(order.index, item[0])]):
        means = 100 * part.groupby("family").error.mean().reindex(families)
        total = part.sum(numeric_only=True, min_count=1)
        rates = total[["uncalled", "sure_and_wrong", "sure_and_wrong"]] / [
            total["samples"],
            total["sure"] or np.nan,
            total["samples"],
        ]
        cells = [*means, means.mean(), TARGETS.get(key, np.nan), *(100 * rates)]
        yield f"| {' | '.join([*key, *('' if c != c else f'{c:.1f}' for c in cells)])} |"


@cache
def fit_model(family: str, name: str) -> TrainedModel:
    X, y, patients = cohort("transfer", family, name)
    return analyze(X, y, groups=patients, cores=1, progress=False).model


def evaluate_pair(family: str, train: str, test: str) -> Iterator[dict]:
    """Train on `train` and evaluate on `test`. Without adaptation, no call counts as a guess."""
    model, new = fit_model(family, train), cohort("transfer", family, test)
    y = np.searchsorted(model.classes, new.y)
    sets, chance = list(iter_subsets(y)), 1 - 1 / len(model.classes)

    def build_record(classifier: str, kind: str, part: np.ndarray, wrong: np.ndarray) -> dict:
        error = pd.Series(wrong).groupby(y[part]).mean().mean()
        return {"family": family, "classifier": classifier, "kind": kind, "error": error}

    for classifier, route in OURS.items():
        for kind, part in sets if route else sets[:1]:
            try:
                p = model.classify(new.X.iloc[part], adapt=route).probabilities
            except InputError:
                p = np.full((len(part), len(model.classes)), np.nan)
            uncalled, wrong, confident = np.isnan(p[:, 0]), p.argmax(1) != y[part], p.max(1) > 0.9
            yield build_record(
                classifier, kind, part, np.where(uncalled, np.nan if route else chance, wrong)
            ) | {
                "samples": len(part),
                "uncalled": uncalled.sum(),
                "sure": confident.sum(),
                "sure_and_wrong": (confident & wrong).sum(),
            }
    for peer in PEERS:
        try:
            calls = predict_with_peer(
                peer, cohort("transfer", family, train), new, [s for _, s in sets]
            )
        except UnavailableError, PeerTimeoutError:
            continue
        for (kind, part), called in zip(sets, calls, strict=True):
            yield build_record(peer, kind, part, called != y[part])


def iter_subsets(y: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the test sets. A skewed one is all of one class and a ninth as many of the other."""
    yield "as published", np.arange(len(y))
    for k in np.flatnonzero(np.bincount(y) >= MIN_CLASS_SIZE):
        own, others = np.flatnonzero(y == k), np.flatnonzero(y != k)
        if y.max() == 1:
            yield "skewed", np.r_[own, others[: max(2, len(own) // 9)]]
        yield "one class", own


def predict_with_peer(
    peer: str, training: PublicCohort, new: PublicCohort, parts: list[np.ndarray]
) -> list[np.ndarray]:
    """Predict from the shared genes' logs, standardised by cohort except for switchBox."""
    shared = training.X.columns.intersection(new.X.columns)

    def preprocess(X: pd.DataFrame, part: np.ndarray | slice) -> np.ndarray:
        scale, values = detect_scale(X.to_numpy()), X[shared].to_numpy(float)[part]
        logs = pd.DataFrame(compute_log_levels(values, scale))
        if scale != "log":
            logs = logs.sub(logs.mean(axis=1), axis=0)
        logs = logs.fillna(logs.mean())
        return (logs if peer == "switchBox" else (logs - logs.mean()) / logs.std()).fillna(0).values

    response = RPeer(
        f"{peer}_transfer",
        timeout=300,
        x=preprocess(training.X, slice(None)),
        y=np.unique(training.y, return_inverse=True)[1],
        new_x=np.vstack([preprocess(new.X, part) for part in parts]),
    ).run()(1)[1]
    return np.split(response["calls"].ravel(), np.cumsum([len(part) for part in parts])[:-1])
