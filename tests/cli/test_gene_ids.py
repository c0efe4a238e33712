from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from analysis_support import run_analysis
from cohort_support import simulate_cohort

from hdlss import analyze
from hdlss.cli import main
from hdlss.data.readers import read_dataset
from hdlss.model import save_model

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def predict(tmp_path, capsys):
    def predict(model, *words):
        save_model(model, tmp_path / "model.npz")
        assert main(["predict", str(tmp_path / "model.npz"), *map(str, words)]) == 0
        return capsys.readouterr().out

    return predict


@pytest.mark.parametrize(
    ("case", "training", "plain", "other"),
    [
        ("predict-gene-ids", "train", "new", "new_stripped"),
        ("predict-gene-ids", "train", "new", "new_bar"),
        ("predict-symbols", "train_both", "../predict-gene-ids/new", "new_symbols"),
        ("predict-symbols", "train_symbols", "new_symbols", "new_dates"),
    ],
)
def test_other_ids_give_the_same_answer(predict, case, training, plain, other):
    data = read_dataset(CASES / case / f"{training}.csv", CASES / case / "sheet.csv")
    model = run_analysis(data, ["diagonal_lda"], permutations=19).model
    model = replace(model, schema=replace(model.schema, aliases=data.aliases))
    files = [CASES / case / f"{name}.csv" for name in (plain, other)]
    assert predict(model, files[1]) == predict(model, files[0])
    first, second = (model.predict_proba(pd.read_csv(file, index_col=0).T) for file in files)
    assert first.tolist() == second.tolist() and first[0, model.classes.index("high")] > 0.5


def test_probes_are_taken_with_an_annotation_in_training_and_in_prediction(predict, tmp_path):
    X, y = simulate_cohort((10, 10), genes=40)
    probes = pd.concat([X.add_suffix("_at") + 1, X.add_suffix("_s_at") - 1], axis=1)
    table = tmp_path / "platform.tsv"
    table.write_text("ID\tGene Symbol\n" + "".join(f"{p}\t{p[:4]}\n" for p in probes))
    probes.T.to_csv(tmp_path / "probes.csv")
    X.T.to_csv(tmp_path / "genes.csv")
    quick = {"methods": ["dwd"], "repeats": 1, "permutations": 19, "cores": 1}
    of_genes = analyze(X, y, **quick).model
    of_probes = analyze(probes, y, annotation=table, **quick).model
    expected = predict(of_genes, tmp_path / "genes.csv")
    assert predict(of_genes, tmp_path / "probes.csv", "--annotation", table) == expected
    assert predict(of_probes, tmp_path / "probes.csv") == expected
    assert (of_genes.predict(probes, annotation=[table]) == of_genes.predict(X)).all()
