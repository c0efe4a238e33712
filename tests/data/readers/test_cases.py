"""Made-up files in the layouts that people really bring, in cases/."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hdlss.data.readers import read_dataset
from hdlss.data.scale import detect_scale
from hdlss.errors import InputError

CASES = Path(__file__).with_name("cases")
FOUR = ["w1", "w2", "k1", "k2"]
HEALTH, STAGE = {"ill": 2, "well": 2}, {"early": 2, "late": 2}
SEX = {"FEMALE": 2, "MALE": 2}
COUNTS = (4, 3, 0, 75, "counts")
NPX, LFQ = (FOUR, ["IL6", "CXCL9", "TNF"], 0, 5.5, "log"), (3, 0, 750_000, "intensities")
BETAS = (["w1", "w2"], 2, 0, 0.6, "log")
IN_ROWS, ZEROS = {"orientation": "genes-in-rows"}, {"missing": "zero"}
PEAKS = (4, 4, 0, 120_231_300, "intensities")
SIX, THREE_EACH = ["w1", "w2", "w3", "k1", "k2", "k3"], {"ill": 3, "well": 3}
SIX_COUNTS, ABUNDANCES = (SIX, 12, 0, 322.389, "counts"), (6, 12, 0, 5.39148e6, "intensities")

# Directory, files and options; then samples, genes, missing values, mean and scale; then classes.
EXPECTED = [
    ("betas-with-pvalues betas.txt", {}, BETAS, {}),
    ("betas-with-pvalues numeric.txt", {}, BETAS, {}),
    ("ct-999-as-counts ct.csv sheet.csv", {}, (FOUR, 5, 8, 20.125, "log"), HEALTH),
    ("ct-undetermined ct.csv sheet.csv", {}, (FOUR, 3, 1, 19.5909, "log"), HEALTH),
    ("firehose-two-headers mirna.txt sheet.csv", {}, COUNTS, STAGE),
    ("firehose-two-headers mirna.txt", {}, COUNTS, {}),
    ("maxquant proteinGroups.txt", {}, (FOUR, *LFQ), {}),
    ("maxquant proteinGroups.txt sheet.csv", {}, (FOUR, *LFQ), HEALTH),
    ("maxquant proteinGroups.txt sheet_full.csv", {}, (4, *LFQ), HEALTH),
    ("metaphlan merged.txt", IN_ROWS, (FOUR, 3, 0, 66.6667, None), {}),
    ("metaphlan merged.txt", {}, (FOUR, 3, 0, 66.6667, None), {}),
    ("nanostring-transposed counts.txt", {}, (4, ["Tp53", "Myc", "Actb"], *COUNTS[2:]), {}),
    ("none-column-as-gene table.csv", {"label": "class"}, (FOUR, 2, 0, 6.5, "log"), HEALTH),
    ("olink-footer-as-samples npx.csv", {}, NPX, {}),
    ("olink-footer-as-samples npx_one_qc_column.csv", {}, NPX, {}),
    ("olink-long npx.csv sheet.csv", {}, NPX, HEALTH),
    ("otu-blanks-are-zeros taxa.tsv sheet.csv", ZEROS, (4, 3, 0, 50, "counts"), HEALTH),
    ("peak-heights-as-counts peaks.csv sheet.csv", {}, PEAKS, HEALTH),
    ("qpcr-long-as-matrix run.csv", {}, (FOUR, ["Tp53", "Myc", "Actb"], 1, 19.5, "log"), {}),
    ("rds counts.rds", IN_ROWS, COUNTS, {}),
    ("sheet-repeats-id counts.csv clinical.tsv", {"label": "gender"}, COUNTS, SEX),
    ("sheet-repeats-id counts.csv extra.tsv", {"label": "gender"}, COUNTS, SEX),
    ("statistic-columns-as-samples deseq.csv", {}, (FOUR, *COUNTS[1:]), {}),
    ("suffix-differs-by-class counts.csv sheet.csv", {}, COUNTS, {"KO": 2, "WT": 2}),
    ("survival-columns-as-genes table.csv", {"label": "class"}, (4, 2, 0, 5.25, "log"), HEALTH),
    ("tcga-long-barcodes counts.csv by_sample.csv", {}, COUNTS, STAGE),
    ("tcga-long-barcodes counts.csv by_patient.csv", {}, COUNTS, STAGE),
    ("transposed-sheet counts.csv design.csv", {"label": "genotype"}, COUNTS, {"ko": 2, "wt": 2}),
    ("utf-16 counts.txt sheet.csv", {}, COUNTS, HEALTH),
    ("windows-1252 counts.csv sheet.csv", {"label": "class"}, COUNTS, HEALTH),
    ("numeric-annotation-as-sample small_panel.csv", {}, (SIX, 20, 0, 307.475, "counts"), {}),
    *(
        (f"numeric-annotation-as-sample {name}.csv", {}, (SIX, 40, 0, 220.662, "counts"), {})
        for name in ("numbered_names", "row_summaries", "between_groups")
    ),
    ("numeric-covariate-as-gene table.csv", {"label": "class"}, (12, 30, 0, 918.056, "counts"),
     {"ill": 6, "well": 6}),
    ("several-quantity-blocks proteins.txt", {}, ABUNDANCES, {}),
    ("several-quantity-blocks proteins.txt sheet.csv", {}, ABUNDANCES, THREE_EACH),
    ("several-quantity-blocks proteins.txt", {"values": "Abundance"}, ABUNDANCES, {}),
    ("several-quantity-blocks proteins.txt", {"values": "Abundances (Normalized)"},
     (6, 12, 0, 5.93062e6, "intensities"), {}),
    ("concentration-scale micromolar.csv sheet.csv", {}, (SIX, 12, 0, 1026.24, "intensities"),
     THREE_EACH),
    ("concentration-scale millimolar.csv sheet.csv", {}, (SIX, 12, 0, 1.02624, "intensities"),
     THREE_EACH),
    ("sparse-column-as-id counts.csv sheet.csv", {}, SIX_COUNTS, THREE_EACH),
    ("class-row-as-header counts.txt", {"label": "CLASS"}, SIX_COUNTS, THREE_EACH),
    ("class-row-as-header counts.txt", IN_ROWS, SIX_COUNTS, {}),
    ("summary-columns-repeat-ids alignment.txt sheet.csv", {}, ABUNDANCES, THREE_EACH),
    ("summary-columns-repeat-ids alignment.txt", {"label": "Class"}, ABUNDANCES, THREE_EACH),
    ("summary-columns-repeat-ids alignment.txt", {}, ABUNDANCES, {}),
    ("geo-packed-characteristics series_matrix.txt", {"label": "state"},
     (6, 4, 0, 128.333, "counts"), THREE_EACH),
    ("numeric-label-spellings counts.csv sheet.csv", {}, (SIX, 4, 0, 128.333, "counts"),
     {"0": 3, "1": 3}),
    ("dot-as-missing values.tsv", {}, (SIX, 4, 2, 6.135, "log"), {}),
]  # fmt: skip


def read_case(files, **options):
    directory, *names = files.split()
    return read_dataset(*(CASES / directory / name for name in names), **options)


@pytest.mark.parametrize(("files", "options", "result", "classes"), EXPECTED)
def test_read_dataset_matches_expected_summary(files, options, result, classes):
    data = read_case(files, **options)
    samples, genes, missing, mean, scale = result
    assert samples in (data.samples, len(data.samples))
    assert genes in (data.genes, len(data.genes))
    assert np.isnan(data.values).sum() == missing
    assert np.nanmean(data.values) == pytest.approx(mean, rel=1e-5)
    assert scale in (None, detect_scale(data.values))
    assert Counter(data.columns.get("label", [])) == classes


def test_cbioportal_missing_markers_are_not_classes_or_genes():
    files = "cbioportal-missing-values cbio_expression.txt cbio_clinical.txt"
    data = read_case(files, label="GRADE")
    assert Counter(data.columns["label"]) == {"G1": 3, "G2": 3}
    assert (len(data.genes), data.genes[:10]) == (40, [str(100 + 7 * j) for j in range(10)])


def test_geo_cell_with_line_break():
    clean, broken = (
        read_case(f"geo-carriage-return geo_{name}.txt", label="disease state")
        for name in ("clean", "cr_processing")
    )
    assert (broken.samples, broken.genes, broken.columns) == (
        clean.samples,
        clean.genes,
        clean.columns,
    )
    lines = (CASES / "geo-carriage-return" / "geo_cr_processing.txt").read_bytes().split(b"\n")
    table = [line.split(b"\t")[1:] for line in lines if line.startswith(b'"')][1:]
    assert_array_equal(broken.values.T, np.array(table, float))


@pytest.mark.parametrize(
    ("name", "samples", "first"),
    [
        ("htseq_gene_name.txt", ["htseq_gene_name"], [312]),
        ("htseq_header_gene_name.txt", ["a.bam", "b.bam", "c.bam"], [212, 3, 209]),
        ("s1ReadsPerGene.out.tab", ["s1"], [159]),
    ],
)
def test_htseq_and_star(name, samples, first):
    data = read_case(f"htseq-and-star {name}")
    assert (data.samples, data.values[:, 0].tolist()) == (samples, first)
    assert data.genes == [f"ENSG{j:011}" for j in range(1, 41)]


def test_parquet_range_index_gives_sample_ids():
    data = read_case("parquet-range-index range_index.parquet range_sheet.csv")
    assert (data.samples, len(data.genes)) == ([str(i) for i in range(101, 113)], 30)
    assert data.columns["label"] == ["A", "B"] * 6


@pytest.mark.parametrize(
    ("files", "kinds"),
    [
        ("otu-blanks-are-zeros taxa.tsv sheet.csv", {"blanks"}),
        ("ct-999-as-counts ct.csv", {"sentinel", "cycles"}),
        ("numeric-label-spellings counts.csv sheet.csv", {"merged_labels"}),
    ],
)
def test_suspect_values_get_a_remark(files, kinds):
    assert kinds <= {remark.kind for remark in read_case(files).remarks}


def test_qpcr_export_declares_ct_scale():
    assert read_case("qpcr-long-as-matrix run.csv").scale == "ct"


def test_table_of_statistics_is_rejected():
    with pytest.raises(InputError, match=r"statistics of a test .* and no samples"):
        read_case("statistics-only-table results.csv")


@pytest.mark.parametrize("name", ["table.csv", "without_arm.csv"])
def test_design_column_is_not_taken_for_the_subjects(name):
    data = read_case(f"design-column-as-group {name}", label="genotype")
    assert data.columns["group"] == [sample.split("_")[0] for sample in data.samples]


def test_covariate_with_thousands_separators_is_recognised(write):
    text = (CASES / "numeric-covariate-as-gene" / "table.csv").read_text()
    grouped = re.sub(r"(?<=,)\d{7,}", lambda match: f'"{int(match[0]):,}"', text)
    data = read_dataset(write("table.csv", grouped), label="class")
    assert (len(data.genes), data.values.mean()) == (30, pytest.approx(918.056))
