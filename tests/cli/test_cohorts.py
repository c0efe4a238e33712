import pandas as pd
import pytest
from cohort_support import simulate_three_cohorts, stack_cohorts, write_cohorts

from hdlss import analyze
from hdlss.cli import main


def write_single_matrix(studies, directory):
    given = stack_cohorts(studies)
    ids = pd.Index(given["cohorts"]) + "/" + given["y"].index
    given["X"].set_axis(ids).T.to_csv(directory / "all.csv", index_label="gene")
    sheet = pd.DataFrame({"class": given["y"].values, "study": given["cohorts"]}, ids)
    sheet.to_csv(directory / "sheet.csv", index_label="sample")
    return [
        "--cohort",
        "study",
        "--samples",
        str(directory / "sheet.csv"),
        str(directory / "all.csv"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("one_matrix", [False, True])
def test_command_scatters_cohorts_and_matches_analyze(tmp_path, one_matrix):
    studies, out = simulate_three_cohorts(shift=0.4), tmp_path / "out"
    matrices, sheets = write_cohorts(studies, tmp_path)
    inputs = [*matrices, "--samples", *sheets]
    if one_matrix:
        inputs = write_single_matrix(studies, tmp_path)
    assert main(["run", *inputs, "--methods", "dwd", "--cores", "3", "--out", str(out)]) == 0
    assert len(list(out.glob("results/logs/*/hold_out_cohort-*.log"))) == 3
    result = analyze(**stack_cohorts(studies), methods=["dwd"], cores=1)
    for name in ("cohorts", "predictions", "genes"):
        written = pd.read_csv(out / f"{name}.tsv", sep="\t").select_dtypes("number")
        pd.testing.assert_frame_equal(
            written, result.table(name)[written.columns], check_dtype=False, atol=1e-4
        )


def test_panel_is_fitted_across_cohorts():
    result = analyze(
        **stack_cohorts(simulate_three_cohorts()),
        methods=["dwd"],
        panel=3,
        permutations=19,
        cores=1,
    )
    assert len(result.panel.query("role == 'panel'")) == 3
    assert len(result.table("cohorts")) >= 3
