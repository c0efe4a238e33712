"""An experiment's results, as far as they follow the published protocol."""

import pandas as pd

from hdlss.report.style import format_number
from hdlss.study.report.formatting import capitalize_first
from hdlss.study.report.protocols import (
    PROTOCOLS,
    find_protocol,
    follows_protocol,
    format_protocol_method,
)
from hdlss.study.report.results import (
    ExperimentResult,
    Results,
    compute_split_errors,
    select_parameter,
)


class NotRunError(Exception):
    """A result is missing, or did not follow the protocol. The message says which."""


class Evidence:
    def __init__(self, results: Results, name: str) -> None:
        self.title = f"“{PROTOCOLS[name].title}”"
        if name not in results.experiments:
            raise NotRunError(f"The experiment {self.title} is not part of this run.")
        self.experiment: ExperimentResult = results.experiments[name]
        if self.experiment.is_skipped:
            raise NotRunError(
                f"The experiment {self.title} needs data that could not be downloaded."
            )
        if not find_protocol(self.experiment):
            raise NotRunError(f"The design of {self.title} was changed.")

    def select_splits(self, method: str, value: float | None = None) -> pd.DataFrame:
        """Select the splits of `method` at `value`; by default the protocol's or the tuned one."""
        experiment, name = self.experiment, self.experiment.name
        if not follows_protocol(experiment, method):
            reason = "has other settings in" if method in experiment.pipelines else "is not part of"
            raise NotRunError(
                f"{capitalize_first(format_protocol_method(name, method))} {reason} {self.title}."
            )
        grid = PROTOCOLS[name].methods[method].grid
        if value is not None:
            return experiment.select_splits(method, value)
        if grid and (len(grid) == 1 or experiment.kind == "simulation"):
            return experiment.select_splits(method, grid[0])
        if (splits := experiment.select_final_splits(method)).empty:
            raise NotRunError(f"{self.title} ran without nested cross-validation.")
        return splits

    def compute_errors(
        self, method: str, d: int | None = None, value: float | None = None
    ) -> pd.Series:
        """Compute the error of `method` in each replicate or outer fold, at dimension `d`."""
        return compute_split_errors(self._select_dimension(self.select_splits(method, value), d))

    def select_replicates(self, method: str, d: int, value: float | None = None) -> pd.DataFrame:
        """Select a demo's replicates of `method` at dimension `d` and parameter `value`."""
        table = self._select_dimension(self.experiment.tables["replicates"], d)
        rows = table[table["method"] == method].set_index("replicate")
        if value is not None and (rows := select_parameter(rows, value)).empty:
            raise NotRunError(f"{self.title} did not try the value {format_number(value)}.")
        return rows

    def _select_dimension(self, table: pd.DataFrame, d: int | None) -> pd.DataFrame:
        if d is not None and (table := table[table["dimension"] == d]).empty:
            raise NotRunError(f"{self.title} did not run at dimension {format_number(d)}.")
        return table
