"""The results of a study, by experiment."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import bdtr

from hdlss.metrics.comparison import ALPHA, Estimate, compute_corrected_t
from hdlss.report.style import METHOD_STYLES, SeriesStyle
from hdlss.study.demo_tables import load_demos
from hdlss.study.report.formatting import ErrorRate, format_method, get_study_style
from hdlss.study.sources import Download, read_download
from hdlss.study.tables import read_tsv

Config = dict[str, Any]


@dataclass(frozen=True)
class ExperimentResult:
    name: str
    config: Config
    pipelines: dict[str, Config]  # by the method's name in the experiment
    splits: pd.DataFrame
    tables: dict[str, pd.DataFrame]  # a demo's
    download: Download | None  # of its data, if they are UCI's

    @property
    def kind(self) -> str:
        return self.config.get("demo", "simulation" if "simulation" in self.config else "data")

    @property
    def download_failed(self) -> bool:
        return bool(self.download and self.download["cause"])

    @property
    def is_skipped(self) -> bool:
        return self.download_failed and self.splits.empty

    @property
    def uses_review_subset(self) -> bool:
        """Whether the shipped part of the RNA-Seq set stood in for the whole."""
        return self.download_failed and not self.is_skipped and self.config["data"] == "rnaseq"

    @property
    def fold_count(self) -> int:
        """Outer folds: 1 for a simulation or a fixed test set."""
        return self.splits["fold"].nunique()

    @property
    def test_size(self) -> int:
        """The number of samples that one repeat tests."""
        first = self.splits[self.splits["repeat"] == 0].drop_duplicates("fold")
        return int(first["samples"].sum())

    def get_style(self, method: str) -> SeriesStyle:
        return get_study_style(method, self.pipelines[method]["standardize"])

    def format_method(self, method: str) -> str:
        return format_method(method, self.pipelines[method]["standardize"])

    def select_splits(self, method: str, value: float | None) -> pd.DataFrame:
        return select_parameter(self.splits[self.splits["method"] == method], value)

    def select_final_splits(self, method: str) -> pd.DataFrame:
        """Select the splits at the only or the tuned value; empty if none was chosen."""
        splits = self.splits[self.splits["method"] == method]
        return splits[splits["chosen"]] if len(self.pipelines[method]["grid"]) > 1 else splits

    def compute_final_errors(self, method: str) -> pd.Series:
        return compute_split_errors(self.select_final_splits(method))

    def is_significant(self, first: pd.Series, second: pd.Series) -> bool:
        """Test whether the per-split errors `first` and `second` differ significantly.

        A single test set gets the sign test at its least favourable: as if no sample were missed
        by both.
        """
        if self.kind == "simulation" or self.fold_count > 1:
            return self.estimate_mean(first - second).p < ALPHA
        fewer, more = sorted(round(errors.mean() * self.test_size) for errors in (first, second))
        return bool(2 * bdtr(fewer, fewer + more, 0.5) < ALPHA)

    def estimate_error(self, errors: pd.Series) -> Estimate | ErrorRate:
        """Estimate the error from per-split `errors`: over replicates, or over real samples."""
        if self.kind == "simulation":
            return compute_corrected_t(errors, 0)
        return ErrorRate(errors.mean(), self.test_size)

    def estimate_mean(self, values: pd.Series) -> Estimate:
        """Estimate the mean of a per-split difference, allowing for overlapping training sets.

        The standard error is at least one sample, since folds that all agree give no certainty.
        """
        if self.kind == "simulation":
            return compute_corrected_t(values, 0)
        if self.fold_count == 1:  # repeats of a fixed test part are one observation
            return compute_corrected_t([values.mean()], 0)
        estimate = compute_corrected_t(values, 1 / (self.fold_count - 1))
        return replace(estimate, se=max(estimate.se, 1 / self.test_size))


def select_parameter(table: pd.DataFrame, value: float | None) -> pd.DataFrame:
    """Select the rows whose parameter is `value`, up to the rounding of a TSV file."""
    expected = np.nan if value is None else value
    return table[np.isclose(table["parameter"], expected, rtol=1e-7, atol=0, equal_nan=True)]


def compute_split_errors(splits: pd.DataFrame) -> pd.Series:
    """Compute each split's error, indexed by repeat and fold so that two methods align.

    Folds can differ in size by a sample. With their mean size, the mean error is the tables' one.
    """
    splits = splits.set_index(["repeat", "fold"]).sort_index()
    return splits["wrong"] / splits["samples"].mean()


@dataclass(frozen=True)
class Results:
    seed: int
    experiments: dict[str, ExperimentResult]  # in the order of `run`, including skipped ones
    files: dict[str, dict[str, str]]  # the SHA-256 of each file of each data set not downloaded

    @classmethod
    def load(cls, paths: dict[str, Any], settings: Config) -> Self:
        """Load the job inputs `splits`, `demos` and `sources` that `paths` names."""
        splits = read_tsv(Path(paths["splits"]))
        demos = load_demos(paths["demos"])
        downloads = {
            download["dataset"]: download for download in map(read_download, paths["sources"])
        }
        experiments = {}
        for name, config in settings["experiments"].items():
            rows = splits[splits["experiment"] == name]
            rows = rows.assign(fixed="data" in config and rows["fold"].nunique() == 1)
            config = {"repeats": rows["repeat"].nunique()} | config  # an analysis chooses its own
            data = config.get("data")
            download = downloads.get(data) if isinstance(data, str) else None
            entries = settings["pipelines"][name]
            pipelines = {m: entries[m] for m in [*METHOD_STYLES, *entries] if m in entries}
            experiments[name] = ExperimentResult(
                name, config, pipelines, rows, demos.get(name, {}), download
            )
        return cls(settings["seed"], experiments, settings["files"])

    @property
    def finished(self) -> list[ExperimentResult]:
        return [experiment for experiment in self.experiments.values() if not experiment.is_skipped]
