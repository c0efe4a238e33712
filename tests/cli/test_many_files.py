"""A directory of files and the reader options, from `hdlss run` to `hdlss predict`."""

import numpy as np
import pytest

from hdlss import load_model
from hdlss.cli import main


@pytest.mark.slow
def test_directory_input_supports_run_rerun_and_predict(tmp_path, capsys):
    rng, directory, out = np.random.default_rng(0), tmp_path / "counts", tmp_path / "out"
    directory.mkdir()
    for i in range(16):
        counts = rng.poisson(50 + 100 * (i % 2) * (np.arange(60) < 9))
        rows = (f"G{j}\t1\t{count}\t2\n" for j, count in enumerate(counts))
        (directory / f"s{i}_ReadsPerGene.out.tab").write_text(
            "N_unmapped\t9\t9\t9\n" + "".join(rows)
        )
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("id,class\n" + "".join(f"s{i},{'ab'[i % 2]}\n" for i in range(16)))
    reader_options = ["--samples", str(sheet), "--values", "forward", "--ignore", "G59"]
    run_options = ["--methods", "diagonal_lda", "--out", str(out), "--cores", "1"]
    assert main(["run", str(directory), *reader_options, *run_options]) == 0
    assert len(load_model(out).genes) == 59

    (directory / "s0_ReadsPerGene.out.tab").unlink()
    assert main(["rerun", str(out), "--cores", "1"]) == 0
    assert len((out / "predictions.tsv").read_text().splitlines()) == 1 + 15

    capsys.readouterr()
    assert main(["predict", str(out), str(directory / "s[12]_*"), *reader_options]) == 0
    rows = [line.split("\t")[:2] for line in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [["s1", "b"], ["s2", "a"]]
