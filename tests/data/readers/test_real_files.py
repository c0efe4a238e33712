"""Public files as they were published, and as a spreadsheet or R would save them again."""

import csv
import gzip
import re
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support import public_data

from hdlss.data.readers import read_dataset
from hdlss.data.scale import detect_scale
from hdlss.errors import InputError


class Case(NamedTuple):
    matrix: str
    sheet: str | None
    label: str | None
    annotation: int  # columns after the ids
    scale: str
    classes: dict[str, int]


CASES = {
    "cbioportal": Case(
        "data_expression_median.txt", "data_clinical_samples.txt", "subtype", 1, "log",
        {"Luminal A": 232, "Luminal B": 129, "basal-like": 80, "Her2 enriched": 58,
         "Claudin low": 2},
    ),
    "featurecounts": Case("counts.txt", None, None, 5, "counts", {}),
    "gct_cls/train": Case(
        "all_aml_train.gct", "all_aml_train.cls", None, 1, "intensities", {"ALL": 27, "AML": 11}
    ),
    "gct_cls/test": Case(
        "all_aml_test.gct", "all_aml_test.cls", None, 1, "intensities", {"ALL": 21, "AML": 14}
    ),
    "geo": Case("GSE42872_series_matrix.txt.gz", None, "cell line", 0, "log", {"A375": 6}),
    "pasilla_counts": Case(
        "pasilla_gene_counts.tsv", "pasilla_sample_annotation.csv", "condition", 0, "counts",
        {"treated": 3, "untreated": 4},
    ),
    "r_write_table": Case(
        "counts.rpkm", "mouse_exp_design.csv", "genotype", 0, "counts", {"Wt": 6, "KO": 6}
    ),
    "salmon": Case(
        "salmon.merged.gene_counts.tsv", "Metadata.csv", "change_in_branches", 1, "counts",
        {"TRUE": 20, "FALSE": 76},
    ),
}  # fmt: skip
GENES_KEPT = 150  # of a file that is saved again


def get_paths(name):
    case, directory = CASES[name], name.split("/")[0]
    return [file and public_data("formats", directory, file) for file in (case.matrix, case.sheet)]


@cache
def read_published(name):
    return read_dataset(*get_paths(name), label=CASES[name].label)


@cache
def read_csv_rows(path):
    text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
    separator = " " if path.suffix == ".cls" else "\t" if "\t" in text else ","
    return list(csv.reader(text.splitlines(), delimiter=separator))


def read_table_rows(path):
    """The header and the rows, as R's read.table would find them."""
    rows = [row for row in read_csv_rows(path) if row and row[0][:1] not in ("#", "!")]
    return rows[1:] if path.suffix == ".gct" else rows


@pytest.mark.parametrize("name", CASES)
def test_published_file_matches_csv_parse(name):
    case, data = CASES[name], read_published(name)
    header, *rows = read_table_rows(get_paths(name)[0])
    values = np.array(
        [[cell or "nan" for cell in row[1 + case.annotation :]] for row in rows], float
    )
    expected = pd.DataFrame(values.T, header[-values.shape[1] :])
    assert data.genes == [row[0] for row in rows]
    assert_array_equal(data.values, expected.loc[data.samples])
    assert Counter(data.columns.get("label", [])) == case.classes
    assert len(data.samples) == (sum(case.classes.values()) or len(expected))
    assert detect_scale(data.values) == case.scale
    assert {detect_scale(row[None]) for row in data.values} == {case.scale}


def test_pasilla_sheet_ids_match_despite_suffix_and_order():
    data = read_published("pasilla_counts")
    assert data.columns["label"] == [sample[:-1] for sample in data.samples]


def test_featurecounts_paths_match_plain_names(write):
    names = [
        re.search(r"(\w+)Aligned", path)[1] for path in read_published("featurecounts").samples
    ]
    sheet = write("s.csv", "sample,strain\n" + "".join(f"{n},{n[:-2]}\n" for n in reversed(names)))
    assert read_dataset(get_paths("featurecounts")[0], sheet).columns["label"] == [
        n[:-2] for n in names
    ]


def test_series_matrix_without_values():
    with pytest.raises(InputError, match="supplementary files"):
        read_dataset(public_data("formats", "geo", "GSE99709_series_matrix.txt.gz"))


def test_file_without_a_header():
    with pytest.raises(InputError, match="no header"):
        read_dataset(public_data("wdbc", "wdbc.data"))


