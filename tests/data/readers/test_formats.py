"""GCT, CLS, GEO, single-sample tables, workbooks, Parquet and h5ad."""

import datetime
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reader_support import get_remark_values

from hdlss.data.readers import read_dataset
from hdlss.errors import InputError

GCT = "#1.2\n2\t3\nName\tDescription\ta\tb\tc\ng1\t10\t1\t2\t3\ng2\tna\t4\t\t6\n"
VALUES = [[1, 4], [2, np.nan], [3, 6]]
GEO_TOP = (
    '!Series_title\t"A study, with commas; and more"\n\n'
    '!Sample_title\t"one"\t"two"\t"three"\n'
    '!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\n'
    '!Sample_characteristics_ch1\t"disease state: ill"\t"age: 50"\t"disease state: well"\n'
    '!Sample_characteristics_ch1\t"age: 40"\t"disease state: ratio 1:2"\t""\n'
    '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\n'
)
GEO_END = "!series_matrix_table_end\n"
GEO = GEO_TOP + '"g1"\t1\t2\t3\n"g2"\t4\tnull\t6\n' + GEO_END


def test_gct_1_2(read):
    data = read(GCT)
    assert (data.samples, data.genes) == (["a", "b", "c"], ["g1", "g2"])
    assert_array_equal(data.values, VALUES)


def test_gct_1_3(write):
    matrix = write(
        "m.gct",
        "#1.3\n2\t3\t2\t2\nid\tweight\tsymbol\ta\tb\tc\n"
        "kind\tna\tna\tx\ty\t-666\nwash\tna\tna\t1\t2\t1\ng1\t9\tA\t1\t2\t3\ng2\t8\tB\t4\t\t6\n",
    )
    assert_array_equal(read_dataset(matrix).values, VALUES)
    cls = write("m.cls", "3 2 1\n# u v\n0 0 1\n")
    data = read_dataset(matrix, cls, label="kind", batch="wash")
    assert data.columns == {"label": ["x", "y"], "batch": ["1", "2"]}


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (GCT.replace("2\t3\nName", "5\t3\nName"), {}, "announces 5 genes"),
        (GCT.replace("2\t3\nName", "Name"), {}, "in line 2"),
        (GCT.replace("Name\tDescription\ta\tb\tc", "c\tb\ta\tDescription\tName"), {}, "header"),
        (GCT, {"orientation": "samples-in-rows"}, "drop --orientation"),
        (GEO_TOP + GEO_END, {}, "supplementary files"),
        (GEO.removesuffix(GEO_END), {}, "cut short"),
        (GEO, {"label": "disease"}, "did you mean 'disease state'"),
    ],
)
def test_invalid_gct_and_geo_are_rejected(read, matrix, options, message):
    with pytest.raises(InputError, match=message):
        read(matrix, **options)


@pytest.mark.parametrize(
    ("cls", "labels", "is_doubtful"),
    [
        ("3 2 1\n# ALL AML\n0 0 1\n", "ALL ALL AML", False),
        ("3\t2\t1\r\n#ALL\tAML\t\r\n1\t2\t2\r\n", "ALL AML AML", False),
        ("3,2,1\n#,ALL,AML\nAML,ALL,ALL\n", "AML ALL ALL", False),
        ("3 2 1\n# ALL AML\nx\ny\nx\n", "ALL AML ALL", False),
        ("3 2 1\n0 0 1\n", "0 0 1", False),
        ("3 2 1\n# ALL AML\n1 0 0\n", "AML ALL ALL", True),
    ],
)
def test_cls(write, cls, labels, is_doubtful):
    data = read_dataset(write("m.gct", GCT), write("m.CLS", cls))
    assert data.columns["label"] == labels.split()
    assert bool(get_remark_values(data, "cls_codes")) == is_doubtful


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        ("4 2 1\n# a b\n0 0 1 1\n", "4 labels and m.gct has 3 samples"),
        ("3 2 1\n# a b\n0 1\n", "announces 3 samples"),
        ("3 2 1\n# a b\n0 1 2\n", "3 kinds"),
        ("#numeric\n#age\n1 2 3\n", "continuous"),
        ("a b c\n", "starts with"),
    ],
)
def test_invalid_cls_is_rejected(write, cls, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write("m.gct", GCT), write("m.cls", cls))


