"""`hdlss run` with a panel and a list of genes."""

import io

import numpy as np
import pandas as pd
import pytest
from analysis_support import build_raw_dataset, run_analysis, simulate_counts, write_inputs

from hdlss import load_model
from hdlss.cli import main


@pytest.mark.slow
def test_panel_from_gene_list_matches_analyze_and_follows_the_file(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    y, gene_list = np.arange(30) % 2, tmp_path / "list.txt"
    cohort = build_raw_dataset(simulate_counts(y, shift=3), y)
    gene_list.write_text("\n".join(cohort.genes[:40]))
    command = ["run", *write_inputs(cohort, tmp_path), "--out", "out", "--cores", "1"]
    command += ["--methods", "rda", "--genes", "list.txt", "--reference-genes", "g00050,g00051"]
    assert main([*command, "--panel", "3"]) == 0
    panel = pd.read_csv("out/panel.tsv", sep="\t")
    gene_options = {"genes": gene_list, "reference_genes": ["g00050", "g00051"]}
    expected = run_analysis(cohort, "rda", repeats=3, seed=2007, panel=3, **gene_options).panel
    assert panel.gene.tolist() == expected.gene.tolist()
    np.testing.assert_allclose(panel.weight, expected.weight, rtol=1e-3)

    pd.read_csv("matrix.csv", index_col=0).loc[panel.gene].to_csv("own.csv")
    predictions = []
    for matrix in ("matrix.csv", "own.csv"):
        capsys.readouterr()
        assert main(["predict", "out", matrix]) == 0
        predictions.append(pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t"))
    pd.testing.assert_frame_equal(*predictions)

    gene_list.write_text("\n".join(cohort.genes[2:6]))
    assert main(command) == 0
    assert load_model("out").genes == [*cohort.genes[2:6], "g00050", "g00051"]
    assert not (tmp_path / "out" / "panel.tsv").exists()
    assert list(tmp_path.glob("out/earlier/*/panel.tsv"))