@pytest.mark.parametrize("saved_as", [None, {}, {"sep": ";", "decimal": ",", "na_rep": "NA"}])
def test_metabolites_among_annotation(tmp_path, saved_as):
    path = public_data("formats", "xlsx", "GastricCancer_NMR.xlsx")
    frame = pd.read_excel(path, engine="openpyxl")
    if saved_as is not None:
        frame.to_csv(path := tmp_path / "again.csv", **saved_as)
    data = read_dataset(path, label="class")
    assert data.genes == [f"M{j}" for j in range(1, 150)]
    assert (data.samples, data.columns["label"]) == (list(frame.SampleID), list(frame.Class))
    assert_array_equal(data.values, frame[data.genes])
    assert {detect_scale(row[None]) for row in data.values} == {"intensities"}


def test_h5ad_in_the_old_layout():
    pytest.importorskip("anndata")
    h5py = pytest.importorskip("h5py")
    path = public_data("formats", "h5ad", "10x_pbmc68k_reduced.h5ad")
    data = read_dataset(path, label="bulk_labels")
    with h5py.File(path) as file:
        assert_array_equal(data.values, file["X"][:])
    assert (data.samples[0], data.genes[0]) == ("AAAGCCTGGCTAAC-1", "HES4")
    assert Counter(data.columns["label"])["Dendritic"] == 240
    assert detect_scale(data.values) == "log"


def get_design(data):
    """The labels, and which samples share a group."""
    groups = data.columns.get("group", [])
    return data.columns.get("label", []), [groups.index(group) for group in groups]


def is_number(cell):
    return re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", cell) is not None


def save_as_spreadsheet(path, target, separator):
    """Every line is kept, and padded to one width."""
    rows = read_csv_rows(path)
    if len(rows) > 1000:
        end = 1 if rows[-1][0].startswith("!") else 0
        rows = [
            *rows[: len(rows) - end - len(read_table_rows(path)) + 1 + GENES_KEPT],
            *rows[len(rows) - end :],
        ]
        if path.suffix == ".gct":
            rows[1] = [str(GENES_KEPT), *rows[1][1:]]
    if separator == "xlsx" and path.suffix != ".cls":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([float(cell) if is_number(cell) else cell for cell in row])
        book.save(target := target.with_suffix(".xlsx"))
        return target
    width = max(map(len, rows))
    with target.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if separator == "xlsx" else separator)
        for row in rows:
            cells = [c.replace(".", ",") if separator == ";" and is_number(c) else c for c in row]
            writer.writerow(cells + [""] * (width - len(row)))
    return target


def save_as_r(path, target, function):
    """read.table with its check.names, and then one of R's writers with its defaults."""
    if path.suffix == ".cls":
        return path
    header, *rows = read_table_rows(path)
    rows = rows[:GENES_KEPT] if len(rows) > 1000 else rows
    if len(header) == len(rows[0]):  # so there are no row names, and R numbers the rows
        rows = [[str(number), *row] for number, row in enumerate(rows, 1)]
    header = [re.sub(r"[^\w.]", ".", re.sub(r"^(?![A-Za-z])", "X", name)) for name in header]
    separator, mark = {"write.table": " .", "write.csv": ",.", "write.csv2": ";,"}[function]
    lines = [[f'"{name}"' for name in [""] * (function != "write.table") + header]]
    for name, *row in rows:
        cells = [
            c.replace(".", mark) if is_number(c) else "NA" if c in ("", "NA") else f'"{c}"'
            for c in row
        ]
        lines.append([f'"{name}"', *cells])
    target.write_text("".join(separator.join(line) + "\n" for line in lines))
    return target


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    ("save", "how"),
    [(save_as_spreadsheet, separator) for separator in (",", ";", "\t")]
    + [pytest.param(save_as_spreadsheet, "xlsx", marks=pytest.mark.slow)]
    + [(save_as_r, function) for function in ("write.table", "write.csv", "write.csv2")],
)
def test_resaved_file_gives_same_dataset(tmp_path, name, save, how):
    before, label = read_published(name), CASES[name].label
    files = [p and save(p, tmp_path / p.name.removesuffix(".gz"), how) for p in get_paths(name)]
    if name == "geo" and save is save_as_r:
        label = None  # R reads the table and leaves the characteristics
    after = read_dataset(*files, label=label)
    assert after.genes == before.genes[:GENES_KEPT]
    assert_array_equal(after.values, before.values[:, :GENES_KEPT])
    assert get_design(after) == (get_design(before) if label or files[1] else ([], []))
