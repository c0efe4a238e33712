"""A method's held-out scores on the replicates of a simulation."""

from collections.abc import Iterator

import numpy as np

from hdlss.methods.contract import Training
from hdlss.steps.contract import Samples, apply_steps, fit_steps
from hdlss.study.simulations import CLASSES, simulate
from hdlss.tasks.classification import Classification
from hdlss.utils.seeds import derive_rng
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import OUTER, Split
from hdlss.validation.scores import (
    Scores,
    build_split_rows,
    fit_and_score,
    merge_scores,
)


def score_simulation(
    pipeline: PipelineSpec,
    *,
    seed: int,
    experiment: str,
    simulation: str,
    dimensions: list[int],
    replicates: int,
    train_per_class: int,
    test_per_class: int,
) -> Scores:
    """Score `pipeline` on each replicate. The seeds give all methods the same samples."""
    test_rows = np.arange(2 * test_per_class)
    task, samples = Classification(CLASSES), list(map(str, test_rows))
    fold, outer = np.zeros_like(test_rows), np.full_like(test_rows, OUTER)

    def iter_replicate_scores(d: int) -> Iterator[Scores]:
        for replicate in range(replicates):
            rng = derive_rng(seed, experiment, d, replicate)
            train, y_train = simulate(simulation, rng, train_per_class, d)
            test, y_test = simulate(simulation, rng, test_per_class, d)
            genes = np.arange(train.shape[1])
            steps, prepared = fit_steps(pipeline.steps, Samples(train, genes, y=y_train))
            test = apply_steps(steps, Samples(test, genes)).values
            rows = build_split_rows(
                Split(replicate, test_rows[:0], test_rows, fold, outer), d, test_rows, y_test
            )
            training = Training.from_arrays(prepared.values, y_train)
            yield fit_and_score(pipeline, task, training, test, rows, samples)

    parts = (part for d in dimensions for part in iter_replicate_scores(d))
    return merge_scores(parts)[0]
