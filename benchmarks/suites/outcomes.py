"""Survival and continuous outcomes: the default blend, as means over the families of cohorts

Within a cohort: nested cross-validation on the data's own folds. C is the mean over the folds, and
R² compares with the training folds' mean. On another cohort: `analyze`, then ``adapt="cohort"``.
The peers' values are the data's recorded baselines, and are not run again.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.cohorts import DATA, MISSING_DATA_ROW
from hdlss import analyze
from hdlss.analysis.out_of_fold import compute_nested_predictions
from hdlss.analysis.setup import build_dataset
from hdlss.config.keywords import parse_analysis_settings
from hdlss.data.frames import read_frame_dataset
from hdlss.metrics.concordance import compute_concordance
from hdlss.metrics.survival import build_survival_target
from hdlss.validation.plan import CrossValidationPlan, Repeat, Subset
from hdlss.validation.scores import cross_validate

HEADER = "| Metric | hdlss | Best peer | Difference ± SE | Target |\n|---|--:|--:|--:|--:|"
DIRECTORY = DATA / "outcomes"
PEERS = ["glmnet_ridge", "glmnet_enet", "glmnet_lasso", "superpc", "ranger"]
# By the `task` and `metric` of the baselines.
ROWS = {
    ("within", "c"): ("C-index within a cohort", 0.680),
    ("transfer", "c"): ("C-index on another cohort", 0.637),
    ("within", "r2"): ("R² within a cohort", 0.410),
    ("transfer", "r"): ("Correlation on another cohort", 0.480),
}


def iter_rows() -> Iterator[str]:
    if not DIRECTORY.exists():
        yield MISSING_DATA_ROW
        return
    baselines = pd.read_csv(DIRECTORY / "baselines.tsv", sep="\t").groupby(["task", "metric"])
    for (design, metric), (title, target) in ROWS.items():
        table = baselines.get_group((design, metric))
        evaluate = evaluate_within if design == "within" else evaluate_transfer
        values = pd.concat(
            evaluate(*key, rows) for key, rows in table.groupby(["kind", "family", "train"])
        )
        means = table.assign(hdlss=values).groupby("family")[["hdlss", *PEERS]].mean()
        peer = means[PEERS].mean().idxmax()
        gains = means["hdlss"] - means[peer]
        se = f" ± {gains.sem():.3f}" if len(gains) > 1 else ""
        yield (
            f"| {title} | {means['hdlss'].mean():.3f} | {means[peer].mean():.3f} ({peer}) "
            f"| {gains.mean():+.3f}{se} | {target:.3f} |"
        )


def read_outcome_cohort(*parts: str) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Read the matrix in the directory `parts`, and its target's columns by role."""
    directory = DIRECTORY.joinpath(*parts)
    sheet = pd.read_csv(directory / "samples.csv", dtype={"sample": str}).set_index("sample")
    X = pd.read_csv(directory / "matrix.tsv.xz", sep="\t", index_col=0).T.loc[sheet.index]
    if "time" in sheet:
        return X, {"time": sheet["time"], "event": sheet["event"]}
    return X, {"response": sheet["value"]}


def evaluate_within(kind: str, family: str, name: str, rows: pd.DataFrame) -> pd.Series:
    """Cross-validate the default blend on the recorded folds of the cohort `name`."""
    X, roles = read_outcome_cohort(kind, family, name)
    options, pipelines = parse_analysis_settings({}, roles)
    dataset = build_dataset(read_frame_dataset(X, roles, None, None)[0], options)
    path, samples = DIRECTORY / kind / family / name / "folds.tsv", np.arange(len(X))
    folds = pd.read_csv(path, sep="\t", dtype={"sample": str}).set_index("sample") - 1
    repeats = [
        Repeat(Subset(samples), f, f.max() + 1, True) for f in folds.loc[dataset.samples].T.values
    ]
    scores = cross_validate(dataset, CrossValidationPlan(repeats, samples), pipelines)
    out_of_fold = compute_nested_predictions(scores, pipelines)
    predicted, y, split = out_of_fold.get_scores("best")[:, 0], out_of_fold.y, out_of_fold.split
    if "time" in roles:
        return pd.Series(
            dataset.task.compute_metrics(
                predicted[:, None], y, out_of_fold.unit, split
            ).c_index.value,
            rows.index,
        )
    training_means = np.array([tuning.targets.y.mean() for tuning in out_of_fold.tuning])[split]
    return pd.Series(
        1 - np.sum((predicted - y) ** 2) / np.sum((training_means - y) ** 2), rows.index
    )


def evaluate_transfer(kind: str, family: str, name: str, rows: pd.DataFrame) -> pd.Series:
    """Train on the cohort `name`, and test on those of `rows`. A no-call gets the mean score."""
    X, roles = read_outcome_cohort(kind, family, name)
    model, values = analyze(X, **roles, permutations=19, cores=1, progress=False).model, []
    for test in rows["test"]:
        X, roles = read_outcome_cohort(kind, family, test)
        scores = pd.Series(model.classify(X, adapt="cohort").predicted, dtype=float)
        scores = scores.fillna(scores.mean()).to_numpy()
        if "time" in roles:
            values.append(compute_concordance(scores, build_survival_target(**roles))[0])
        else:
            values.append(np.corrcoef(scores, roles["response"])[0, 1])
    return pd.Series(values, rows.index)
