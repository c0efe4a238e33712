"""The workflow under Snakemake's own tools, and as a module of another."""

import re
import sys

import pandas as pd
import pytest
from support import ROOT
from workflow_support import Study, run_snakemake, simulate_uci_files

pytestmark = pytest.mark.slow
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]


def test_documented_module_takes_a_matrix_from_a_rule(tmp_path):
    [example] = re.findall(r"```snakemake\n(.*?)```", (ROOT / "docs/workflow.md").read_text(), re.S)
    (tmp_path / "Snakefile").write_text(example.replace("path/to/hdlss", str(ROOT)))

    def write_inputs(seed):
        files = simulate_uci_files(seed, classes=("COAD", "LUAD"))
        (tmp_path / "raw.csv").write_bytes(files["data.csv"])
        (tmp_path / "sheet.csv").write_bytes(files["labels.csv"].replace(b"Class", b"diagnosis"))

    write_inputs(seed=0)
    assert run_snakemake(SNAKEMAKE, tmp_path).jobs["hdlss_ingest"] == 1
    top_genes = pd.read_csv(tmp_path / "top_genes.tsv", sep="\t")
    assert top_genes["gene"][0] in {f"gene_{index}" for index in range(5)}
    assert not run_snakemake(SNAKEMAKE, tmp_path).jobs

    snakefile = tmp_path / "Snakefile"
    snakefile.write_text(snakefile.read_text().replace('{"data"', '{"positive": "COAD", "data"'))
    assert run_snakemake(SNAKEMAKE, tmp_path).jobs["hdlss_publish_tumours"] == 1

    write_inputs(seed=1)
    run_snakemake(SNAKEMAKE, tmp_path)
    assert not pd.read_csv(tmp_path / "top_genes.tsv", sep="\t").equals(top_genes)


def test_lint_dag_and_report(tmp_path):
    experiment = {"replicates": 2, "dimensions": [10], "methods": {"mdp": {}}}
    study = Study(
        tmp_path, run=["one"], experiments={"one": {"simulation": "gaussian"} | experiment}
    )
    assert "good condition" in study.run("--lint").output
    assert 'label = "aggregate"' in study.run("--dag").output
    study.run()
    study.run("--report", "report.html")
    assert "errors.tsv" in (tmp_path / "report.html").read_text()
