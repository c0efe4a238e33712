"""A model reads empty cells as its training file was read."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from hdlss import load_model
from hdlss.cli import main


@pytest.mark.slow
def test_empty_cells_stay_zeros_in_prediction(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    means = np.outer(np.ones(24), np.geomspace(0.5, 200, 60))
    means[12:, :20] *= 5
    counts = pd.DataFrame(np.random.default_rng(0).poisson(means)).add_prefix("taxon")
    counts = counts.add_prefix("sample", axis=0).rename_axis("sample")
    blanks = counts.mask(counts == 0)
    blanks.assign(state=np.repeat(["a", "b"], 12)).to_csv("blanks.csv")
    options = "--label state --missing zero --methods diagonal_lda --cores 1 --out out"
    assert main(["run", "blanks.csv", *options.split()]) == 0
    capsys.readouterr()

    def predict_distances(*options):
        assert main(["predict", "out", "blanks.csv", *options]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t").distance

    model = load_model("out")
    expected = model.classify(counts).distance
    assert_allclose(predict_distances(), expected, atol=1e-5)
    assert_allclose(model.classify(blanks).distance, expected)
    assert not np.allclose(predict_distances("--missing", "impute"), expected, atol=1e-5)
