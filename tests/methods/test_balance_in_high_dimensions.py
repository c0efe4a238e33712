import numpy as np
import pytest

from hdlss import methods
from hdlss.methods.contract import Training


@pytest.mark.parametrize("sizes", [(10, 50), (8, 20, 40)])
@pytest.mark.parametrize(
    ("name", "value", "options"),
    [
        ("mean_difference", None, {}),
        ("mdp", None, {}),
        ("diagonal_lda", None, {}),
        ("shrunken_centroids", 0.3, {}),
        ("rda", 0.9, {}),
        ("rda", 0.3, {"alpha": 0.3}),
    ],
)
def test_balanced_rules_equalise_recall(name, value, options, sizes):
    rng = np.random.default_rng(0)

    def draw_samples(sizes):
        y = np.repeat(np.arange(len(sizes)), sizes)
        return rng.normal(size=(len(y), 3000)) + (np.arange(3000) // 30 == y[:, None]), y

    new, true_labels = draw_samples([100] * len(sizes))
    recalls = []
    for _ in range(5):
        training = Training.from_arrays(*draw_samples(sizes))
        (model,) = methods.load_method(name).fit(training, [value], balance=True, **options)
        recalls.append(
            np.bincount(true_labels, model.scores(new).argmax(axis=1) == true_labels) / 100
        )
    assert np.mean(recalls, axis=0).min() > 0.7
    assert np.ptp(np.mean(recalls, axis=0)) < 0.15
