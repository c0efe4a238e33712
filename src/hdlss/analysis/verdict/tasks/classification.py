"""The verdict on a classifier: its errors, and the classes that it does not resolve."""

import math
from collections.abc import Iterator
from itertools import combinations, compress
from typing import Any

import numpy as np

from hdlss.analysis.verdict.tasks.contract import Assessment, Finding
from hdlss.metrics.classification import compute_performance
from hdlss.metrics.intervals import compute_overlap_inflation
from hdlss.remarks import Remark
from hdlss.utils.arrays import Ints, Mask
from hdlss.utils.text_format import (
    format_count,
    format_percent,
    format_quoted_list,
    join_with_and,
    quote_text,
)
from hdlss.validation.pipeline import BEST

MAX_SEPARATED_ERROR = 0.2  # two classes with at most this balanced error are resolved
CHANCE_MARGIN = 0.15  # a recall within this of guessing, and not shown to beat it, is at chance
MAX_LISTED_PAIRS = 5


class ClassificationAssessment(Assessment):
    metric_name = "balanced error"
    loss_name = "Brier score, the mean squared error of the probabilities,"
    batch_key = "error"
    gain_key = "brier_gain"
    success = "The classes can be told apart"
    qualifier = "with many errors"
    prediction = "new samples can be classified"

    def compute_chance_loss(self, samples: Ints) -> float:
        return self.state.compute_chance_error(samples)

    def format_number(self, value: float) -> str:
        return format_percent(value)

    def format_coverage(self, samples: Ints) -> str:
        dataset = self.state.cohort
        absent = [dataset.classes[k] for k in np.setdiff1d(dataset.y, dataset.y[samples])]
        return f", which include no {format_quoted_list(absent)}" if absent else ""

    def assess_success(self, is_imprecise: bool) -> Finding:
        classes, unresolved = self.state.cohort.classes, self._find_unresolved_pairs()
        pairs = [(classes[i], classes[j]) for i, j in np.argwhere(np.triu(unresolved))]
        at_chance = self._find_classes_at_chance() | (unresolved.sum(axis=1) == len(classes) - 1)
        if at_chance.any() and (~at_chance).sum() > 1:
            unrecognized = list(compress(classes, at_chance))
            headline = (
                "Some classes can be told apart "
                f"({format_quoted_list(compress(classes, ~at_chance))}), but the classifier does "
                f"no better than guessing for {format_quoted_list(unrecognized)}."
            )
            return Finding("partly_separable", headline, True, pairs, unrecognized)
        if 0 < len(pairs) < math.comb(len(classes), 2):
            names = " from ".join(map(quote_text, pairs[0])) if len(pairs) == 1 else "all of them"
            headline = f"Some classes can be told apart, but not {names}."
            return Finding("partly_separable", headline, False, pairs)
        return super().assess_success(is_imprecise)

    def describe_performance(self) -> Remark:
        state, out_of_fold = self.state, self.state.out_of_fold
        count = len(np.unique(out_of_fold.sample[out_of_fold.is_scored]))
        correct = f"{round((1 - state.best.error.value) * count):,} of {count:,}"
        coverage = self.format_coverage(out_of_fold.samples)
        if state.cohorts and not state.plan.has_test_set:
            text = f"With each cohort left out in turn, {correct} samples were"
        elif out_of_fold.fold_count == 1:
            text = f"Of the test samples{coverage}, {correct} were"
        else:
            average = "on average " if out_of_fold.repeat_count > 1 else ""
            text = f"In cross-validation, {average}{correct} samples were"
        inputs = f" from the {self.noun}s and covariates together" if state.covariates else ""
        return Remark(
            "error",
            f"{text} classified correctly{inputs}. The balanced error, which counts all classes "
            f"equally, is {self.format_interval(state.best)}; guessing gives "
            f"{format_percent(self.chance_loss)}.",
            values={"samples": count, "has_all_classes": not coverage},
        )

    def describe_details(self, finding: Finding) -> Iterator[Remark]:
        if unresolved := finding.unresolved_pairs:
            pairs = [" from ".join(map(quote_text, pair)) for pair in unresolved[:MAX_LISTED_PAIRS]]
            if omitted_count := len(unresolved[MAX_LISTED_PAIRS:]):
                pairs.append(format_count(omitted_count, "more pair"))
            yield Remark(
                "classes",
                "The classifier is not shown to do better than guessing at telling "
                f"{join_with_and(pairs)}.",
                values={"pairs": [list(pair) for pair in unresolved]},
            )
        low_recalls = {name: recall for name, recall in self._recalls.items() if recall < 0.5}
        if low_recalls and finding.name not in ("no_evidence", "confounded"):
            names = (f"{quote_text(k)} ({format_percent(r, 0)})" for k, r in low_recalls.items())
            yield Remark(
                "sensitivity",
                f"The classifier recognises fewer than half of the samples of "
                f"{join_with_and(names)}.",
                values={"recall": low_recalls},
            )

    def collect_metrics(self) -> dict[str, Any]:
        best, decision = self.state.best, self.state.decision
        return {
            "balanced_error": best.balanced_error,
            "chance": self.chance_loss,
            "error": best.error,
            "auc": best.auc,
            "recall": self._recalls,
            **(decision.measures if decision and decision.asked else {}),
        }

    @property
    def _recalls(self) -> dict[str, float]:
        recalls = zip(self.state.cohort.classes, self.state.best.recalls, strict=True)
        return {name: recall.value for name, recall in recalls}

    def _find_classes_at_chance(self) -> Mask:
        """Find the classes with a recall at chance. Of two classes, neither can be alone."""
        recalls = self.state.best.recalls
        chance = 1 / len(recalls) if len(recalls) > 2 else -1
        return np.array([r.low <= chance and r.value <= chance + CHANCE_MARGIN for r in recalls])

    def _find_unresolved_pairs(self) -> Mask:
        """Find the pairs (classes x classes) whose pairwise error is not shown to beat chance."""
        out_of_fold, count = self.state.out_of_fold, len(self.state.cohort.classes)
        inflation = compute_overlap_inflation(out_of_fold.fold_count, out_of_fold.repeat_count)
        unresolved = np.zeros((count, count), bool)
        for pair in combinations(np.unique(out_of_fold.y), 2) if count > 2 else ():
            rows = np.isin(out_of_fold.y, pair)
            logits = out_of_fold.get_scores(BEST)[np.ix_(rows, pair)]
            y = (out_of_fold.y[rows] == pair[1]).astype(int)
            errors = np.bincount(y, logits.argmax(axis=1) != y) / np.bincount(y)
            if errors.mean() > MAX_SEPARATED_ERROR:
                metrics = compute_performance(
                    logits, y, out_of_fold.unit[rows], inflation=inflation
                )
                unresolved[pair] = metrics.balanced_error.high >= 0.5
        return unresolved | unresolved.T


ASSESSMENT = ClassificationAssessment
