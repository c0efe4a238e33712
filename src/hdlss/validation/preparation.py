"""A split's samples after the steps that were fitted on its training set."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hdlss.methods.contract import Training
from hdlss.solvers.space import compute_span_coordinates
from hdlss.steps._batches import encode_batches
from hdlss.steps.contract import Samples, Step, apply_steps, fit_steps
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import Steps
from hdlss.validation.plan import CrossValidationPlan, Split

TrainTest = tuple[Training, Floats]  # the training set, and the values of the test set


@dataclass(frozen=True)
class Preparation(Stored):
    """The part of a prepared split that is cached for later jobs."""

    steps: list[Step]
    span: list[Floats]  # both parts in span coordinates; empty unless genes outnumber samples


class PreparedSplit:
    """Computes each representation of a split's samples once, for all methods that need it."""

    def __init__(self, dataset: AnalysisDataset, split: Split, steps: Steps | Preparation) -> None:
        self.dataset, self.split = dataset, split
        self._train: Floats | None = None
        self._stored = steps if isinstance(steps, Preparation) else None
        if isinstance(steps, Preparation):
            self.steps = steps.steps
        else:
            samples = dataset.select_training(split.train, split.genes)
            self.steps, train = fit_steps(steps, samples, overwrite=True)
            self._train = train.values

    @cached_property
    def gene_space(self) -> TrainTest:
        dataset, split, train = self.dataset, self.split, self._train
        if train is None:
            train = self._preprocess_rows(split.train).values
        batches = encode_batches(dataset.columns, split.train)
        training = Training.from_arrays(
            train, dataset.get_training_target(split.train), batches=batches
        )
        return training, self._test.values

    @property
    def genes(self) -> Ints:
        """The index in the dataset of each column of `gene_space`."""
        return self._test.genes

    @cached_property
    def _test(self) -> Samples:
        return self._preprocess_rows(self.split.test)

    def _preprocess_rows(self, rows: Ints) -> Samples:
        samples = self.dataset.select_unlabelled(rows, self.split.genes)
        return apply_steps(self.steps, samples, overwrite=True)

    @cached_property
    def span_space(self) -> TrainTest:
        """The input of methods that need only inner products. A cached split reads no genes for
        it.
        """
        if not (self._stored and self._stored.span):
            return self.gene_space
        train, test = self._stored.span
        return Training.from_arrays(train, self.dataset.get_training_target(self.split.train)), test

    @cached_property
    def preparation(self) -> Preparation:
        training, test = self.gene_space
        is_wide = training.X.shape[1] > len(training.X)
        return Preparation(
            self.steps, list(compute_span_coordinates(training.X, test)) if is_wide else []
        )


def save_prepared_splits(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    steps: Steps,
    directory: Path,
    map_function: Callable = map,
) -> None:
    """Fit `steps` in each split of `plan`, and write the results to the new `directory`."""
    directory.mkdir()
    prepared = map_function(
        lambda split: PreparedSplit(dataset, split, steps).preparation, plan.splits
    )
    for index, preparation in enumerate(prepared):
        preparation.save(directory / f"{index}.npz")


def load_prepared_splits(
    dataset: AnalysisDataset, plan: CrossValidationPlan, directory: Path
) -> Iterator[PreparedSplit]:
    """Yield the splits that `save_prepared_splits` wrote to `directory`."""
    for index, split in enumerate(plan.splits):
        yield PreparedSplit(dataset, split, Preparation.load(directory / f"{index}.npz"))