@pytest.mark.parametrize("line_end", ["\n", " \r\n"])
def test_geo_characteristics_on_any_line(read, line_end):
    data = read(GEO.replace("\n", line_end), label="Disease State")
    assert (data.samples, data.genes) == (["GSM1", "GSM2", "GSM3"], ["g1", "g2"])
    assert data.columns["label"] == ["ill", "ratio 1:2", "well"]
    assert_array_equal(data.values, VALUES)


def test_geo_has_bare_quotes_and_very_long_cells(read):
    top = f'A title\n!Series_summary\t"a 5" disc"\n!Series_sample_id\t"{"GSM1 " * 30_000}"\n'
    data = read(top + GEO.replace("state: ill", 'state: "ill'), label="disease state")
    assert data.columns["label"] == ['"ill', "ratio 1:2", "well"]
    assert_array_equal(data.values, VALUES)


def test_series_matrix_without_values_serves_as_the_sheet(read):
    data = read(",three,one\ng1,1,2\n", GEO_TOP + GEO_END, label="disease state")
    assert data.columns["label"] == ["well", "ill"]


def test_one_sample_from_salmon(write):
    text = (
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\nt1\t900\t750.5\t3.2\t12.5\nt2\t80\t9\t0\t0\n"
    )
    data = read_dataset(write("liver/quant.sf", text))
    assert (data.samples, data.genes, data.values.tolist()) == (
        ["liver"],
        ["t1", "t2"],
        [[12.5, 0]],
    )


def test_one_sample_from_the_genomic_data_commons(write):
    text = (
        "# gene-model: GENCODE v36\ngene_id,gene_name,unstranded,stranded_first,tpm_unstranded\n"
        "N_unmapped,,90,90,\nE1,A,10,5,1.5\nE2,B,3,1,0.5\n"
    )
    data = read_dataset(write("case.star_gene_counts.tsv", text), known_genes=["A", "B"])
    assert (data.samples, data.genes, data.values.tolist()) == (["case"], ["A", "B"], [[10, 3]])


def write_workbook(path, **worksheets):
    book = openpyxl.Workbook()  # its first worksheet stays empty
    for title, rows in worksheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbook_with_a_cover_the_matrix_and_the_sheet(tmp_path):
    path = write_workbook(
        tmp_path / "book.xlsx",
        cover=[["Our study"]],
        samples=[["id", "class"], [7, 1], ["007", 0], [8.5, 1]],
        values=[
            ["Table 1"],
            [],
            [None, "gene", "007", 7, 8.5],
            [None, "g1", 1, "2", 3],
            [None, datetime.date(2024, 3, 2), 4, None, 6],
        ],
    )
    data = read_dataset(path, path)
    assert (data.samples, data.columns["label"]) == (["007", "7", "8.5"], ["0", "1", "1"])
    assert_array_equal(data.values, VALUES)
    assert get_remark_values(data, "date_ids") == [{"ids": ["2024-03-02"]}]


def test_error_cells_of_a_workbook_are_read_as_in_text(tmp_path):
    rows = [["gene", "a", "b"], ["g1", 1, "#N/A"], ["g2", 3, 4]]
    assert np.isnan(read_dataset(write_workbook(tmp_path / "m.xlsx", values=rows)).values[1, 0])
    rows[1][2] = "#DIV/0!"
    with pytest.raises(InputError, match="gene 'g1', sample 'b': '#DIV/0!'"):
        read_dataset(write_workbook(tmp_path / "m.xlsx", values=rows))


def test_oversized_worksheet_is_rejected_before_allocation(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="cells in a worksheet"):
        read_dataset(tmp_path / "far.xlsx")


