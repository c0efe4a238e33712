"""Whether the genes add to covariates such as age and stage.

The genes enter as one score, which the inner folds gave each sample while it was held out
(pre-validation; Tibshirani and Efron 2002). So a few covariates compete with the genes on equal
terms, and take none of their penalty.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdlss.analysis.covariate_columns import get_covariate_columns
from hdlss.analysis.out_of_fold import OutOfFoldPredictions, TuningScores
from hdlss.analysis.summary import assess_scores
from hdlss.metrics.comparison import Estimate
from hdlss.metrics.intervals import Interval
from hdlss.model.covariates import Covariate, CovariateRule, Sheet
from hdlss.tasks.contract import Task
from hdlss.tasks.shared.cells import parse_numbers
from hdlss.utils.arrays import Floats, Ints
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import BEST


@dataclass(frozen=True)
class CovariateComparison:
    """The models `covariates_only`, `genes_only` and `both`, compared out of fold."""

    names: list[str]
    scores: dict[str, Floats]  # the out-of-fold predictions of each model
    tuning: list[TuningScores]  # of `covariates_only`, in each split
    performances: dict[str, Any]  # the task's metrics of each model
    losses: dict[str, float]  # the mean `Task.compute_row_losses`, such as the Brier score
    gain: Interval  # the reduction of the covariates' loss by the genes
    samples: int  # the number of samples on which `losses` and `gain` are measured

    @property
    def genes_add(self) -> bool:
        return self.gain.low > 0


def add_covariates(
    out_of_fold: OutOfFoldPredictions, dataset: AnalysisDataset, names: Sequence[str]
) -> tuple[OutOfFoldPredictions, CovariateRule, CovariateComparison]:
    """Combine the genes' score with the covariates `names`.

    Returns the predictions in which BEST uses both, the final model's rule, and the comparison.
    """
    task, sheet = dataset.task, get_covariate_columns(dataset, names)
    genes_only = out_of_fold.get_scores(BEST)
    covariates_only, both = np.empty((2, *genes_only.shape))
    covariate_tuning = []
    for split, tuning in enumerate(out_of_fold.tuning):
        test = out_of_fold.split == split
        cells, scores = _select_rows(sheet, out_of_fold.sample[test]), genes_only[test]
        both[test] = fit_covariate_rule(task, sheet, tuning).compute_logits(scores, cells)
        zeros = np.zeros_like(tuning.scores)
        rule = fit_covariate_rule(task, sheet, replace(tuning, scores=zeros))
        fitted = rule.compute_logits(zeros, _select_rows(sheet, tuning.targets.sample))
        covariate_tuning.append(replace(tuning, scores=fitted))
        covariates_only[test] = rule.compute_logits(np.zeros_like(scores), cells)

    models = {"covariates_only": covariates_only, "genes_only": genes_only, "both": both}
    joint = replace(
        out_of_fold,
        scores=np.concatenate([both[None], out_of_fold.scores[1:]]),
        tuning=[_cross_fit(task, sheet, tuning) for tuning in out_of_fold.tuning],
        final_tuning=_cross_fit(task, sheet, out_of_fold.final_tuning),
    )
    final_rule = fit_covariate_rule(task, sheet, out_of_fold.final_tuning)
    return joint, final_rule, _compare_models(models, covariate_tuning, out_of_fold, sheet)


def fit_covariate_rule(task: Task, sheet: Sheet, tuning: TuningScores) -> CovariateRule:
    """Regress the targets of `tuning` on its scores and on the columns of `sheet`."""
    by_sample = _select_rows(sheet, np.unique(tuning.targets.sample))
    covariates = [Covariate.fit(name, by_sample[name], _is_numeric(sheet[name])) for name in sheet]
    cells = _select_rows(sheet, tuning.targets.sample)
    encoded = np.hstack([covariate.encode(cells[covariate.name]) for covariate in covariates])
    factor, coef, intercept = task.fit_covariates(tuning.scores, encoded, tuning.targets)
    joint_scores = factor * tuning.scores + encoded @ coef.T + intercept
    slope, offsets = task.compute_shrinkage(joint_scores, tuning.targets)
    return CovariateRule(covariates, slope * coef, slope * intercept + offsets, slope * factor)


def _cross_fit(task: Task, sheet: Sheet, tuning: TuningScores) -> TuningScores:
    """Replace the scores of `tuning` by joint ones, from rules fitted on the other folds."""
    scores = np.empty_like(tuning.scores)
    for fold in np.unique(tuning.fold):
        test = tuning.fold == fold
        rule = fit_covariate_rule(task, sheet, tuning.select_rows(~test))
        cells = _select_rows(sheet, tuning.targets.sample[test])
        scores[test] = rule.compute_logits(tuning.scores[test], cells)
    return replace(tuning, scores=scores)


def _compare_models(
    models: dict[str, Floats],
    tuning: list[TuningScores],
    out_of_fold: OutOfFoldPredictions,
    sheet: Sheet,
) -> CovariateComparison:
    """Estimate the gain of the genes from the scores of `models`.

    Genes that only mirror a covariate would gain where it is missing. So incomplete samples are
    excluded, unless they are most of a stratum.
    """
    task, targets = out_of_fold.task, out_of_fold.targets
    samples, first_rows = np.unique(targets.sample, return_index=True)
    y, units = targets.y[first_rows], targets.unit[first_rows]
    columns = _select_rows(sheet, samples).values()
    used = np.all([np.array(cells, object) != "" for cells in columns], axis=0)
    strata = task.get_strata(y)
    if (2 * np.bincount(strata, used) < np.bincount(strata)).any():
        used[:] = True
    rows = np.isin(targets.sample, samples[used])
    losses = {}
    for name, scores in models.items():
        row_losses = np.zeros(len(rows))
        row_losses[rows] = task.compute_row_losses(scores[rows], targets.select_rows(rows))
        losses[name] = out_of_fold.average_by_sample(row_losses)[used]
    weights = task.compute_weights(y[used]) / used.sum()
    gains = losses["covariates_only"] - losses["both"]
    mean = float(weights @ gains)
    by_unit = np.bincount(np.unique(units[used], return_inverse=True)[1], weights * (gains - mean))
    variance = by_unit @ by_unit * len(by_unit) / max(len(by_unit) - 1, 1)
    variance *= out_of_fold.inflation
    limits = Estimate(mean, float(np.sqrt(variance)), len(by_unit) - 1).compute_interval()
    return CovariateComparison(
        names=list(sheet),
        scores=models,
        tuning=tuning,
        performances={name: assess_scores(scores, out_of_fold) for name, scores in models.items()},
        losses={name: float(weights @ loss) for name, loss in losses.items()},
        gain=Interval(mean, *limits),
        samples=int(used.sum()),
    )


def _is_numeric(cells: Sequence[str]) -> bool:
    return bool(np.isfinite(parse_numbers([cell for cell in cells if cell])).all())


def _select_rows(sheet: Sheet, samples: Ints) -> dict[str, list[str]]:
    return {name: [cells[i] for i in samples] for name, cells in sheet.items()}
