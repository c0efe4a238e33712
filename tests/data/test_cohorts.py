import numpy as np
import pytest

from hdlss.data.cohorts import read_cohorts
from hdlss.data.sources import derive_cohort_names
from hdlss.errors import InputError

SYMBOLS = "gene,s1,s2\nTP53,1,2\nSEPT2,3,4\nMYC,5,6\n"
ENSEMBL = "gene,s1,s3\nENSG00000168385.9,30,40\nENSG00000141510.2,10,20\nENSG00000146648.1,0,0\n"
SHEET = "sample,class,age\ns1,Tumour,50\ns2,normal,60\ns3,normal,70\n"


@pytest.fixture
def write(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return [tmp_path / f"{name}.csv" for name in texts]

    return write


def test_cohorts_are_joined_on_the_genes_that_they_share_under_any_id(write):
    sheets = write(first=SHEET, second="sample,class\ns1,tumour\ns3,normal\n")
    data = read_cohorts(write(A=SYMBOLS, B=ENSEMBL), sheets)
    assert data.genes == ["TP53", "SEPT2"]
    np.testing.assert_array_equal(data.values, [[1, 3], [2, 4], [10, 30], [20, 40]])
    assert data.samples == ["A/s1", "A/s2", "B/s1", "B/s3"] and "group" not in data.columns
    assert data.columns == {"cohort": [*"AABB"], "label": ["Tumour", "normal"] * 2}
    assert data.sheet["age"] == ["50", "60", "", ""]
    assert ["ENSG00000141510.2", "ENSG00000168385.9"] in data.aliases.values()


def test_id_of_the_one_sheet_is_one_individual_in_every_cohort(write):
    data = read_cohorts(write(A=SYMBOLS, B=ENSEMBL), write(sheet=SHEET))
    assert data.columns["group"] == ["s1", "s2", "s1", "s3"]


def test_public_accession_is_one_individual_under_any_sheet(write):
    texts = {"A": SYMBOLS, "B": ENSEMBL, "first": SHEET, "second": SHEET}
    files = write(**{name: text.replace("s1", "GSM12345") for name, text in texts.items()})
    groups = read_cohorts(files[:2], files[2:]).columns["group"]
    assert groups == ["GSM12345", "A/s2", "GSM12345", "B/s3"]


def test_each_matrix_takes_its_own_rows_of_a_sheet_that_names_the_cohorts(write):
    sheet = write(sheet="sample,class,study\ns1,x,A\ns2,y,A\ns1,y,B\ns3,x,B\n")
    data = read_cohorts(write(A=SYMBOLS, B=ENSEMBL), sheet)
    assert data.columns == {"cohort": [*"AABB"], "label": [*"xyyx"]}


def test_annotation_serves_the_cohorts_that_have_its_probes(write):
    matrices = write(A=SYMBOLS, B="probe,s1,s3\np1,1,2\np2,3,4\np3,7,8\n")
    annotation = write(platform="p1,MYC\np2,MYC\np3,TP53\n")
    data = read_cohorts(matrices, write(sheet=SHEET), annotation=annotation)
    assert data.genes == ["TP53", "MYC"] and data.values[2:].tolist() == [[7, 2], [8, 3]]


@pytest.mark.parametrize(
    ("second", "sheets", "message"),
    [
        ("gene,s1,s3\np1,1,2\np2,3,4\n", 1, "'B' shares 0 genes .* --annotation"),
        ("gene,s1\nTP53,1\nMYC,3\n", 1, "pattern in quotes"),
        ("gene,x,y\nTP53,1,2\nMYC,3,4\n", 1, "in the cohort 'B': no sample"),
        (SYMBOLS, 3, "2 matrices and 3 sample sheets"),
    ],
)
def test_incompatible_cohorts_are_rejected(write, second, sheets, message):
    with pytest.raises(InputError, match=message):
        read_cohorts(write(A=SYMBOLS, B=second), write(sheet=SHEET) * sheets)


def test_derive_cohort_names_are_unique():
    assert derive_cohort_names(["x/GSE1.tsv.gz", "x/GSE2.csv"]) == ["GSE1", "GSE2"]
    assert derive_cohort_names(["oslo/matrix.tsv", "rome/matrix.tsv"]) == ["oslo", "rome"]
    assert derive_cohort_names(["x/counts.a.csv", "x/counts.b.csv"]) == [
        "counts.a.csv",
        "counts.b.csv",
    ]
    with pytest.raises(InputError, match="given twice"):
        derive_cohort_names(["a.csv", "./a.csv"])
