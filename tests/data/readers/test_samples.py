"""Orientation, the join to the sheet, and labels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reader_support import get_remark_values

from hdlss.errors import InputError

SQUARE = ",s1,s2,s3\ng1,1,2,3\ng2,4,5,6\ng3,7,8,9\n"
SHEET = "id,class\ns1,a\ns2,b\ns3,a\n"


def make_matrix(*samples):
    return f"gene,{','.join(samples)}\n" + "".join(
        f"g{g}," + ",".join(str(10 * g + k) for k in range(len(samples))) + "\n" for g in (1, 2)
    )


def make_sheet(*samples):
    return "id,class\n" + "".join(f"{sample},c{k}\n" for k, sample in enumerate(samples))


def test_orientation_follows_sheet_ids(read):
    assert_array_equal(read(SQUARE, SHEET).values[0], [1, 4, 7])
    assert_array_equal(read(SQUARE, SHEET.replace("\ns", "\ng")).values[0], [1, 2, 3])


def test_orientation_follows_model_genes(read):
    assert read(SQUARE, known_genes=["g3", "g1"]).samples == ["s1", "s2", "s3"]
    assert read(SQUARE, known_genes=["s3", "s1"]).samples == ["g1", "g2", "g3"]
    with pytest.raises(InputError, match=r"none of the model's genes \('x'\)"):
        read(SQUARE, known_genes=["x"])


@pytest.mark.parametrize(
    "matrix",
    [
        ",new\ng1,1\ng2,2\n",
        "new\ng1,1\ng2,2\n",
        "g1\t1\ng2\t2\n",
        ",g1,g2\nnew,1,2\n",
        "g1,g2\n1,2\n",
    ],
)
def test_one_sample(read, matrix):
    data = read(matrix, known_genes=["g2", "g1"])
    assert (data.genes, data.values.tolist()) == (["g1", "g2"], [[1, 2]])


@pytest.mark.parametrize(
    "matrix", [SQUARE, "sample,a,b\n" + "".join(f"r{i},1,2\n" for i in range(500))]
)
def test_orientation_ignores_shape(read, matrix):
    with pytest.raises(InputError, match="--orientation"):
        read(matrix)
    assert read(matrix, orientation="samples-in-rows").genes[0] in ("s1", "a")


def test_ids_on_both_axes_are_ambiguous(read):
    matrix, sheet = ",1,2,3\n1,1,2,3\n2,4,5,6\n3,7,8,9\n", make_sheet("1", "2", "3")
    with pytest.raises(InputError, match="--orientation"):
        read(matrix, sheet)
    assert_array_equal(read(matrix, sheet, orientation="genes-in-rows").values[0], [1, 4, 7])


def test_ages_in_the_sheet_are_not_matched_to_numeric_gene_ids(read):
    matrix = ",s1,s2,s3\n" + "".join(f"{gene},1,2,3\n" for gene in range(40, 60))
    sheet = "mouse,age,class\ns1,41,a\ns2,45,b\ns3,50,a\n"
    assert read(matrix, sheet).samples == ["s1", "s2", "s3"]
    with pytest.raises(InputError, match="no sample of"):
        read(matrix, sheet.replace("\ns", "\nt"))


def test_row_numbers_never_join_two_files(read):
    with pytest.raises(InputError, match="no sample of"):
        read(",X,g1,g2\n1,a,1,2\n2,b,3,4\n3,c,5,6\n", ",X,class\n1,d,u\n2,e,v\n3,f,u\n")


@pytest.mark.parametrize("seed", range(6))
def test_result_is_invariant_to_row_and_column_order(read, seed):
    rng = np.random.default_rng(seed)
    samples, genes = [f"s{i}" for i in range(12)], [f"g{j % 27}" for j in range(30)]
    frame = pd.DataFrame(rng.normal(size=(12, 30)), samples, genes)
    sheet = pd.DataFrame({"id": samples, "class": [*"abc"] * 4, "patient": [*"uuvvwwxxyyzz"]})

    def result(frame, sheet):
        data = read(frame.to_csv(), sheet.to_csv(index=False), label="class", group="patient")
        table = pd.DataFrame(data.values, data.samples, data.genes).assign(**data.columns)
        return table.sort_index().sort_index(axis=1)

    mixed = frame.iloc[rng.permutation(12), rng.permutation(30)]
    mixed_sheet = sheet.iloc[rng.permutation(12), rng.permutation(3)]
    assert result(mixed.T if seed % 2 else mixed, mixed_sheet).equals(result(frame, sheet))


def test_unmatched_and_unlabelled_samples_are_reported(read):
    matrix, sheet = make_matrix("a", "b", "c", "d", "e"), "id,class\ne,y\nb,\nc,NA\nz,x\na,x\n"
    data = read(matrix, sheet)
    assert (data.samples, data.columns["label"]) == (["a", "e"], ["x", "y"])
    assert_array_equal(data.values, [[10, 20], [14, 24]])
    assert get_remark_values(data, "unmatched_samples") == [
        {"file": "matrix.csv", "samples": ["d"]},
        {"file": "sheet.csv", "samples": ["z"]},
    ]
    assert get_remark_values(data, "unlabelled_samples") == [{"samples": ["b", "c"]}]
    assert read(matrix, sheet, keep_unlabelled=True).columns["label"] == ["x", "", "", "", "y"]
    assert read(matrix, sheet, classes=["NA", "x"]).samples == ["a", "c"]


def test_no_overlap_shows_ids_from_both_sides(read):
    with pytest.raises(InputError, match=r"'p1', 'p2'.*'s1', 's2'"):
        read(SQUARE, make_sheet("p1", "p2"))


@pytest.mark.parametrize(
    ("matrix_ids", "sheet_ids"),
    [
        (["X1A.2", "X1B.2", "C3"], ["1A-2", "1B 2", "C3"]),
        (["X1", "X2", "X3"], ["1", "2", "3"]),
        (["/path/s1.bam", "/other/s10.bam", r"C:\x\s2.sorted.bam"], ["s1", "s10", "s2"]),
        (["X.data.s1.bam", "X.data.s10.bam"], ["s1", "s10"]),
        (["out/a_1Aligned.sortedByCoord.out.bam", "out/b_1Aligned.out.bam"], ["a_1", "b_1"]),
        (["treated1", "untreated1"], ["treated1fb", "untreated1fb"]),
        (["S1", "S2"], ["s1", "s2"]),
    ],
)
def test_rewritten_ids_are_matched_and_reported(read, matrix_ids, sheet_ids):
    data = read(make_matrix(*matrix_ids[::-1]), make_sheet(*sheet_ids))
    assert data.samples == matrix_ids[::-1]
    assert data.columns["label"] == [f"c{k}" for k in range(len(matrix_ids))][::-1]
    assert get_remark_values(data, "matched_samples")


@pytest.mark.parametrize(
    ("matrix_ids", "sheet_ids", "message"),
    [
        (["X1A.2", "b"], ["1A-2", "1A 2", "b"], "one to one"),
        (["/a/s1.bam", "/b/s1.bam", "s2"], ["s1", "s2"], "one to one"),
        (["s11", "s21"], ["s1", "s2"], "no sample of"),
        (["007", "008"], ["7", "8"], "no sample of"),
        (["sample_1", "sample_2"], ["1", "2"], "no sample of"),
        (["a_CD4+", "b_CD4+"], ["a_CD4-", "b_CD4-"], "no sample of"),
    ],
)
def test_ambiguous_id_matches_are_rejected(read, matrix_ids, sheet_ids, message):
    with pytest.raises(InputError, match=message):
        read(make_matrix(*matrix_ids), make_sheet(*sheet_ids))


@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_ids_and_labels_are_text_as_typed(read, genes_in_rows):
    rows = [["id", "007", "7", "1.10", "1.1"], ["nan", *"1234"], ["NA", *"5678"]]
    matrix = "\n".join(map(",".join, rows if genes_in_rows else zip(*rows, strict=True)))
    data = read(matrix, "id,class\n1.1,None\n1.10,01\n7,1\n007,=1+1\n")
    assert (data.samples, data.genes) == (["007", "7", "1.10", "1.1"], ["nan", "NA"])
    assert data.columns["label"] == ["=1+1", "1", "01", "None"]


def test_spellings_of_a_label_are_merged(read):
    data = read(make_matrix(*"abcde"), "id,class\na,tumor\nb,Tumor\nc,Tumor \nd,Normal\ne,Tumor\n")
    assert data.columns["label"] == ["Tumor", "Tumor", "Tumor", "Normal", "Tumor"]
    assert get_remark_values(data, "merged_labels") == [
        {"spellings": ["Tumor", "Tumor ", "tumor"], "value": "Tumor"}
    ]


@pytest.mark.parametrize(
    ("matrix", "sheet", "file"),
    [
        (make_matrix("s1", "s2", "s2"), SHEET, "matrix"),
        (",g1,g2\ns1,1,2\ns2,3,4\ns2,5,6\n", SHEET, "matrix"),
        (SQUARE, SHEET + "s2,a\n", "sheet"),
    ],
)
def test_duplicate_sample_id_is_rejected(read, matrix, sheet, file):
    with pytest.raises(InputError, match=f"{file}.csv has a sample id more than once: 's2'"):
        read(matrix, sheet)


def test_columns_are_found_in_any_case_or_suggested(read):
    sheet = "Patient ID,Sample,Tumour type,Run\np1,s1,a,x\np1,s2,b,y\np2,s3,a,x\n"
    data = read(SQUARE, sheet, label="tumour TYPE", group="patient_id", batch="run", split="Run")
    assert data.columns == {
        "label": ["a", "b", "a"],
        "group": ["p1", "p1", "p2"],
        "batch": ["x", "y", "x"],
        "split": ["x", "y", "x"],
    }
    with pytest.raises(InputError, match="did you mean 'Tumour type'"):
        read(SQUARE, sheet, label="tumor type")
    assert read(SQUARE, sheet).columns == {}
    with pytest.raises(InputError, match=r"--label.*'Tumour type', 'Run'"):
        read(SQUARE, sheet, require_label=True)


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        (SHEET, {"classes": ["a", "bb"]}, "no sample has the class 'bb'; did you mean 'b'"),
        ("id,class,pair\ns1,a,1\ns2,b,\ns3,a,2\n", {"group": "pair"}, "no value for 's2'"),
        ("id,class,class\ns1,a,b\ns2,b,a\n", {"label": "class"}, "more than one column"),
        ("id,class,n\ns1,,1\ns2,,2\n", {"label": "class"}, "empty for all"),
        ("id,batch\ns1,1\ns2,2\n", {"require_label": True}, "say with --label"),
    ],
)
def test_invalid_sheet_is_rejected(read, sheet, options, message):
    with pytest.raises(InputError, match=message):
        read(SQUARE, sheet, **options)


def test_labels_are_unicode_normalized(read):
    data = read(SQUARE, "id,class\ns1,Sjo\u0308gren\ns2,no\N{NO-BREAK SPACE}disease\n")
    assert data.columns["label"] == ["Sj\u00f6gren", "no disease"]


def test_patients_are_groups_unless_turned_off(read):
    samples = [f"s{i}" for i in range(16)]
    rows = (f"{s},{'ab'[i // 8]},p{i // 2}\n" for i, s in enumerate(samples))
    files = make_matrix(*samples), "id,class,patient\n" + "".join(rows)
    data = read(*files)
    groups = data.columns["group"]
    assert groups[::2] == groups[1::2] and len(set(groups)) == 8
    assert get_remark_values(data, "groups") == [{"column": "patient"}]
    assert "group" not in read(*files, group="none").columns
    assert "group" not in read(*files, batch="patient").columns


def test_classes_filters_samples(read):
    data = read(SQUARE, SHEET, classes=["A"])
    assert (data.samples, data.values[:, 0].tolist()) == (["s1", "s3"], [1, 3])


def test_sheet_without_a_header_loses_no_sample(read):
    assert read(SQUARE, "s1,a\ns2,b\ns3,a\n").columns["label"] == ["a", "b", "a"]


def test_empty_sample_is_dropped(read):
    data = read("gene,s1,s2,s3\ng1,1,,3\ng2,4,NA,6\n", SHEET)
    assert (data.samples, data.columns["label"]) == (["s1", "s3"], ["a", "a"])
    assert get_remark_values(data, "empty_samples") == [{"samples": ["s2"]}]


def test_identical_samples_are_reported(read):
    data = read("gene,s1,s2,s3\ng1,1,2,1.0\ng2,,5,NA\n", SHEET)
    assert get_remark_values(data, "copies") == [{"sets": [["s1", "s3"]]}]


@pytest.mark.parametrize(
    ("name", "subjects", "grouped"),
    [
        ("patient", 4, True),  # too few for a run, which must then refuse and not part them
        ("mouse", 4, True),
        ("bcr_patient_barcode", 4, True),
        ("case_id", 4, True),
        ("case", 2, False),
        ("donor", 1, False),
    ],
)
def test_subject_column_is_detected_by_title(read, name, subjects, grouped):
    samples = [f"s{i}" for i in range(12)]
    rows = (f"{s},{'ab'[i % 2]},p{i % subjects}\n" for i, s in enumerate(samples))
    data = read(make_matrix(*samples), f"id,class,{name}\n" + "".join(rows))
    assert ("group" in data.columns) == grouped


def test_batch_like_columns_are_reported(read):
    samples = [f"s{i}" for i in range(8)]
    rows = (f"{s},{'ab'[i % 2]},{i % 2},{i // 4}\n" for i, s in enumerate(samples))
    files = make_matrix(*samples), "id,class,Seq batch,plate\n" + "".join(rows)
    warnings = {r.values["column"]: r.warning for r in read(*files).remarks if r.kind == "batch"}
    assert warnings == {"Seq batch": True, "plate": False}
    assert not get_remark_values(read(*files, batch="Seq batch"), "batch")


@pytest.mark.parametrize("mark", ["[Not Available]", "[pending]", "[Completed]", "[null]", "'--"])
def test_portal_missing_markers_are_not_classes(read, mark):
    assert read(SQUARE, f"id,class\ns1,a\ns2,{mark}\ns3,b\n").samples == ["s1", "s3"]


VIALS = ["TCGA-AA-0001-01A-11R-A1-07", "TCGA.AA.0001.11A.01R.A1.07", "tcga-aa-0002-01b-21r-a1-07"]


@pytest.mark.parametrize(
    ("sheet_ids", "labels"),
    [
        (["TCGA-AA-0002-01", "TCGA-AA-0001-11", "TCGA-AA-0001-01"], ["c2", "c1", "c0"]),
        (["TCGA-AA-0001-01B", "TCGA-AA-0001-01A-11D-A9-01", "TCGA-AA-0002-11"], ["c1", "", ""]),
        (["TCGA-AA-0002", "TCGA-AA-0001"], ["c1", "", "c0"]),
    ],
)
def test_barcodes_match_at_finest_common_level(read, sheet_ids, labels):
    data = read(make_matrix(*VIALS), make_sheet(*sheet_ids), keep_unlabelled=True)
    assert data.columns["label"] == labels
    assert bool(get_remark_values(data, "normal_tissue")) == (len(sheet_ids) == 2)


def test_normal_tissue_inherits_patient_class_only_without_tumours(read):
    sheet = make_sheet("TCGA-AA-0001", "TCGA-AA-0002", "TCGA-AA-0003")
    mixed = ["TCGA-AA-0001-01", "TCGA-AA-0002-01", "TCGA-AA-0003-11"]
    assert read(make_matrix(*mixed), sheet).samples == mixed[:2]
    normal = [f"{barcode[:12]}-11" for barcode in mixed]
    assert read(make_matrix(*normal), sheet).columns["label"] == ["c0", "c1", "c2"]


@pytest.mark.parametrize("form", ["barcodes", "suffixes", "a column"])
def test_sheet_by_patient_keeps_each_patient_together(read, form):
    patients = [f"TCGA-AA-000{k}" if form == "barcodes" else f"P{k}" for k in range(8)]
    samples = [f"{patient}-0{k}" for patient in patients for k in (1, 6)]
    matrix = make_matrix(*samples)
    if form == "a column":
        rows = (f"s{i},{s[:2]},{i},{i * i}\n" for i, s in enumerate(samples))
        matrix = "sample,patient,g1,g2\n" + "".join(rows)
    data = read(matrix, "id,class\n" + "".join(f"{p},{'ab'[int(p[-1]) % 2]}\n" for p in patients))
    groups = data.columns["group"]
    assert data.columns["label"] == [*"aabb"] * 4
    assert groups[::2] == groups[1::2] and len(set(groups)) == 8


def test_patient_matrix_requires_consistent_sheet_rows(read):
    matrix = make_matrix("TCGA-AA-0001", "TCGA-AA-0002")
    sheet = "id,sex,type\nTCGA-AA-0001-01,f,t\nTCGA-AA-0001-11,F,n\nTCGA-AA-0002-01,m,t\n"
    data = read(matrix, sheet, label="sex")
    assert (data.columns["label"], data.sheet["type"]) == (["F", "m"], ["", "t"])
    with pytest.raises(InputError, match=r"'TCGA-AA-0001', and its rows differ in 'type'"):
        read(matrix, sheet, label="type")


def test_suffix_on_one_class_only_loses_no_sample(read):
    data = read(make_matrix("A1", "A2", "B1_KO", "B10_KO"), make_sheet("A1", "A2", "B10", "B1"))
    assert data.columns["label"] == ["c0", "c1", "c3", "c2"]


@pytest.mark.parametrize(
    "sheet",
    [
        ",s3,s1,s2\nclass,a,a,b\n",
        "Our design\n\nsample,s3,s1,s2\npatient,p3,p1,p2\nclass,a,a,b\n",
        "class,a,a,b\nsample,s3,s1,s2\n",
        "s3,s1,s2\nclass,a,a,b\n",
    ],
)
def test_transposed_sheet(read, sheet):
    assert read(SQUARE, sheet, label="class").columns["label"] == ["a", "b", "a"]


def test_wrong_orientation_error_names_the_option(read):
    with pytest.raises(InputError, match="drop --orientation"):
        read(SQUARE, SHEET, orientation="samples-in-rows")
