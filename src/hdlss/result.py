"""The public result of an analysis: tables, a verdict, a model and a report."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hdlss.analysis.files import FIGURE_DIRECTORY, FILES, archive_files, find_result_files
from hdlss.analysis.state import AnalysisState
from hdlss.analysis.tables import Columns, build_tables
from hdlss.analysis.verdict import Verdict, build_verdict
from hdlss.errors import InputError
from hdlss.model import TrainedModel, save_model
from hdlss.report.plot_methods import PlotMethods
from hdlss.storage.run_directory import is_run_directory
from hdlss.storage.tsv import write_tsv
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from hdlss.report.analysis.page import AnalysisReport


def _build_table_property(name: str) -> property:
    """Build the property that returns the supplementary table `name`, or None."""
    return property(lambda result: result.table(name) if name in result._tables else None)


class BaseResult:
    """The tables, verdict, model and page that every result has, and their files."""

    @cached_property
    @abstractmethod
    def verdict(self) -> Verdict: ...

    @cached_property
    @abstractmethod
    def model(self) -> Any: ...

    @cached_property
    @abstractmethod
    def _tables(self) -> dict[str, Columns]: ...

    @cached_property
    @abstractmethod
    def _html(self) -> str: ...

    @cached_property
    def summary(self) -> DataFrame:
        return self.table("summary")

    @cached_property
    def genes(self) -> DataFrame:
        return self.table("genes")

    @cached_property
    def predictions(self) -> DataFrame:
        return self.table("predictions")

    def table(self, name: str) -> DataFrame:
        """Return the table that `save` writes as ``<name>.tsv``."""
        from pandas import DataFrame

        if name not in self._tables:
            raise InputError(f"there is no table {name!r}; there are {', '.join(self._tables)}")
        return DataFrame(self._tables[name])

    def save(self, folder: Path | str) -> None:
        """Write the files of ``hdlss run`` to the directory `folder`. Existing results move to
        ``earlier/``.
        """
        if is_run_directory(folder := Path(folder)):
            raise InputError(f"{folder} belongs to `hdlss run` and its config; choose another")
        archive_files(folder, find_result_files(folder))

        def prepare_path(name: str) -> Path:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            return folder / name

        self.write(prepare_path)

    def write(self, get_path: Callable[[str], Path]) -> None:
        """Write each file to the path that `get_path` returns for its relative name."""
        for name, columns in self._tables.items():
            write_tsv(columns, get_path(f"{name}.tsv"))
        save_model(self.model, get_path(FILES["model"]))
        get_path(FILES["verdict"]).write_text(str(self.verdict), "utf-8")
        get_path(FILES["verdict_json"]).write_text(self.verdict.to_json(), "utf-8")
        get_path(FILES["page"]).write_text(self._html, "utf-8")

    def __repr__(self) -> str:
        return str(self.verdict)

    def _repr_html_(self) -> str:
        """Render the report in an iframe, which isolates its styles from the notebook's."""
        style = "width: 100%; height: 40rem; border: 0; background: white"
        # Without a base URL, links within the page would resolve against the notebook.
        page = self._html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe title="Report" style="{style}" srcdoc="{escape(page)}"></iframe>'


@dataclass(frozen=True, repr=False)
class Result(BaseResult, PlotMethods):
    """The results of `analyze`.

    Attributes
    ----------
    summary, genes, predictions : data frame
        The tables, with the columns of the TSV files that ``hdlss run`` writes.
    panel, panel_curve : data frame or None
        Likewise, if a panel was asked for.
    calibration, decision_curve, subgroups, learning_curve, signatures, gene_sets
        Likewise, or None if the table does not apply or was not asked for.
    verdict
        Its `finding`, `headline`, `figures`, `warnings` and `points`. Print it for the whole text.
    model
        Classifies new samples, with ``predict`` and ``predict_proba``.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import analyze
    >>> X = np.random.default_rng(0).normal(size=(20, 30))
    >>> analyze(X, np.arange(20) % 2, methods=["dwd"], repeats=1).summary["method"].tolist()
    ['best', 'dwd']
    """

    state: AnalysisState
    source: dict[str, str] = field(default_factory=dict)  # the names of the file and its columns

    @cached_property
    def verdict(self) -> Verdict:
        return build_verdict(self.state)

    @cached_property
    def model(self) -> TrainedModel:
        model, out_of_fold = self.state.model, self.state.out_of_fold
        scores = out_of_fold.average_by_sample(out_of_fold.get_scores(BEST))
        y = self.state.cohort.y[out_of_fold.samples]
        return replace(
            model,
            output=model.output.add_held_out(scores, y, self.state.best),
            training=replace(
                model.training,
                origin=model.origin | self._describe_use(),
                doubts=self.verdict.model_warnings,
            ),
        )

    @property
    def panel(self) -> DataFrame | None:
        return self.table("panel") if self.state.genes.panel else None

    @property
    def panel_curve(self) -> DataFrame | None:
        return self.table("panel_curve") if self.state.genes.panel else None

    calibration = _build_table_property("calibration")
    decision_curve = _build_table_property("decision_curve")
    subgroups = _build_table_property("subgroups")
    learning_curve = _build_table_property("learning_curve")
    signatures = _build_table_property("signatures")
    gene_sets = _build_table_property("gene_sets")

    def plot(self, name: str) -> Figure:
        """Plot the figure that `save` writes as ``figures/<name>.pdf``."""
        if name not in (names := self._report.figure_names):
            raise InputError(f"this analysis has no figure {name!r}; it has {', '.join(names)}")
        return self._report.draw(name).figure

    def write(self, get_path: Callable[[str], Path]) -> None:
        """Write the common files and the figures."""
        super().write(get_path)
        for key, content in self._report.figure_files().items():
            name, _, extension = key.rpartition("_")
            get_path(f"{FIGURE_DIRECTORY}/{name}.{extension}").write_bytes(content)

    @cached_property
    def _html(self) -> str:
        return self._report.html

    def _describe_use(self) -> dict[str, Any]:
        """Collect what the pages of a prediction say of the model, beyond its own metrics."""
        dataset, (interval, basis) = self.state.cohort, self.verdict.key_figure
        origin: dict[str, Any] = {}
        if name := dataset.column_names.get(dataset.task.roles[0]):
            origin["target"] = name
        if basis in ("a new batch", "a new cohort") and all(map(isfinite, interval)):
            origin["transfer"] = {"basis": basis, **interval._asdict()}
        return origin

    @cached_property
    def _tables(self) -> dict[str, Columns]:
        return build_tables(self.state)

    @cached_property
    def _report(self) -> AnalysisReport:
        from hdlss.report.analysis.page import AnalysisReport

        return AnalysisReport(self.state, self.verdict, self._tables, self.source)
