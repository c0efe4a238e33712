"""Within one cohort: balanced error and Brier score, in percent

`hdlss benchmark` with its default methods, and `analyze` with ``panel="auto"`` for the panels. The
R peers get the same outer folds, and each training part's normalised and standardised values.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.cohorts import DATA, MISSING_DATA_ROW, read_cohort
from benchmarks.r import RPeer
from benchmarks.timing import PeerTimeoutError, UnavailableError
from hdlss import analyze
from hdlss.analysis.state import AnalysisState
from hdlss.validation.plan import OUTER
from hdlss.validation.preparation import PreparedSplit

HEADER = ""
COHORTS = DATA / "cohorts" / "single"
PEERS = ["glmnet", "e1071", "ranger", "pamr"]
SIZES = [5, 10, 30]
TARGETS = {"best": 12.3, "best, Brier": 19.7, "5 genes": 20, "10 genes": 18, "30 genes": 16}


def iter_rows() -> Iterator[str]:
    if not COHORTS.exists():
        yield MISSING_DATA_ROW
        return
    names = sorted(path.name for path in COHORTS.iterdir() if path.is_dir())
    others = pd.DataFrame({name: compute_metrics(name) for name in names}).T
    table = run_benchmark(names).join(others) * 100
    table.loc["Mean"] = table.mean(skipna=False)
    table.loc["Target"] = pd.Series(TARGETS)
    yield f"| Cohort | {' | '.join(table.columns)} |"
    yield "|---|" + "--:|" * table.shape[1]
    for name, row in table.iterrows():
        yield f"| {name} | {' | '.join('' if c != c else f'{c:.1f}' for c in row)} |"


def run_benchmark(names: list[str]) -> pd.DataFrame:
    """Return each default method's balanced error, and the blend's Brier score, by cohort."""
    datasets = pd.DataFrame(
        {
            "name": name,
            "matrix": COHORTS.absolute() / name / "matrix.tsv.xz",
            "samples": (sheet := COHORTS.absolute() / name / "samples.csv"),
            "label": "label",
            "group": "patient" if "patient" in pd.read_csv(sheet) else "none",
        }
        for name in names
    )
    with TemporaryDirectory() as directory:
        datasets.to_csv(table := Path(directory, "datasets.csv"), index=False)
        command = [Path(sys.executable).with_name("hdlss"), "benchmark", table]
        subprocess.run([*command, "--out", table.with_name("out")], check=True, stdout=sys.stderr)
        results = pd.read_csv(table.with_name("out") / "benchmark.tsv", sep="\t")
    wide = results.pivot(index="dataset", columns="method")
    errors = wide["balanced_error"][results["method"].unique()]
    return errors.assign(**{"best, Brier": wide["brier_score", "best"]})


def compute_metrics(name: str) -> dict[str, float]:
    """Compute the metrics of the panels and the R peers on cohort `name`."""
    X, y, patients = read_cohort("single", name)
    state = analyze(X, y, groups=patients, panel="auto", cores=1, progress=False).state
    out_of_fold, panels = state.out_of_fold, state.out_of_fold.panels
    logits = {f"{size} genes": panels.scores[panels.sizes.index(size)] for size in SIZES}
    logits["auto"] = out_of_fold.get_scores("best")
    probabilities = {column: softmax(scores, axis=1) for column, scores in logits.items()}
    for peer in PEERS:
        try:
            probabilities[peer] = predict_with_peer(peer, state)
        except UnavailableError, PeerTimeoutError:
            continue

    one_hot = np.eye(len(state.cohort.classes))[out_of_fold.y]
    weights = one_hot @ (1 / one_hot.sum(axis=0)) / one_hot.shape[1]
    metrics = {
        key: weights @ (p.argmax(axis=1) != out_of_fold.y) for key, p in probabilities.items()
    }
    if "glmnet" in probabilities:
        metrics["glmnet, Brier"] = weights @ ((probabilities["glmnet"] - one_hot) ** 2).sum(axis=1)
    return metrics


def predict_with_peer(peer: str, state: AnalysisState) -> np.ndarray:
    """Predict the out-of-fold rows with `peer`. All but glmnet give one-hot probabilities."""
    parts, classes = [], np.eye(len(state.cohort.classes))
    for split in (split for split in state.plan.splits if split.inner_of[0] == OUTER):
        steps = [("normalize", {}), ("standardize", {})]
        training, test = PreparedSplit(state.cohort, split, steps).gene_space
        name = "glmnet_probabilities" if peer == "glmnet" else f"{peer}_transfer"
        response = RPeer(name, timeout=300, x=training.X, y=training.y, new_x=test).run()(1)[1]
        parts.append(
            response["p"] if "p" in response else classes[response["calls"].ravel().astype(int)]
        )
    return np.concatenate(parts)
