"""Samples without a call: the share of each kind, in percent"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.cohorts import DATA, MISSING_DATA_ROW, read_cohort
from hdlss import analyze
from hdlss.errors import InputError
from hdlss.model import TrainedModel

HEADER = "| Model | New samples | Without a call | Target |\n|---|---|--:|---|"
FOLDS = 5


def iter_rows() -> Iterator[str]:
    if not (DATA / "cohorts").exists():
        yield MISSING_DATA_ROW
        return
    names = sorted(path.name for path in (DATA / "cohorts" / "single").iterdir() if path.is_dir())
    rates = pd.DataFrame(map(measure_no_call_rates, names), names)
    for (kind, column), target in zip(rates.items(), ["5 or less", *["100"] * 3], strict=True):
        exceptions = column[column < 1] if target == "100" else column.nlargest(1)
        details = "".join(f"; {name} {100 * rate:.0f}" for name, rate in exceptions.items())
        yield _format_row(f"Each of {len(names)} cohorts", kind, column.mean(), target, details)

    X, sheet = _read_dataset("golub")
    test = sheet["split"] == "test"
    model = _fit_model(X[~test], sheet.iloc[:, 0][~test])
    yield _format_row(
        "Golub's training part", "Its test part", compute_no_call_rate(model, X[test]), "15 or less"
    )

    X, sheet = _read_dataset("tcga_five_tumours")
    y = sheet.iloc[:, 0]
    rates_by_tumour = {
        k: compute_no_call_rate(_fit_model(X[y != k], y[y != k]), X[y == k]) for k in sorted(set(y))
    }
    details = "".join(f"; {name} {100 * rate:.0f}" for name, rate in rates_by_tumour.items())
    yield _format_row(
        "Four TCGA tumours",
        "The fifth",
        np.mean([*rates_by_tumour.values()]),
        "70 or more",
        details,
    )
    two = y.isin(["BRCA", "LUAD"])
    yield _format_row(
        "Breast against lung",
        "Colon",
        compute_no_call_rate(_fit_model(X[two], y[two]), X[y == "COAD"]),
    )


def measure_no_call_rates(name: str) -> dict[str, float]:
    X, y, patients = read_cohort("single", name)
    rng, rates = np.random.default_rng(0), []
    groups = X.index if patients is None else patients
    for train, test in StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0).split(
        X, y, groups
    ):
        model = _fit_model(X.iloc[train], y.iloc[train], np.asarray(groups)[train])
        values = X.iloc[test].to_numpy()
        kinds = {
            "Its held-out samples": values,
            "With ids slipped by one": np.roll(values, 1, axis=1),
            "Normal noise": rng.normal(np.nanmean(values), np.nanstd(values), values.shape),
            "Each gene shuffled over the samples": rng.permuted(X.to_numpy(), axis=0)[test],
        }
        rates.append(
            {
                k: compute_no_call_rate(model, pd.DataFrame(v, columns=X.columns))
                for k, v in kinds.items()
            }
        )
    return pd.DataFrame(rates).mean().to_dict()


def compute_no_call_rate(model: TrainedModel, X: pd.DataFrame) -> float:
    try:
        return float(np.mean(~model.classify(X).called))
    except InputError:
        return 1.0


def _fit_model(X: pd.DataFrame, y: pd.Series, groups: np.ndarray | None = None) -> TrainedModel:
    """Fit the fastest method, since novelty detection does not depend on it."""
    quick = {"methods": ["mean_difference"], "repeats": 1, "cores": 1, "progress": False}
    return analyze(X, y, groups=groups, **quick).model


def _read_dataset(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    X, sheet = (pd.read_csv(DATA / name / f, index_col=0) for f in ("data.csv.gz", "labels.csv"))
    return X, sheet


def _format_row(model: str, samples: str, rate: float, target: str = "", details: str = "") -> str:
    return f"| {model} | {samples} | {100 * rate:.1f}{details} | {target} |"
