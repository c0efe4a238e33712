"""The page of an analysis and its figures: the frame that every task shares."""

from functools import cache, cached_property
from pathlib import Path

import numpy as np

from hdlss import __version__
from hdlss.analysis.files import FIGURES
from hdlss.analysis.genes import count_top_genes
from hdlss.analysis.panel import LOSS_TOLERANCE
from hdlss.analysis.state import AnalysisState
from hdlss.analysis.tables import Columns
from hdlss.analysis.verdict import Verdict
from hdlss.data.genes.noun import select_feature_noun
from hdlss.report.analysis import principal_components
from hdlss.report.analysis.genes import GeneView
from hdlss.report.analysis.result_figures import ResultFigures
from hdlss.report.analysis.samples import SampleView
from hdlss.report.analysis.tasks.contract import TaskView
from hdlss.report.figures.canvas import Drawing, use_column_style
from hdlss.report.glossary import Citations, Glossary, TripodChecklist
from hdlss.report.page import render_template
from hdlss.report.payload import encode_table
from hdlss.utils import registry
from hdlss.validation.pipeline import CUSTOM


class AnalysisReport:
    """Renders the results in `state`. `source` has the names of the input file and its columns."""

    def __init__(
        self,
        state: AnalysisState,
        verdict: Verdict,
        tables: dict[str, Columns],
        source: dict[str, str],
    ) -> None:
        source = state.cohort.column_names | source
        if "matrix" in source:  # a shared report must not reveal the directory
            source = source | {"matrix": Path(source["matrix"]).name}
        self.state, self.task = state, state.cohort.task
        module = registry.load_module("report.analysis.tasks", self.task.name)
        self.view: TaskView = module.VIEW(state, verdict, tables, source)
        self.samples = SampleView(self.view)
        self.genes = GeneView(self.view, self.samples)
        self.noun = select_feature_noun(state.cohort.genes, state.cohort.aliases)
        self._results = ResultFigures(self.view, self.noun)
        self._draw_once = cache(self.draw)

    @property
    def figure_names(self) -> list[str]:
        """The figures that are files of this analysis."""
        options, roles = self.state.options, self.state.cohort.columns
        return [name for name, requires in FIGURES.items() if options.is_enabled(requires, roles)]

    @use_column_style()
    def draw(self, name: str) -> Drawing:
        """Draw a new copy of the figure `name`."""
        if plot_for_task := getattr(self.view, f"plot_{name}", None):
            return plot_for_task(self.samples)
        return {
            "principal_components": self.samples.plot_map,
            "technical": self.samples.plot_technical_measure,
            "heat_map": self.genes.plot_heat_map,
            "gene_values": self.genes.plot_first_gene,
        }.get(name, lambda: getattr(self._results, f"plot_{name}")())()

    def figure_files(self) -> dict[str, bytes]:
        """Export every figure, keyed by ``<name>_svg`` and ``<name>_pdf``."""
        drawings = {name: self._draw_once(name) for name in self.figure_names}
        files = {f"{name}_svg": drawing.svg.encode() for name, drawing in drawings.items()}
        return files | {f"{name}_pdf": drawing.to_pdf() for name, drawing in drawings.items()}

    @cached_property
    def html(self) -> str:
        state, view, gene_count = self.state, self.view, len(self.state.cohort.genes)
        return render_template(
            "analysis/report.html",
            state=state,
            dataset=state.cohort,
            options=state.options,
            out_of_fold=state.out_of_fold,
            model=state.model,
            task=self.task,
            view=view,
            verdict=view.verdict,
            tables=view.tables,
            source=view.source,
            samples=self.samples,
            gene_view=self.genes,
            plot=self._draw_once,
            figure_names=self.figure_names,
            noun=self.noun,
            best_label=self._results.best_label,
            covariate_labels=self._results.covariate_labels,
            unit_count=len(np.unique(state.plan.units)),
            weighted_gene_count=np.count_nonzero(state.genes.weight),
            top_gene_count=count_top_genes(gene_count),
            map_gene_count=min(principal_components.MAX_GENES, gene_count),
            unsaved=[pipeline.name for pipeline in state.pipelines if pipeline.method == CUSTOM],
            steps={name for pipeline in state.pipelines for name, _ in pipeline.steps},
            loss_tolerance=LOSS_TOLERANCE,
            encode_table=encode_table,
            term=Glossary(),
            missing_fraction=np.mean([np.isnan(row).mean() for row in state.cohort.values]),
            tripod=TripodChecklist(),
            cite=Citations(),
            version=__version__,
        )
