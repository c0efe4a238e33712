import numpy as np
import pytest

from hdlss.steps import align
from hdlss.steps.contract import Samples

GENES = 120
DIFFERENCE = np.where(np.arange(GENES) < 20, 3.0, 0.0)


def simulate_cohort(name, sizes, seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], sizes)
    values = rng.normal(size=(len(y), GENES)) + np.outer(y - 0.5, DIFFERENCE)
    values = np.linspace(0, 20, GENES)[np.arange(GENES) * 49 % GENES] + values
    values = rng.normal(0, 2, GENES) + rng.uniform(0.8, 1.25) * values
    return values, y, [name] * len(y)


def concatenate_cohorts(*cohorts):
    values, y, names = map(np.concatenate, zip(*cohorts, strict=True))
    return Samples(values, np.arange(GENES), columns={"cohort": names.tolist()}, y=y)


@pytest.mark.parametrize("method", ["standardize", "center"])
def test_align_matches_class_means_despite_unequal_proportions(method):
    training = concatenate_cohorts(
        simulate_cohort("a", (180, 20), 0), simulate_cohort("b", (20, 180), 1)
    )
    step, new = (
        align.fit(training, method=method),
        concatenate_cohorts(simulate_cohort("c", (170, 30), 2)),
    )
    unlabelled = Samples(new.values, new.genes, columns=new.columns)
    aligned = np.vstack([step.apply(training).values, step.apply(unlabelled).values])
    y, part = np.r_[training.y, new.y], np.arange(600) // 200
    means = np.array(
        [[aligned[(part == c) & (y == k), :20].mean() for k in (0, 1)] for c in range(3)]
    )
    # Centring each cohort on its mean would separate them by 0.8 of the difference.
    assert np.ptp(means, axis=0).max() < 0.1 * np.diff(means).min()


def test_align_preserves_nan():
    training = concatenate_cohorts(
        simulate_cohort("a", (10, 10), 0), simulate_cohort("b", (10, 10), 1)
    )
    new = concatenate_cohorts(simulate_cohort("c", (10, 10), 2))
    for part in (training, new):
        part.values[np.random.default_rng(0).random(part.values.shape) < 0.1] = np.nan
    aligned = align.fit(training).apply(new).values
    np.testing.assert_array_equal(np.isnan(aligned), np.isnan(new.values))
