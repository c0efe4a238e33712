"""Reading the input files whose hashes a plan has recorded."""

from pathlib import Path
from typing import Any

from hdlss.data.cohorts import read_cohorts
from hdlss.data.dataset import Dataset
from hdlss.data.hashes import compute_sha256
from hdlss.data.readers import read_dataset
from hdlss.data.sources import get_input_files, get_matrix_paths
from hdlss.errors import InputError


def read_verified_dataset(read: dict[str, Any], sha256: dict[str, str]) -> Dataset:
    """Read the data with the options `read`, and verify the files' hashes against `sha256`."""
    if len(matrices := get_matrix_paths(read)) > 1:
        dataset = read_cohorts(**read)
    else:
        options: dict[str, Any] = read | {"matrix": matrices[0]}
        dataset = read_dataset(**options, require_label=True)
    files = get_input_files(read)
    for role, expected in sha256.items():
        if compute_sha256(Path(files[role])) != expected:
            raise InputError(f"{files[role]} changed while the workflow ran; run it again")
    return dataset
