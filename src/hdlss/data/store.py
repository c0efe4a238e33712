"""A data set on disk: a directory with its values in `matrix.parquet`, and the rest in `about.npz`.

The matrix has a row per gene, because Parquet is slow with tens of thousands of columns.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hdlss.data.dataset import Dataset


def write_dataset(dataset: Dataset, directory: Path) -> None:
    directory.mkdir()
    pq.write_table(
        pa.table([dataset.genes, *dataset.values], names=["", *dataset.samples]),
        directory / "matrix.parquet",
        compression="none",
        use_dictionary=False,
        write_statistics=False,
    )
    replace(dataset, values=np.zeros(0)).save(directory / "about.npz")


def load_dataset(directory: Path) -> Dataset:
    _, *samples = pq.ParquetFile(directory / "matrix.parquet").read().columns
    # `to_numpy` would import pandas.
    values = np.array([np.from_dlpack(sample.combine_chunks()) for sample in samples])
    return replace(Dataset.load(directory / "about.npz"), values=values)
