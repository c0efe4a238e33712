"""The public result of an analysis of several assays."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hdlss.analysis.files import FILES
from hdlss.analysis.summary import assess_best
from hdlss.analysis.tables import Columns, build_sample_columns, tabulate_intervals
from hdlss.analysis.verdict import Verdict
from hdlss.assays.stacking import Stacking, stack_assays
from hdlss.assays.verdict import build_assay_verdict
from hdlss.model.assays import AssayModel
from hdlss.result import BaseResult, Result
from hdlss.validation.pipeline import BEST


@dataclass(frozen=True, repr=False)
class AssayResult(BaseResult):
    """The results of `analyze` for a dict of assays.

    Attributes
    ----------
    summary, genes, predictions : data frame
        The summary has a row for `best`, the blend, and one for each assay alone.
    verdict, model
        Of the blend. The model takes a dict of data frames.
    assays : dict of Result
        The whole analysis of each assay.
    """

    assays: dict[str, Result]

    @cached_property
    def verdict(self) -> Verdict:
        return build_assay_verdict(self.assays, self._stacking.out_of_fold, self._metrics)

    @cached_property
    def model(self) -> AssayModel:
        out_of_fold = self._stacking.out_of_fold
        models = {
            name: replace(result.model, training=replace(result.model.training, doubts=[]))
            for name, result in self.assays.items()
        }
        tuning = out_of_fold.final_tuning
        output = next(iter(models.values())).output.calibrate(tuning.scores, tuning.targets)
        scores = out_of_fold.average_by_sample(out_of_fold.get_scores(BEST))
        output = output.add_held_out(scores, out_of_fold.sample_y, self._metrics)
        return AssayModel(models, self._stacking.weights, output, self.verdict.model_warnings)

    def save(self, folder: Path | str) -> None:
        """Write the files of the blend to `folder`, and each assay's to a subdirectory."""
        super().save(folder)
        for name, result in self.assays.items():
            result.save(Path(folder, name))

    @cached_property
    def _stacking(self) -> Stacking:
        return stack_assays({name: result.state for name, result in self.assays.items()})

    @cached_property
    def _metrics(self) -> Any:
        return assess_best(self._stacking.out_of_fold)

    @cached_property
    def _tables(self) -> dict[str, Columns]:
        from pandas import concat

        out_of_fold, states = self._stacking.out_of_fold, [r.state for r in self.assays.values()]
        metrics = [self._metrics, *(state.best for state in states)]
        counts = [len(each.samples) for each in (out_of_fold, *(s.out_of_fold for s in states))]
        summary = {
            "method": [BEST, *self.assays],
            **tabulate_intervals(map(out_of_fold.task.get_intervals, metrics)),
            "samples": counts,
        }
        genes = concat({name: r.genes for name, r in self.assays.items()}, names=["assay"])
        return {
            "summary": summary,
            "predictions": self._build_prediction_table(),
            "genes": {str(name): cells.to_numpy() for name, cells in genes.reset_index(0).items()},
        }

    def _build_prediction_table(self) -> Columns:
        """Build a row per held-out sample, with its outcome and the blend's mean prediction."""
        out_of_fold = self._stacking.out_of_fold
        ids = [self._stacking.samples[i] for i in out_of_fold.samples]
        datasets = {name: result.state.cohort for name, result in self.assays.items()}
        # The blend replaces one assay's predictions, so each fold is calibrated without its rows.
        state = next(iter(self.assays.values())).state
        model = replace(state.model, output=self.model.output)
        state = replace(state, out_of_fold=out_of_fold, model=model)
        members = {name: set(dataset.samples) for name, dataset in datasets.items()}
        assays = [",".join(name for name in members if i in members[name]) for i in ids]
        return {"sample": ids, **build_sample_columns(state), "assays": assays}

    @cached_property
    def _html(self) -> str:
        from hdlss.report.page import render_template

        task = self._stacking.out_of_fold.task
        return render_template(
            "assays.html",
            verdict=self.verdict,
            summary=self._tables["summary"],
            metric=task.primary_metric,
            assays=list(self.assays),
            page=FILES["page"],
        )
