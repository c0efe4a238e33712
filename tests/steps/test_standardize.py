import numpy as np

from hdlss.steps import standardize
from hdlss.steps.contract import Samples


def test_standardize_imputes_mean_and_drops_rarely_detected_genes():
    nan = np.nan
    genes = [[1, 3, nan, 5, nan], [2, 2, 2, 2, 9], [0, 0, 0, 4, 4], [1, nan, nan, nan, 3]]
    values = np.array(genes).T
    step = standardize.fit(Samples(values[:4], np.arange(4), scale="log"))
    prepared = step.apply(Samples(values, np.arange(4)))
    assert prepared.genes.tolist() == [0]
    assert prepared.values.ravel().tolist() == [-1, 0, 0, 1, 0]
