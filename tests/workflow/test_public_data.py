"""The published experiments on real data, through the real download rule."""

import gzip

import pandas as pd
from server_support import make_response, reserve_closed_port, run_server
from support import ROOT
from workflow_support import Study, pack_like_uci, simulate_uci_files

ONLY_DWD = dict.fromkeys(["mdp", "lasso_logistic", "svm", "adaboost", "sparse_dwd"], False)
SMALL = {
    "rnaseq": {"draw": {"samples": 20, "genes": 50}, "methods": {**ONLY_DWD, "dwd": {"grid": [1]}}},
    "breast_cancer": {"folds": 3, "methods": {**ONLY_DWD, "dwd": {"grid": [1]}}},
}


def test_rnaseq_uses_shipped_subset_until_download_succeeds(tmp_path):
    directory = ROOT / "src" / "hdlss" / "data" / "rnaseq"
    matrix = gzip.decompress((directory / "data.csv.gz").read_bytes())
    files = {"data.csv": matrix, "labels.csv": (directory / "labels.csv").read_bytes()}
    _, archive, hashes = pack_like_uci(files)
    methods = {**ONLY_DWD, "dwd": {"grid": [0.71, 10]}, "svm": {"grid": [0.71, 10]}}
    with run_server(make_response(archive, length=False)) as server:
        study = Study(
            tmp_path,
            run=["rnaseq", "rnaseq_draws"],
            downloads={"rnaseq": {"urls": [server.url], "sha256": hashes}},
            experiments={"rnaseq": {"methods": methods}},
        )
        *progress, note, left_out, report = study.run().output.splitlines()
        assert note.startswith("NOTE: rnaseq used the very 136 samples")
        assert left_out.startswith("LEFT OUT: rnaseq_draws.")
        assert report == f"Report: {study.get_path('report.html')}"
        assert "100%" in progress[-1]
        assert not any("results/" in line for line in progress)
        assert "review’s own draw" in study.get_path("report.html").read_text()
        assert study.get_path("figures/figure7_rnaseq.svg").exists()
        fallback_table = study.read_table()

        study.config |= {"offline": False, "run": ["rnaseq"]}
        assert study.run().jobs["evaluate"] == 4
        assert "review’s own draw" not in study.get_path("report.html").read_text()
        assert not study.run().jobs
    assert server.requests == 1
    assert study.read_table().equals(fallback_table), "this archive holds nothing but that draw"
    errors = study.read_table()
    assert list(errors) == ["experiment", "dimension", "method", "parameter", "error", "se"]
    assert len(errors) == 4
    assert (errors["dimension"] == 912).all()
    assert (errors["error"] < 0.03).all()

    scores = pd.read_parquet(study.get_path("scores.parquet"))
    labels = pd.read_csv(directory / "labels.csv", index_col=0)["Class"]
    assert len(scores) == 4 * 136
    assert scores["label"].tolist() == labels[scores["sample"]].tolist()
    missed = (scores["score"] < 0).groupby([scores["method"], scores["parameter"]], observed=True)
    stated = errors.set_index(["method", "parameter"])["error"]
    assert all(abs(stated[key] - error) < 1e-7 for key, error in missed.mean().items())


def test_failed_download_is_reported_and_retried(tmp_path):
    _, archive, hashes = pack_like_uci(simulate_uci_files())
    with reserve_closed_port() as (url, port):
        study = Study(
            tmp_path,
            offline=False,
            run=["breast_cancer", "rnaseq"],
            downloads={
                "rnaseq": {"urls": [url], "sha256": hashes},
                "breast_cancer": {"urls": [url]},
            },
            experiments=SMALL,
        )
        first, second = study.run(), study.run()
    archive_path = "data/gene+expression+cancer+rna+seq.zip"
    for run in (first, second):
        assert run.output.splitlines()[-2].startswith("LEFT OUT: rnaseq.")
        assert archive_path in run.output.splitlines()[-2]
    assert not second.jobs
    assert set(study.read_table()["experiment"]) == {"breast_cancer"}
    assert archive_path in study.get_path("report.html").read_text()

    with run_server(make_response(archive), port=port):
        before = {path: path.stat().st_mtime_ns for path in (tmp_path / "data").rglob("*")}
        for read_only_option in ("--dry-run", "--summary"):
            study.run(read_only_option)
        assert before == {path: path.stat().st_mtime_ns for path in (tmp_path / "data").rglob("*")}
        third = study.run()
    assert third.jobs["evaluate"] == 1
    assert "LEFT OUT" not in third.output
    assert set(study.read_table()["experiment"]) == {"breast_cancer", "rnaseq"}
    assert archive_path not in study.get_path("report.html").read_text()


def test_supplied_archive_is_used_if_its_hash_matches(tmp_path):
    _, archive, hashes = pack_like_uci(simulate_uci_files())
    study = Study(
        tmp_path, run=["rnaseq"], downloads={"rnaseq": {"sha256": hashes}}, experiments=SMALL
    )
    assert "LEFT OUT" in study.run().output
    assert study.read_table().empty

    supplied = tmp_path / "data" / "gene+expression+cancer+rna+seq.zip"
    supplied.write_bytes(pack_like_uci(simulate_uci_files(seed=1))[1])
    failed = study.run(check=False)
    assert failed.status != 0
    assert "wrong hash" in failed.output

    supplied.write_bytes(archive)
    study.run()
    assert study.read_table()["experiment"].tolist() == ["rnaseq"]
