"""Simulated datasets, and shortcuts to analyse them."""

import numpy as np
import pandas as pd

from hdlss import analyze
from hdlss.analysis.options import Options
from hdlss.analysis.setup import build_dataset, build_plan
from hdlss.config.keywords import parse_analysis_settings
from hdlss.data.dataset import Dataset
from hdlss.tasks.shared.candidates import compute_class_weights
from hdlss.validation.scores import cross_validate
from hdlss.validation.tuning import iter_outer_splits, tune_grid

FAST_METHODS = {"dwd": {}, "diagonal_lda": {}}


def simulate_log_values(y, genes=120, shift=2.0, seed=0):
    """Simulate noise around gene levels. Class k is `shift` higher in genes 4k to 4k + 3."""
    levels = np.linspace(3, 10, genes)[::-1]
    noise = np.random.default_rng(seed).normal(size=(len(y), genes))
    return levels + noise + shift * (np.arange(genes) // 4 == np.asarray(y)[:, None])


def simulate_counts(y, seed=0, **options):
    rng = np.random.default_rng([seed, 1])
    depth = rng.uniform(0.5, 4, (len(y), 1))
    return rng.poisson(depth * 2 ** simulate_log_values(y, seed=seed, **options)).astype(float)


def build_raw_dataset(values, y, names="ABCDEFGHIJ", **columns):
    samples = [f"s{i:03}" for i in range(len(values))]
    genes = [f"g{j:05}" for j in range(values.shape[1])]
    columns = {role: list(map(str, cells)) for role, cells in columns.items()}
    return Dataset(values, samples, genes, {"label": [names[k] for k in y], **columns})


def build_test_dataset(values, y, **options):
    return build_dataset(build_raw_dataset(values, y, **options), Options())


def parse_pipelines(entries=None):
    """Parse the method `entries` of a config; by default those of `hdlss run`."""
    return parse_analysis_settings({"methods": entries})[1]


def build_test_plan(dataset, repeats=1, seed=0):
    return build_plan(dataset, Options(seed=seed, repeats=repeats))


def run_analysis(data, entries=FAST_METHODS, repeats=1, seed=0, **settings):
    """Run `hdlss.analyze` on `data`, by default with two methods and one repeat."""
    roles = {"label": "y", "group": "groups", "batch": "batches", "split": "split"}
    columns = {roles[role]: cells for role, cells in data.columns.items()}
    if data.sheet:
        columns["samples"] = pd.DataFrame(data.sheet, data.samples)
    X = pd.DataFrame(data.values, data.samples, data.genes)
    return analyze(X, **columns, methods=entries, repeats=repeats, seed=seed, cores=1, **settings)


def compute_oracle_error(all_scores):
    """Compute the lowest balanced error on the outer folds of any method and grid value."""
    errors = []
    for scores in all_scores:
        splits = list(iter_outer_splits(scores, pooled=True))
        y = np.concatenate([scores.rows["label"][test_rows] for test_rows, _ in splits])
        tuned = [
            tune_grid(scores, inner, balanced=True).shift_scores(test_rows)
            for test_rows, inner in splits
        ]
        wrong = np.concatenate(tuned, axis=1).argmax(axis=2) != y
        errors.extend((wrong * compute_class_weights(y, balanced=True)).mean(axis=1))
    return min(errors)


def compute_scores(state):
    return cross_validate(state.cohort, state.plan, state.pipelines)


def write_inputs(dataset, directory):
    """Write the matrix and the sheet of `dataset`, and return the arguments that name them."""
    directory.mkdir(parents=True, exist_ok=True)
    matrix, sheet = directory / "matrix.csv", directory / "sheet.csv"
    pd.DataFrame(dataset.values.T, dataset.genes, dataset.samples).to_csv(
        matrix, index_label="gene"
    )
    pd.DataFrame(dataset.columns | dataset.sheet, dataset.samples).to_csv(
        sheet, index_label="sample"
    )
    return [str(matrix), "--samples", str(sheet)]