@pytest.mark.parametrize("form", ["index", "column", "transposed", "label inside", "text"])
def test_parquet(tmp_path, form):
    frame = pd.DataFrame(
        {"g1": np.int32([1, 2, 3]), "g2": pd.array([4, None, 6], "Float32")}, ["007", "7", "c"]
    )
    sheet = pd.DataFrame({"class": pd.Categorical([*"xyx"])}, frame.index)
    forms = {
        "index": frame,
        "column": frame.reset_index(names="sample"),
        "transposed": frame.astype(float).T,
        "label inside": frame.join(sheet),
        "text": frame.assign(g2=["4", "NA", "6"]),
    }
    forms[form].to_parquet(tmp_path / "m.parquet")
    sheet.to_parquet(tmp_path / "s.parquet")
    samples = None if form == "label inside" else tmp_path / "s.parquet"
    data = read_dataset(tmp_path / "m.parquet", samples, label="class")
    assert (data.samples, data.genes) == (["007", "7", "c"], ["g1", "g2"])
    assert data.columns["label"] == [*"xyx"]
    assert_array_equal(data.values, VALUES)


@pytest.mark.parametrize("is_sparse", [True, False])
def test_h5ad(tmp_path, is_sparse):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    X = np.float32([[1, 0], [0, 5], [3, 6]])
    obs = pd.DataFrame({"kind": pd.Categorical(["x", None, "y"])}, pd.Index([*"abc"], dtype=object))
    var = pd.DataFrame(index=pd.Index(["g1", "class"], dtype=object))
    anndata.AnnData(csr_matrix(X) if is_sparse else X, obs, var).write_h5ad(tmp_path / "m.h5ad")
    data = read_dataset(tmp_path / "m.h5ad", label="kind")
    assert (data.samples, data.genes) == (["a", "c"], ["g1", "class"])
    assert (data.columns["label"], data.values.tolist()) == (["x", "y"], [[1, 0], [3, 6]])


def test_h5ad_without_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match=r"hdlss\[h5ad\]"):
        read_dataset(write("m.h5ad", "x"))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "h5ad"])
def test_damaged_binary_file(write, suffix):
    with pytest.raises(InputError, match=f"m.{suffix}"):
        read_dataset(write(f"m.{suffix}", "gene,s1\ng1,1\n"))


@pytest.mark.parametrize(("top", "left"), [(0, 0), (2, 3)])
def test_merged_cells_fill_their_range(write, tmp_path, top, left):
    index = pd.MultiIndex.from_arrays([[*"xxy"], [*"abc"]], names=["class", "sample"])
    sheet = pd.DataFrame({"age": [40, 50, 60]}, index)
    sheet.to_excel(tmp_path / "sheet.xlsx", startrow=top, startcol=left)
    assert read_dataset(write("m.gct", GCT), tmp_path / "sheet.xlsx").columns["label"] == [*"xxy"]


def test_gct_description_with_an_unclosed_quote(read):
    assert_array_equal(read(GCT.replace("\t10\t", '\t"5 prime\t')).values, VALUES)


def test_parquet_with_half_precision_beside_integers(tmp_path):
    frame = pd.DataFrame({"g1": [1, 2, 3], "g2": np.float16([4, np.nan, 6])}, [*"abc"])
    frame.to_parquet(path := tmp_path / "m.parquet")
    assert_array_equal(read_dataset(path, orientation="samples-in-rows").values, VALUES)


def test_h5ad_without_x_and_with_raw(tmp_path):
    anndata = pytest.importorskip("anndata")
    counts, path = np.float32([[1, 0], [0, 5], [3, 6]]), tmp_path / "m.h5ad"
    anndata.AnnData(shape=counts.shape, layers={"counts": counts}).write_h5ad(path)
    assert_array_equal(read_dataset(path).values, counts)
    data = anndata.AnnData(counts)
    data.raw = data.copy()
    data[:, :1].copy().write_h5ad(path)
    assert_array_equal(read_dataset(path, values="raw").values, counts)
    with pytest.raises(InputError, match="no layer 'tpm'; --values can name 'raw'"):
        read_dataset(path, values="tpm")
