"""The pages of a prediction: one for all samples, and one for each."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from hdlss import __version__
from hdlss.data.genes.noun import select_feature_noun
from hdlss.model.external_validation import ExternalValidation
from hdlss.model.prediction import Prediction
from hdlss.remarks import Remark
from hdlss.report.figures.canvas import Drawing, use_column_style
from hdlss.report.glossary import Glossary
from hdlss.report.labels import truncate_label
from hdlss.report.page import render_template
from hdlss.report.payload import Payload, encode_payload, encode_table
from hdlss.report.prediction.files import format_file_names
from hdlss.report.prediction.tasks.contract import TaskView
from hdlss.utils import registry
from hdlss.utils.text_format import quote_text

MAX_LISTED_SAMPLES, DRIVER_COUNT = 2000, 10
# These warnings summarise several samples. A sample's page states its own case instead.
PER_SAMPLE_KINDS = ("no_call", "next_step", "imputed_genes")


class PredictionReport:
    """Renders `prediction`, whose table is `columns`.

    `notes` say how the files were read. `source` has the names of the model and the matrix, and
    the model's ``sha256``.
    """

    def __init__(
        self,
        prediction: Prediction,
        columns: dict[str, Any],
        validation: ExternalValidation | None,
        notes: list[str],
        source: dict[str, str],
    ) -> None:
        model = prediction.model
        module = registry.load_module("report.prediction.tasks", model.output.task_name)
        self.view: TaskView = module.VIEW(prediction, columns, validation)
        self.prediction, self.validation, self.notes = prediction, validation, notes
        self._context = {
            "prediction": prediction,
            "model": model,
            "output": model.output,
            "view": self.view,
            "source": source,
            "noun": select_feature_noun(model.genes, model.aliases),
            "today": date.today().isoformat(),
            "version": __version__,
        }

    @cached_property
    def html(self) -> str:
        """The page for all samples. It holds the page of each listed sample too."""
        # In the order of the file. If there are too many, those without a call have priority.
        rows = sorted(np.argsort(self.prediction.called, kind="stable")[:MAX_LISTED_SAMPLES])
        samples = list(map(self._describe_sample, rows))
        pages = {
            "files": format_file_names([sample["id"] for sample in samples]),
            "pages": list(map(self._render_sample_page, samples)),
            "tooltips": [
                truncate_label(self.prediction.samples.ids[i], 80) for i in self.view.plotted
            ],
        }
        return render_template(
            "prediction/report.html",
            **self._context,
            validation=self.validation,
            is_external=self._is_external,
            notes=self.notes,
            samples=samples,
            plot=self._draw,
            table=encode_table(self.view.columns),
            pages=Payload(encode_payload(pages), len(rows), len(rows)),
            term=Glossary(),
        )

    def render_sample_pages(self) -> Iterator[str]:
        """Render a page for every sample, which says nothing of any other."""
        for row in range(len(self.prediction.reasons)):
            yield self._render_sample_page(self._describe_sample(row))

    def _render_sample_page(self, sample: dict[str, Any]) -> str:
        return render_template("prediction/sample_page.html", **self._context, sample=sample)

    @use_column_style()
    def _draw(self, name: str) -> Drawing:
        return getattr(self.view, f"plot_{name}")()

    @property
    def _is_external(self) -> bool:
        """Whether samples were scored, and the model was trained on none of them."""
        if not (self.validation and self.validation.performance):
            return False
        return not self.prediction.trained_on[self.validation.scored].any()

    def _describe_sample(self, row: int) -> dict[str, Any]:
        """Collect the result in `row`, for the templates."""
        prediction, validation = self.prediction, self.validation
        sample_id = prediction.samples.ids[row]
        return {
            "id": sample_id,
            "cells": {name: cells[row] for name, cells in self.view.columns.items()},
            "call": prediction.calls[row],
            "reason": prediction.reasons[row],
            "percentile": self._percentiles[row],
            "is_training": prediction.trained_on[row],
            "missing_weight": prediction.missing[row],
            "drivers": prediction.find_drivers(row, DRIVER_COUNT),
            "is_above_average": self.view.output.compute_contrast(prediction.scores[row])[0] > 0,
            "y": validation.y[row] if validation else None,
            "warnings": [r.text for r, named in self._warnings if named <= {sample_id}],
        }

    @cached_property
    def _percentiles(self) -> np.ndarray:
        return self.prediction.percentiles

    @cached_property
    def _warnings(self) -> list[tuple[Remark, set[str]]]:
        """The warnings that a sample's page may repeat, each with the sample ids that it names."""
        id_by_quote = {quote_text(sample): sample for sample in self.prediction.samples.ids}
        return [
            (remark, {sample for quote, sample in id_by_quote.items() if quote in remark.text})
            for remark in self.prediction.remarks
            if remark.warning and remark.kind not in PER_SAMPLE_KINDS
        ]
