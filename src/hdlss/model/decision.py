"""From logits to a clinical test: the positive class, its threshold, and its prevalence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdlss.errors import InputError
from hdlss.metrics.classification import compute_log_odds
from hdlss.solvers.calibration import softmax
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import format_percent, format_quoted_list, quote_text

# How the class without the condition is usually named.
NEGATIVE_CLASS_PATTERN = re.compile(
    r"\b(normals?|controls?|ctrl|ctl|healthy|well|benign|negative|neg|no|non|not|false|wt|wild"
    r"|wildtype|untreated|mock|vehicle|sham|placebo|unaffected|adjacent|hc)\b|\Anon|\A0\Z|-\Z"
)


@dataclass(frozen=True)
class Decision(Stored, kind="decision"):
    """A sample is positive if the log odds of that class reach the threshold.

    The log odds take the classes to be equally common, so a prevalence changes no call.
    """

    positive: int
    threshold: float | None = None  # None calls the most probable class
    prevalence: float | None = None
    sensitivity: float | None = None  # of the held-out samples
    specificity: float | None = None

    def check(self) -> None:
        require(self.positive >= 0 and np.isfinite(self.threshold or 0), "the threshold is invalid")
        require(
            self.prevalence is None or 0 < self.prevalence < 1, "the prevalence is out of range"
        )

    def assign_classes(self, logits: Floats) -> Ints:
        """Return the called class for each row of `logits`."""
        if self.threshold is None:
            return logits.argmax(axis=1)
        other_logits = np.where(np.arange(logits.shape[1]) == self.positive, -np.inf, logits)
        is_positive = compute_log_odds(logits, self.positive) >= self.threshold
        return np.where(is_positive, self.positive, other_logits.argmax(axis=1))

    def adjust_for_prevalence(self, logits: Floats) -> Floats:
        """Add log priors to `logits`: the prevalence, and equal shares for other classes."""
        if self.prevalence is None:
            return logits
        priors = np.full(logits.shape[1], (1 - self.prevalence) / (logits.shape[1] - 1))
        priors[self.positive] = self.prevalence
        return logits + np.log(priors)

    @property
    def changes_calls(self) -> bool:
        """Whether a call can differ from the class with the largest reported probability."""
        return self.threshold is not None or self.prevalence is not None

    def compute_probability_thresholds(self, logits: Floats) -> Floats:
        """Compute the probability from which each row of `logits` is called positive.

        It is the same for all rows, unless there are several other classes and no threshold.
        """
        others, at_boundary = np.delete(logits, self.positive, axis=1), logits.copy()
        if self.threshold is None:
            at_boundary[:, self.positive] = others.max(axis=1)
        else:
            with np.errstate(invalid="ignore"):  # NaN in a row without a call
                at_boundary[:, self.positive] = np.logaddexp.reduce(others, 1) + self.threshold
        return softmax(self.adjust_for_prevalence(at_boundary))[:, self.positive]

    def describe_threshold(self, classes: Sequence[str]) -> str:
        """State the threshold as a probability. `classes` are the class names."""
        name = quote_text(classes[self.positive])
        if self.threshold is None and len(classes) > 2:
            return f"A sample is called {name} from the probability in the column 'threshold'."
        [probability] = self.compute_probability_thresholds(np.zeros((1, len(classes))))
        return f"A sample is called {name} from a probability of {probability:.3g}."

    def describe_prevalence(self, classes: Sequence[str]) -> str:
        """State the prevalence and the predictive values. `classes` are the class names."""
        assert self.prevalence is not None
        share = (
            f"{100 * self.prevalence:.3g}% of the samples are {quote_text(classes[self.positive])}"
        )
        text = f"The probabilities are for a population in which {share}."
        if self.sensitivity is None or self.specificity is None:
            return text
        ppv, npv = compute_predictive_values(self.sensitivity, self.specificity, self.prevalence)
        return (
            f"{text} There, by the held-out samples, {format_percent(ppv)} of the positive calls "
            f"are right (positive predictive value), and {format_percent(npv)} of the negative "
            "ones (negative predictive value)."
        )


def compute_predictive_values(
    sensitivity: float, specificity: float, prevalence: float
) -> tuple[float, float]:
    """Compute the positive and negative predictive values; NaN without such calls."""
    true_positives, true_negatives = sensitivity * prevalence, specificity * (1 - prevalence)
    positive_calls = true_positives + (1 - specificity) * (1 - prevalence)
    negative_calls = true_negatives + (1 - sensitivity) * prevalence
    return true_positives / (positive_calls or np.nan), true_negatives / (negative_calls or np.nan)


def infer_positive_class(classes: Sequence[str]) -> int | None:
    """Find the one of two `classes` that is not named like a control, if only one is."""
    normalized_names = (re.sub(r"[_.]", " ", name.casefold()) for name in classes)
    candidates = [
        k for k, name in enumerate(normalized_names) if not NEGATIVE_CLASS_PATTERN.search(name)
    ]
    return candidates[0] if len(classes) == 2 and len(candidates) == 1 else None


def resolve_positive_class(classes: Sequence[str], name: str | None) -> int:
    """Return the index of the class `name` in `classes`, or infer it if that is None."""
    options = format_quoted_list(classes)
    if name is None:
        if (inferred := infer_positive_class(classes)) is None:
            raise InputError(f"say with --positive which class is the positive one: {options}")
        return inferred
    for k, candidate in enumerate(classes):
        if candidate.casefold() == name.strip().casefold():
            return k
    raise InputError(f"there is no class {quote_text(name)} to be the positive one: {options}")
