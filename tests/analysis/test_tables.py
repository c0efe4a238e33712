"""The tables that an analysis writes."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from analysis_support import FAST_METHODS, build_test_dataset, run_analysis, simulate_log_values

from hdlss.storage.tsv import write_columns

Y = np.arange(40) % 2
UNSAFE_LABELS = ["$(x) $y$", "<script>", "=1+1", "a/b"]


def read_saved_tables(result, directory):
    result.save(directory)
    names = "summary", "predictions", "genes"
    return [pd.read_csv(directory / f"{name}.tsv", sep="\t", index_col=0) for name in names]


def test_tables_report_signal_genes_and_mislabelled_sample(tmp_path):
    labels = np.r_[1, Y[1:]]
    result = run_analysis(build_test_dataset(simulate_log_values(Y, shift=3), labels), repeats=2)
    summary, predictions, genes = read_saved_tables(result, tmp_path)
    assert result.verdict.headline == "The classes can be told apart."
    assert summary.index[0] == "best" and set(summary.index[1:]) == set(FAST_METHODS)
    predictions = predictions.query("status == 'ok'")  # the summary counts no-calls apart
    assert summary.loc["best", "error"] == pytest.approx(predictions.missed.mean(), abs=1e-6)
    assert predictions.query("missed == 1").index.tolist() == ["s000"]
    recall = 1 - predictions.query("label == 'B'").missed.mean()
    assert summary.loc["best", "recall_B"] == pytest.approx(recall, abs=1e-6)
    assert predictions.query("label != predicted").index.tolist() == ["s000"]
    top = genes.head(8).sort_index()
    assert top.index.tolist() == [f"g{j:05}" for j in range(8)]
    assert top.favours.tolist() == list("AAAABBBB")
    assert (top.weight > 0).all()


def test_tables_escape_formula_labels(tmp_path):
    y = np.arange(32) % 4
    dataset = build_test_dataset(
        simulate_log_values(y), y, names=UNSAFE_LABELS, split=["train"] * 24 + ["test"] * 8
    )
    result = run_analysis(dataset)
    _, predictions, genes = read_saved_tables(result, tmp_path)
    assert (
        set(predictions.label)
        == set(genes["class"].dropna())
        == {*UNSAFE_LABELS, "'=1+1"} - {"=1+1"}
    )


def test_write_columns_quotes_only_formulas():
    cells = ["=1+1", " @x", "-cmd", "+", "-1.5", "ER+", 'a\t"b"\nc', -0.0, np.nan, 1 / 3]
    write_columns({"=h": cells, "n": range(10)}, stream := io.StringIO())
    read = [row[0] for row in csv.reader(io.StringIO(stream.getvalue()), delimiter="\t")]
    assert read == ["'=h", "'=1+1", "' @x", "'-cmd", *cells[3:7], "0", "", "0.333333"]
