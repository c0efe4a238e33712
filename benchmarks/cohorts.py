"""Public cohorts that cannot be shipped. HDLSS_DATA names their directory.

It holds `cohorts/single/NAME` and `cohorts/transfer/FAMILY/NAME`, each with a `matrix.tsv.xz` of
genes by samples and a `samples.csv` with the columns `sample`, `label` and perhaps `patient`.
"""

import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd

DATA = Path(os.environ.get("HDLSS_DATA", Path(__file__).parents[2] / "shared" / "data"))
MISSING_DATA_ROW = "| The public cohorts are absent; set HDLSS_DATA to their directory |"


class PublicCohort(NamedTuple):
    X: pd.DataFrame  # a row per sample
    y: pd.Series
    patients: pd.Series | None


def read_cohort(*parts: str) -> PublicCohort:
    directory = DATA.joinpath("cohorts", *parts)
    sheet = pd.read_csv(directory / "samples.csv", dtype=str).set_index("sample")
    X = pd.read_csv(directory / "matrix.tsv.xz", sep="\t", index_col=0).T.loc[sheet.index]
    return PublicCohort(X, sheet["label"], sheet.get("patient"))
