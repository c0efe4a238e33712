"""What becomes a feature, and under which id."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reader_support import get_remark_values

from hdlss.errors import InputError

SHEET = "id,class\ns1,a\ns2,b\n"
GENES = [f"M{j}" for j in range(30)]


def make_measurements(whole=False):
    rng = np.random.default_rng(0)
    values = rng.poisson(50, (12, 30)) if whole else rng.normal(size=(12, 30))
    return pd.DataFrame(values, [f"s{i}" for i in range(12)], GENES)


def test_copies_of_a_gene_are_averaged_in_any_order_and_for_one_sample(read):
    lines = ["A,0.1,1\n", "A,0.2,NA\n", "A,0.3,3\n"]
    results = {
        read("gene,s1,s2\nB,7,8\n" + "".join(order), SHEET).values.tobytes()
        for order in permutations(lines)
    }
    alone = read("gene,s2\nB,8\nA,1\nA,NA\nA,3\n", known_genes=["A", "B"])
    assert len(results) == 1
    assert np.frombuffer(results.pop()) == pytest.approx([7, 0.2, 8, 2])
    assert (alone.genes, alone.values.tolist()) == (["B", "A"], [[8, 2]])
    assert get_remark_values(alone, "averaged_genes") == [{"count": 1}]


def test_genes_turned_into_dates_are_neither_guessed_nor_merged(read):
    for order in permutations(["2-Sep,1,2\n", "2-Mar,3,4\n", "2-Mar,5,6\n"]):
        data = read("gene,s1,s2\n" + "".join(order), SHEET)
        by_id = dict(zip(data.genes, data.values[0], strict=True))
        assert by_id == {"2-Sep": 1, "2-Mar": 5, "2-Mar (2)": 3}
        assert sorted(get_remark_values(data, "date_ids")[0]["ids"]) == ["2-Mar", "2-Mar", "2-Sep"]
    assert read("gene,s1,s2\n" + "".join(order), known_genes=data.genes).genes == ["2-Sep"]


def test_dates_saved_as_day_numbers_are_not_merged_but_entrez_ids_are(read):
    matrix = "gene,s1,s2\nA,1,1\nB,1,1\nC,1,1\n44257,3,4\n44257,5,6\n"
    assert read(matrix, SHEET).genes[3:] == ["44257 (2)", "44257"]
    assert read(matrix + "7157,1,1\n", SHEET).genes[3:] == ["44257", "7157"]


def test_gene_ids_take_model_spelling(read):
    known = ["HLA-A", "7SK", "ENSG00000000003.14", "ACTB", "empty"]
    data = read(",HLA.A,X7SK,ENSG00000000003.15,Actb,empty\nnew,1,2,3,4,NA\n", known_genes=known)
    assert data.genes == ["HLA-A", "7SK", "ENSG00000000003.14", "Actb", "empty"]


def test_model_genes_select_id_column(read):
    matrix = "gene_id,gene_name,new\nE1,A,1\nE2,B,2\n"
    assert read(matrix).genes == ["E1", "E2"]
    assert read(matrix, known_genes=["B", "A"]).genes == ["A", "B"]


def test_blank_symbol_falls_back_on_the_other_id(read):
    assert read("Hugo_Symbol,Entrez_Gene_Id,s1\nA,1,5\n,2,6\n,,7\n").genes == ["A", "2"]


@pytest.mark.parametrize("sheet", [SHEET, None])
def test_annotation_is_never_a_sample_or_a_gene(read, sheet):
    data = read(
        "Geneid,gene_name,Entrez_Gene_Id,Chr,Start,End,Strand,Length,s1,call,s2,call,padj\n"
        "N_unmapped,,,,,,,,90,,90,,\n"
        "g1,A,7157,1,10,20,+,11,1,P,2,A,0.5\n"
        "GRP,B,672,X,30;50,40;60,-;-,22,3,A,4,P,0.1\n"
        "IDS,C,1,2,70,80,+,11,5,M,6,P,0.2\n"
        "__no_feature,,,,,,,,99,,99,,\n",
        sheet,
    )
    assert (data.samples, data.genes) == (["s1", "s2"], ["g1", "GRP", "IDS"])
    assert_array_equal(data.values, [[1, 3, 5], [2, 4, 6]])
    assert {"names": ["N_unmapped", "__no_feature"]} in get_remark_values(data, "annotation")


def test_sparse_text_column_is_annotation_unless_a_sample(read):
    rows = [f"g{j},1,,2\n" for j in range(1_000)]
    rows[3] = "g3,1,redo,2\n"  # where no row is probed
    assert read("gene,s1,remark,s2\n" + "".join(rows)).samples == ["s1", "s2"]
    with pytest.raises(InputError, match="gene 'g3', sample 's2': 'redo'"):
        read("gene,s1,s2,s3\n" + "".join(rows), SHEET)


def test_sample_of_the_sheet_is_never_annotation(read):
    assert read("gene,start,end\ng1,1,2\n", "id,class\nstart,a\nend,b\n").samples == [
        "start",
        "end",
    ]


@pytest.mark.parametrize("labels", [["x", "y"] * 6, ["0", "1"] * 6, ["1.10", "1.1"] * 6])
@pytest.mark.parametrize("position", [0, 15, 30])
@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_the_label_within_the_matrix_is_not_a_feature(read, labels, position, genes_in_rows):
    frame = make_measurements()
    frame.insert(position, "Kind", labels)
    data = read((frame.T if genes_in_rows else frame).to_csv(), label="kind")
    assert (data.genes, data.columns) == (GENES, {"label": labels})
    assert_array_equal(data.values, make_measurements())


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    ("name", "position", "cells"),
    [
        ("Batch_no", 17, [1] * 6 + [2] * 6),
        ("injection order", 17, [3, 1, 2, 6, 5, 4, 7, 8, 9, 12, 11, 10]),
        ("Age at diagnosis", 17, np.linspace(40, 70, 12)),
        ("class_code", 31, [0, 1] * 6),
        ("Unnamed: 0", 0, range(12)),
        ("lfd", 0, range(1, 13)),
        ("lfd", 31, range(1, 13)),
        ("Operator", 0, [1, 2, 3] * 4),
        ("Weight", 0, np.linspace(50, 90, 12)),
        ("Remark", 17, [""] * 11 + ["redo"]),
    ],
)
def test_no_annotation_becomes_a_feature(read, name, position, cells, whole):
    frame = make_measurements(whole)
    frame.insert(0, "Class", ["x", "y"] * 6)
    frame.insert(position, name, list(cells))
    data = read(frame.to_csv(index_label="SampleID"), label="Class")
    assert data.genes == GENES
    assert_array_equal(data.values, make_measurements(whole))
    assert name in get_remark_values(data, "annotation")[0]["names"]


def test_whole_numbers_beside_fractions_are_codes_unless_named_like_the_rest(read):
    frame = make_measurements().assign(M30=range(12), y=[0, 1] * 6)
    assert read(frame.to_csv(), orientation="samples-in-rows").genes == [*GENES, "M30"]


def test_label_copy_is_dropped_but_gene_of_same_name_is_kept(read):
    sheet = pd.DataFrame({"M7": ["mutant", "wild"] * 6}, make_measurements().index).to_csv()
    assert read(make_measurements().to_csv(), sheet).genes == GENES
    assert "M7" not in read(make_measurements().assign(M7=[0, 1] * 6).to_csv(), sheet).genes


def test_feature_equal_to_label_is_reported(read):
    frame = make_measurements(whole=True).assign(M9=[0, 1] * 6, M10=0, Class=["x", "y"] * 6)
    data = read(frame.to_csv(), label="Class")
    assert get_remark_values(data, "label_among_genes") == [{"genes": ["M9"]}]


def test_masses_can_name_features(read):
    frame = make_measurements().set_axis([f"{100 + j / 4}" for j in range(30)], axis=1)
    data = read(frame.to_csv(index_label="Spectrum"), orientation="samples-in-rows")
    assert data.genes == list(frame.columns)


def test_aliases_stay_aligned_with_genes(read):
    data = read(
        "gene_id,symbol,Entrez_Gene_Id,description,s1,s2\n"
        "N_unmapped,,,,9,9\nE1,A,11,a kinase,1,2\nE2,NA,12,no kinase,3,4\nE1,A,,one more,5,6\n"
    )
    assert data.genes == ["E1", "E2"]
    assert data.aliases == {"symbol": ["A", ""], "Entrez_Gene_Id": ["11", "12"]}


@pytest.mark.parametrize("keep_unlabelled", [True, False])
def test_excluded_covariates_move_to_sheet(read, keep_unlabelled):
    frame = make_measurements().assign(qq=[3, 1] * 6, Class=["x", "y"] * 6)
    data = read(frame.to_csv(), label="Class", keep_unlabelled=keep_unlabelled)
    assert (data.genes, data.sheet) == (GENES, {"qq": ["3", "1"] * 6})


def test_probes_become_genes_and_a_model_of_those_still_takes_the_probes(read, tmp_path):
    (platform := tmp_path / "platform.txt").write_text("p1\tTP53\np2\tMYC\np3\tTP53\np4\tA /// B\n")
    matrix = "gene,s1,s2\np1,1,2\np2,5,6\np3,3,8\np4,9,9\n"
    data = read(matrix, annotation=platform)
    assert data.genes == ["TP53", "MYC"] and data.values.tolist() == [[2, 5], [5, 6]]
    assert get_remark_values(data, "mapped_probes")[0]["ambiguous_count"] == 1
    for options in ({"known_aliases": data.aliases}, {"annotation": platform}):
        again = read(matrix, known_genes=data.genes, **options)
        assert again.genes[:2] == data.genes and again.values[:, :2].tolist() == [[2, 5], [5, 6]]


def test_orientation_follows_model_aliases(read):
    known = {"known_genes": ["e1", "e2"], "known_aliases": {"symbol": ["NEW1", "NEW2"]}}
    assert read(",NEW2,NEW1\nx,1,2\n", **known).genes == ["e2", "e1"]
    assert read(",x\nNEW2,1\nNEW1,2\n", **known).genes == ["e2", "e1"]


@pytest.mark.parametrize("mark", ["NA", "", "?", "---", "#N/A"])
def test_rows_without_an_id_are_never_averaged(read, mark):
    rows = f"A,1,5\n{mark},2,6\n{mark},3,7\n{mark},0,8\n{mark},0,9\n"
    assert read("Hugo_Symbol,Entrez_Gene_Id,s1\n" + rows).genes == ["A", "2", "3"]
    with pytest.raises(InputError, match=r"4 of the 5 rows .* have no id"):
        read("gene,s1,s2\n" + rows)
    data = read("gene,s1,s2\n" + rows + "B,1,1\nC,2,2\nD,3,3\n")
    assert (data.genes, get_remark_values(data, "no_id")) == ([*"ABCD"], [{"count": 4}])
