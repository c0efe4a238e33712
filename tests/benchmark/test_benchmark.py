"""`hdlss benchmark`: its table of data sets, its rows, its page and its reruns."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hdlss import analyze
from hdlss.analysis.files import BENCHMARK_FILES
from hdlss.benchmark.page import write_benchmark
from hdlss.benchmark.table import build_benchmark_config
from hdlss.errors import InputError
from hdlss.tasks import get_default_methods

LOGISTIC = "sklearn.linear_model.LogisticRegression"
HEADER = "name,matrix,samples,label\n"


def write_dataset(directory, name, seed):
    rng, y = np.random.default_rng(seed), np.repeat(["a", "b"], [28, 12])
    X = pd.DataFrame(rng.normal(size=(40, 30))).add_prefix("g").rename(index="s{}".format)
    X.iloc[:, :4] += 1.0 * (y == "b")[:, None]
    X.T.to_csv(directory / f"{name}.csv", index_label="gene")
    pd.Series(y, X.index, name="class").to_csv(
        directory / f"{name}_sheet.csv", index_label="sample"
    )
    return X, y


@pytest.fixture
def table(tmp_path):
    for seed, name in enumerate(["a", "b"]):
        write_dataset(tmp_path, name, seed)
    rows = "srbct,a.csv,a_sheet.csv,class\n2 <b>,b.csv,b_sheet.csv,class\n"
    (path := tmp_path / "table.csv").write_text(HEADER + rows)
    return path


def run_benchmark(table, methods):
    """Run the command, and return `benchmark.tsv` and the mtime of each job's output."""
    out = table.parent / "out"
    arguments = ["benchmark", table, "--methods", methods, "--out", out, "--cores", "1"]
    subprocess.run([Path(sys.executable).with_name("hdlss"), *arguments], check=True)
    times = {path: path.stat().st_mtime_ns for path in out.glob("results/work/*/benchmark/*")}
    return pd.read_csv(out / "benchmark.tsv", sep="\t").set_index(["dataset", "method"]), times


@pytest.mark.slow
def test_benchmark_matches_analyze_and_reruns_only_new_jobs(table):
    _, before = run_benchmark(table, LOGISTIC)
    results, after = run_benchmark(table, f"{LOGISTIC},best")
    assert (len(before), len(after)) == (2, 4)
    assert before.items() <= after.items()
    assert not list(table.parent.glob("out/results/work/*/together"))
    assert list(table.parent.glob("out/earlier/*/benchmark.tsv"))
    assert "2 &lt;b&gt;" in (table.parent / "out" / "report.html").read_text("utf-8")

    X, y = write_dataset(table.parent, "a", 0)
    best = analyze(X, y, cores=1)
    logistic = analyze(X, y, methods=["dwd", LOGISTIC], cores=1).summary.set_index("method")
    columns = ["balanced_error", "low_balanced_error", "auc", "high_auc"]
    expected = {
        "best": best.summary.iloc[0],
        "LogisticRegression": logistic.loc["LogisticRegression"],
    }
    for method, row in expected.items():
        actual = results.loc[("srbct", method), columns].tolist()
        assert actual == pytest.approx(row[columns].tolist(), rel=1e-5)
    errors = (
        best.predictions.filter(regex=r"repeat\d_p_b").T - (best.predictions["label"] == "b")
    ) ** 2
    brier_score = 2 * errors.mean().groupby(best.predictions["label"]).mean().mean()
    assert results["brier_score"]["srbct", "best"] == pytest.approx(brier_score, rel=1e-5)


@pytest.mark.parametrize(
    ("datasets", "methods"), [("x", "a"), ("x", "ab"), ("xy", "a"), ("stuvwxyz", "abc")]
)
def test_page_handles_any_number_of_datasets_and_methods(tmp_path, datasets, methods):
    table = pd.DataFrame(
        {"dataset": dataset, "method": method, "balanced_error": 0.1 * (3 - methods.index(method))}
        for dataset in datasets
        for method in methods
    ).assign(low_balanced_error=0.0, cpu_seconds=1.0)
    write_benchmark(table, "classification", 0, {name: tmp_path / name for name in BENCHMARK_FILES})
    page = (tmp_path / "page").read_text("utf-8")
    assert f"{methods[-1]} has the best mean rank, 1.00" in page
    assert ("significantly better than b and a" in page) == (len(datasets) > 2)
    assert not any(f"{prefix}nan" in page for prefix in " >(")


def test_table_accepts_survival_columns(table):
    table.write_text("Name\tMatrix\tSamples\tTime\tEvent\nx\ta.csv\ta_sheet.csv\tos\tdead\n")
    config = build_benchmark_config(table, [])
    assert config["experiments"]["data_x"]["data"]["event"] == "dead"
    assert list(config["benchmark"]["methods"]) == ["best", *get_default_methods("survival")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("matrix,label\na.csv,class\n", "needs a header"),
        (HEADER + "x,a.csv,,\nx,b.csv,,\n", "two data sets named 'x'"),
        (HEADER + "x,absent.csv,a_sheet.csv,class\n", "'absent.csv', which does not exist"),
        ("name,matrix,label,response\nx,a.csv,class,\ny,b.csv,,age\n", "mixes"),
    ],
)
def test_invalid_table_raises(table, text, message):
    table.write_text(text)
    with pytest.raises(InputError, match=message):
        build_benchmark_config(table, ["dwd"])
