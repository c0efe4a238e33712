"""Build the study's tables from held-out scores."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from hdlss.storage import tsv
from hdlss.tasks.classification import Classification
from hdlss.validation.plan import OUTER
from hdlss.validation.scores import UNCOUNTED, Scores
from hdlss.validation.tuning import iter_outer_splits, tune_grid

SETTING = ["experiment", "dimension", "method", "parameter"]
ERROR_COLUMNS = [*SETTING, "error", "se"]
SPLIT_COLUMNS = [*SETTING, "repeat", "fold", "samples", "wrong", "genes", "chosen"]
NESTED_COLUMNS = ["experiment", "dimension", "method", "error", "se", "minimum"]


def build_sample_table(experiment: str, scores: Scores, is_analysis: bool) -> pd.DataFrame:
    """Build a row for each parameter value and each test sample of an outer split.

    `score` is the lead of the sample's own class over the best other, so it is negative for a
    miss. `chosen` marks the value that the inner folds picked. An analysis is tuned as in its own
    summary, so that both give one error.
    """
    classes = cast(Classification, scores.task).classes
    outer = scores.rows["inner_of"] == OUTER
    rows, values = scores.rows[outer], scores.values[:, outer]
    choice = np.full(len(rows), -1)
    for tested, tuning in [] if outer.all() else iter_outer_splits(scores, pooled=is_analysis):
        if tuning.any():
            tuned = tune_grid(scores, tuning, balanced=is_analysis)
            choice[tested[outer]], values[:, tested[outer]] = (
                tuned.index,
                tuned.shift_scores(tested),
            )
    is_own_class = np.arange(len(classes)) == rows["label"][:, None]
    index = np.repeat(np.arange(len(scores.grid)), len(rows))
    tiled = np.tile(rows, len(scores.grid))

    def to_categorical(codes: np.ndarray, names: list[str]) -> pd.Categorical[str]:
        return pd.Categorical.from_codes(codes, pd.Index(names))

    return pd.DataFrame(
        {
            "experiment": to_categorical(np.zeros_like(index), [experiment]),
            "dimension": tiled["dimension"],
            "method": to_categorical(np.zeros_like(index), [scores.method]),
            "parameter": np.array(scores.grid, float)[index],
            "repeat": tiled["repeat"],
            "fold": tiled["fold"],
            "sample": to_categorical(tiled["sample"], scores.samples),
            "label": to_categorical(tiled["label"], classes),
            "predicted": to_categorical(values.argmax(axis=2).ravel(), classes),
            "score": (
                values[:, is_own_class] - np.where(is_own_class, -np.inf, values).max(axis=2)
            ).ravel(),
            "genes": scores.genes[:, outer].ravel(),
            "chosen": index == np.tile(choice, len(scores.grid)),
        }
    )


def build_split_table(samples: pd.DataFrame, has_test_part: bool) -> pd.DataFrame:
    """Aggregate `samples` to a row for each parameter value and outer split."""
    table = (
        samples.assign(wrong=samples["label"] != samples["predicted"])
        .groupby([*SETTING, "repeat", "fold"], sort=False, dropna=False, observed=True)
        .agg(
            samples=("wrong", "size"),
            wrong=("wrong", "sum"),
            genes=("genes", "first"),
            chosen=("chosen", "first"),
        )
        .reset_index()
    )
    genes = table["genes"].astype("Int64").mask(table["genes"] == UNCOUNTED)
    return table.assign(genes=genes, fixed=has_test_part).astype({"experiment": str, "method": str})


def estimate_error(splits: pd.DataFrame) -> tuple[float, float]:
    """Compute the error over the outer `splits`, and its standard error.

    That is the splits' SD over the root of the number of folds, for cross-validation, whose
    repeats reuse the samples; over the root of the number of replicates, for a simulation; and
    the binomial one, for a fixed test part, which is the same in every repeat.
    """
    error = splits["wrong"].sum() / splits["samples"].sum()
    if len(splits) == 1 or any(splits.get("fixed", [])):
        return error, np.sqrt(error * (1 - error) / splits["samples"].mean())
    folds = splits["fold"].nunique()
    sd = (splits["wrong"] / splits["samples"]).std()
    return error, sd / np.sqrt(folds if folds > 1 else len(splits))


def build_error_table(splits: pd.DataFrame) -> pd.DataFrame:
    groups = splits.groupby(SETTING, sort=False, dropna=False)
    return pd.DataFrame(
        [(*key, *estimate_error(part)) for key, part in groups], columns=ERROR_COLUMNS
    )


def build_nested_table(splits: pd.DataFrame, errors: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each method's nested error beside the optimistic minimum of its curve."""
    names = ["experiment", "dimension", "method"]
    minimum = errors.groupby(names)["error"].min().to_dict()
    groups = splits[splits["chosen"].astype(bool)].groupby(names, sort=False)
    rows = [(*key, *estimate_error(part), minimum[key]) for key, part in groups]
    return pd.DataFrame(rows, columns=NESTED_COLUMNS)


def concat_tables(tables: Iterable[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """Concatenate the `columns` of `tables`; return only the header if all are empty."""
    non_empty = [table[columns] for table in tables if len(table)]
    return pd.concat(non_empty, ignore_index=True) if non_empty else pd.DataFrame(columns=columns)


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    tsv.write_tsv(table, path, digits=8)


def read_tsv(path: Path) -> pd.DataFrame:
    """Read a table that `write_tsv` wrote. Names stay text, also `NA` or `007`."""
    names = {"experiment": str, "method": str}
    return pd.read_csv(path, sep="\t", dtype=names, keep_default_na=False, na_values=[""])
