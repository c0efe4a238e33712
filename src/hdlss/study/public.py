"""The public data sets that an experiment can name."""

from pathlib import Path

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.data.hashes import compute_sha256
from hdlss.data.readers import read_dataset
from hdlss.errors import InputError
from hdlss.study.sources import read_download
from hdlss.utils.paths import PACKAGE_DIRECTORY


def read_public_dataset(name: str, record_path: Path | None) -> Dataset:
    """Read the data set `name` beside a download's `record_path`, or else the shipped copy."""
    if record_path is None:
        directory, split = PACKAGE_DIRECTORY / "data" / name, "split" if name == "srbct" else None
        return read_dataset(
            directory / "data.csv.gz", directory / "labels.csv", label="Class", split=split
        )
    directory, hashes = record_path.parent, read_download(record_path)["sha256"]
    for file, expected in hashes.items():
        if not (directory / file).exists() or compute_sha256(directory / file) != expected:
            raise InputError(
                f"{directory / file} is missing or changed; remove {directory} and run again"
            )
    if name == "rnaseq":
        return read_dataset(directory / "data.csv", directory / "labels.csv", label="Class")
    return _read_breast_cancer(directory / "wdbc.data" if hashes else None)


def _read_breast_cancer(path: Path | None) -> Dataset:
    """Read UCI's file at `path`, or else scikit-learn's copy, which has the same rows.

    That copy lacks the patients' ids, so the samples are numbered in both cases.
    """
    if path:
        fields = np.loadtxt(path, delimiter=",", dtype=str)
        values, labels = fields[:, 2:].astype(float), fields[:, 1].tolist()
    else:
        from sklearn.datasets import load_breast_cancer

        values, benign = load_breast_cancer(return_X_y=True)
        labels = ["B" if is_benign else "M" for is_benign in benign]
    return Dataset(
        values,
        samples=[f"sample_{i:03}" for i in range(len(values))],
        genes=[f"feature_{j:02}" for j in range(values.shape[1])],
        columns={"label": labels},
    )
