"""The input and base classes of preprocessing steps, and their chaining."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from hdlss.storage.archive import Stored
from hdlss.utils import registry
from hdlss.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class Samples:
    values: Floats  # a row per sample and a column per gene; NaN where a value is missing
    genes: Ints  # of each column, its index in `gene_ids`
    gene_ids: list[str] = field(default_factory=list)  # of all the cohort's or the model's genes
    scale: str | None = None  # what the values were measured as, if they are to be normalised
    columns: dict[str, list[str]] = field(default_factory=dict)  # such as batch; never the label
    y: Ints | None = None  # the classes, which only training samples have
    # Indices in `gene_ids`, if the user names the only genes to learn from, or to normalise by.
    listed: Ints | None = None
    reference: Ints | None = None


class Step(Stored):
    """A fitted step: a frozen dataclass that names its `kind`."""

    def apply(self, samples: Samples) -> Samples:
        """Transform each sample independently. A step may drop genes, but never mutates
        `samples`.
        """
        raise NotImplementedError

    def select_genes(self, genes: Ints) -> Self:
        """Restrict a first step to the sorted columns `genes`, for the model of a panel."""
        raise NotImplementedError

    def drop_training_data(self) -> Self:
        """Return the step without data that only cross-validation needs."""
        return self


class InPlaceStep(Step):
    """A step that can overwrite its input, so that a chain of them allocates no copy."""

    def apply(self, samples: Samples) -> Samples:
        values = samples.values.astype(np.result_type(samples.values, np.float32), order="C")
        return self.apply_inplace(replace(samples, values=values))

    def apply_inplace(self, samples: Samples) -> Samples:
        """Like `apply`, but overwrite ``samples.values``."""
        raise NotImplementedError


def fit_steps(
    step_specs: Iterable[tuple[str, dict[str, Any]]], training: Samples, overwrite: bool = False
) -> tuple[list[Step], Samples]:
    """Fit each step on the previous one's output, and return the steps and the last output.

    With `overwrite`, ``training.values`` may be overwritten.
    """
    steps = []
    for name, options in step_specs:
        steps.append(step := registry.load_module("steps", name).fit(training, **options))
        prepared = apply_steps([step], replace(training, y=None), overwrite)
        training, overwrite = replace(prepared, y=training.y), isinstance(step, InPlaceStep)
    return steps, training


def apply_steps(steps: Sequence[Step], samples: Samples, overwrite: bool = False) -> Samples:
    """Apply `steps` in order. With `overwrite`, ``samples.values`` may be overwritten."""
    for step in steps:
        if overwrite and isinstance(step, InPlaceStep) and samples.values.dtype.kind == "f":
            samples = step.apply_inplace(samples)
        else:
            samples = step.apply(samples)
        overwrite = isinstance(step, InPlaceStep)  # any other step may return what it was given
    return samples
