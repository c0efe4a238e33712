"""Several cohorts: balanced error in percent on a cohort that is left out, by family"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.cohorts import DATA, MISSING_DATA_ROW, PublicCohort, read_cohort
from hdlss import analyze
from hdlss.errors import InputError
from hdlss.model import TrainedModel
from hdlss.result import Result

HEADER = ""
FAMILIES = DATA / "cohorts" / "transfer"
ALIGNMENTS = ["standardize", "center", "dwd", "none"]
# The number of permutations does not affect the errors.
FAST_SETTINGS = {"cores": 1, "progress": False, "permutations": 19}

Family = dict[str, PublicCohort]


def iter_rows() -> Iterator[str]:
    if not FAMILIES.exists():
        yield MISSING_DATA_ROW
        return
    names = sorted(directory.name for directory in FAMILIES.iterdir() if directory.is_dir())
    results = pd.DataFrame({name: dict(iter_metrics(read_family(name))) for name in names})
    yield f"| {' | '.join(['', *names, 'Mean'])} |"
    yield "|---|" + "--:|" * (len(names) + 1)
    for title, row in results.iterrows():
        yield f"| {' | '.join([str(title), *(f'{100 * x:.1f}' for x in [*row, row.mean()])])} |"


def read_family(name: str) -> Family:
    directories = sorted((FAMILIES / name).iterdir())
    return {
        directory.name: read_cohort("transfer", name, directory.name) for directory in directories
    }


def iter_metrics(family: Family) -> Iterator[tuple[str, float]]:
    """Yield each metric's title and its mean over the cohorts of `family`."""
    results = {align: analyze_family(family, align=align) for align in ALIGNMENTS}
    for align, result in results.items():
        yield f"`best`, `--align {align}`", result.table("cohorts")["balanced_error"].mean()
    for align in ALIGNMENTS:
        errors = analyze_family(skew_family(family), align=align).table("cohorts")["balanced_error"]
        yield f"The same with skewed cohorts, `--align {align}`", errors.mean()
    yield from evaluate_saved_models(family)
    changed = measure_label_leakage(family, results[ALIGNMENTS[0]])
    yield "Predictions that change when a cohort's labels are shuffled", changed


def evaluate_saved_models(family: Family) -> Iterator[tuple[str, float]]:
    single_models = {name: analyze_family({name: cohort}).model for name, cohort in family.items()}
    single_errors, pooled_errors, confident_errors = [], [], []
    for name, new in family.items():
        others = {other: cohort for other, cohort in family.items() if other != name}
        model = analyze_family(others).model
        single_errors.append(
            np.mean([compute_adapted_error(single_models[other], new) for other in others])
        )
        pooled_errors.append(compute_adapted_error(model, new))
        confident_errors.append(compute_confident_error_rate(model, new))
    yield "The model of all other cohorts, `--adapt cohort`", np.mean(pooled_errors)
    yield "The model of one other cohort, `--adapt cohort`", np.mean(single_errors)
    yield "Wrong at p > 0.9 without `--adapt`, of all samples", np.mean(confident_errors)


def analyze_family(family: Family, **settings: str) -> Result:
    X = pd.concat({name: cohort.X for name, cohort in family.items()}, join="inner")
    y = np.concatenate([cohort.y for cohort in family.values()])
    groups = [
        f"{name}/{patient}"
        for name, cohort in family.items()
        for patient in (cohort.X.index if cohort.patients is None else cohort.patients)
    ]
    cohorts = X.index.get_level_values(0).to_numpy() if len(family) > 1 else None
    X.index = X.index.map("/".join)
    return analyze(X, y, groups=groups, cohorts=cohorts, repeats=1, **FAST_SETTINGS, **settings)


def skew_family(family: Family) -> Family:
    """Keep one class of each cohort, in rotation, and a ninth as many others (at least five)."""
    result = {}
    for index, (name, cohort) in enumerate(family.items()):
        classes = sorted(set(cohort.y))
        majority = cohort.y == classes[index % len(classes)]
        kept = majority | (cohort.y.groupby(cohort.y).cumcount() < max(5, majority.sum() // 9))
        result[name] = PublicCohort(*(None if part is None else part[kept] for part in cohort))
    return result


def compute_adapted_error(model: TrainedModel, new: PublicCohort) -> float:
    """Compute the balanced error on `new`. A sample without a call counts as a guess."""
    called = pd.Series(model.classify(new.X, adapt="cohort").predicted, new.y.index)
    wrong = (called != new.y).astype(float).where(called.notna(), 1 - 1 / len(model.classes))
    return wrong.groupby(new.y).mean().mean()


def compute_confident_error_rate(model: TrainedModel, new: PublicCohort) -> float:
    try:
        prediction = model.classify(new.X)
    except InputError:
        return 0.0
    return np.mean((prediction.probabilities.max(axis=1) > 0.9) & (prediction.predicted != new.y))


def measure_label_leakage(family: Family, result: Result) -> float:
    """Compute the fraction of the first cohort's predictions that change with its labels."""
    name, cohort = next(iter(family.items()))
    shuffled = cohort._replace(y=cohort.y.sample(frac=1, random_state=0))
    before, after = (
        each.predictions.query("cohort == @name", local_dict={"name": name}).filter(regex="^p_")
        for each in (result, analyze_family(family | {name: shuffled}))
    )
    return (before != after).any(axis=1).mean()
