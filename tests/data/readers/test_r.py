"""Files that R itself wrote, by cases/r/make.R."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hdlss.data.readers import read_dataset
from hdlss.errors import InputError

DIRECTORY = Path(__file__).with_name("cases") / "r"
COUNTS = np.array([[10, 8, 300], [12, np.nan, 280], [40, 90, 20], [44, 70, 20]])


@pytest.mark.parametrize(
    ("matrix", "sheet"),
    [
        *((f"{name}.rds", "workspace.RData") for name in ("matrix", "frame", "sparse", "tibble")),
        *(
            (f"{name}.rds", "workspace.RData")
            for name in ("triplet", "by_row", "dense", "tximport")
        ),
        *(
            (f"{name}.rds", None)
            for name in ("labelled", "dge", "experiment", "ranged", "expression_set")
        ),
        *((name, name) for name in ("experiment.rds", "unnamed_list.rds", "mixed.RData")),
        ("dge.rds", "dge.rds"),
        ("workspace.RData", "workspace.RData"),
    ],
)
def test_matrices_frames_and_lists(matrix, sheet):
    data = read_dataset(DIRECTORY / matrix, sheet and DIRECTORY / sheet, label="class")
    assert (data.samples, data.genes) == (["w1", "w2", "k1", "k2"], ["TP53", "MYC", "EGFR"])
    assert data.columns["label"] == ["well", "well", "ill", "ill"]
    assert data.sheet["old"] == ["TRUE", "", "FALSE", "TRUE"]
    assert_array_equal(data.values, COUNTS)


def test_values_selects_r_object():
    data = read_dataset(DIRECTORY / "workspace.RData", values="halves")
    assert_array_equal(data.values, COUNTS[:, :2] / 2)


def test_r_matrix_without_dimnames_is_rejected():
    with pytest.raises(InputError, match="no matrix with row and column names"):
        read_dataset(DIRECTORY / "unnamed.rds")


def test_container_gives_other_assays_and_gene_aliases():
    assert_array_equal(
        read_dataset(DIRECTORY / "experiment.rds", values="halves").values, COUNTS / 2
    )
    assert read_dataset(DIRECTORY / "ranged.rds").aliases == {"symbol": [*"ABC"]}


def test_dates_and_factors_with_an_na_level_read_as_r_prints_them():
    sheet = read_dataset(DIRECTORY / "mixed.RData", DIRECTORY / "mixed.RData").sheet
    assert (sheet["day"][1], sheet["arm"]) == ("2020-01-02", ["a", "", "b", "a"])
