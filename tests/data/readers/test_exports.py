"""Each export in the forms that its versions and settings give it, with made-up values."""

# ruff: noqa: E501
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from hdlss.data.readers import read_dataset
from hdlss.data.readers.exports import load_exports
from hdlss.errors import InputError

SAMPLES = ["a1", "a2", "b1"]
VALUES = [[11, 21], [12, 22], [13, 23]]
SHEET = "id,class\nb1,y\na1,x\na2,x\n"

# With | for the separator. All have the genes G1 and G2.
TABLES = {
    "MaxQuant without LFQ": """
        Majority protein IDs|Intensity|Intensity a1|Intensity a2|Intensity b1|iBAQ peptides|iBAQ a1|iBAQ a2|iBAQ b1|Only identified by site|Contaminant
        G1|36|11|12|13|5|1|1|1||
        CON__P1|9|3|3|3|5|1|1|1||
        P2|9|3|3|3|5|1|1|1|+|
        G2|66|21|22|23|5|1|1|1""",
    "MaxQuant through R": """
        Protein.IDs|Q.value|LFQ.intensity.a1|LFQ.intensity.a2|LFQ.intensity.b1|Potential.contaminant
        1|G1|0|11|12|13|
        2|P1|0|5|5|5|+
        3|G2|0|21|22|23|""",
    "MaxQuant through Perseus": """
        LFQ intensity a1|LFQ intensity a2|LFQ intensity b1|N: Score|T: Protein IDs
        #!{Type}E|E|E|N|T
        11|12|13|7.5|G1
        21|22|23|9.5|G2""",
    "MaxQuant with SILAC": """
        Protein IDs|Ratio H/L normalized|Ratio H/L a1|Ratio H/L normalized a1|Ratio H/L normalized a2|Ratio H/L normalized b1|Intensity L|Intensity L a1|Reverse
        G1|1|1|11|12|13|9|9|
        P1|1|1|1|1|1|9|9|+
        G2|1|1|21|22|23|9|9|""",
    "Metabolon": """
        |||RUN_DAY|1|1|2
        PATHWAY_SORTORDER|BIOCHEMICAL|SUPER_PATHWAY|MASS|a1|a2|b1
        999|G1|Lipid|295.3|11|12|13
        3379|G2|Lipid|143.1|21|22|23""",
    "FragPipe": """
        Protein|Protein ID|Entry Name|Protein Length|a1 Intensity|a2 Intensity|b1 Intensity|a1 MaxLFQ Intensity|a2 MaxLFQ Intensity|b1 MaxLFQ Intensity
        sp_1|G1|A_HUMAN|300|1|1|1|11|12|13
        contam_2|P2|B_HUMAN|300|1|1|1|5|5|5
        sp_3|G2|C_HUMAN|400|1|1|1|21|22|23""",
    "DIA-NN": """
        Protein.Group|Protein.Names|Genes|First.Protein.Description|N.Sequences|a1|a2|b1
        G1|A_HUMAN|A|a kinase|3|11|12|13
        G2|B_HUMAN|B|no kinase|4|21|22|23""",
    "Spectronaut": """
        PG.ProteinGroups|PG.Qvalue|a1.PG.Quantity|a2.PG.Quantity|b1.PG.Quantity
        G1|0|11|12|13
        G2|0|21|22|23""",
    "Spectronaut, long": """
        R.FileName|PG.ProteinGroups|PG.Quantity|PEP.StrippedSequence
        a1|G1|11|AAK
        a1|G1|11|CCK
        a1|G2|21|DDK
        a2|G1|12|AAK
        a2|G2|22|DDK
        b1|G1|13|AAK
        b1|G2|23|DDK""",
    "DIA-NN, long": """
        Run|Protein.Group|PG.Quantity|PG.MaxLFQ|Precursor.Id
        a1|G1|1|11|AAK2
        a1|G2|1|21|DDK2
        a2|G1|1|12|AAK2
        a2|G2|1|22|DDK2
        b1|G1|1|13|AAK2
        b1|G2|1|23|DDK2""",
    "MaxQuant evidence": """
        Modified sequence|Raw file|Charge|Intensity|Reverse
        G1|a1|2|11|
        G2|a1|2|21|
        G3|a1|2|5|+
        G1|a2|2|12|
        G2|a2|2|22|
        G1|b1|2|13|
        G2|b1|2|23|""",
    "Skyline": """
        Peptide|Replicate|Product Mz|Area|Background
        G1|a1|551.5|11|1
        G1|a2|551.5|12|1
        G1|b1|551.5|13|1
        G2|a1|577.5|21|1
        G2|a2|577.5|22|1
        G2|b1|577.5|23|1""",
    "XCMS": """
        name|fold|mzmed|mzmin|mzmax|rtmed|rtmin|rtmax|npeaks|a1|a2|b1
        G1|1.1|374.2|374.1|374.3|315.9|315|316|3|11|12|13
        G2|1.2|761.5|761.4|761.6|974.7|972|976|3|21|22|23""",
    "MZmine": """
        row ID|row m/z|row retention time|a1 Peak area|a2 Peak area|b1 Peak area|
        G1|101.1|2.5|11|12|13|
        G2|202.2|3.5|21|22|23|""",
    "Olink with its controls": """
        Study|Olink NPX Manager
        NPX data
        Panel|P|P|P|P|P
        Assay|G1|G2|Inc Ctrl 1|Plate ID|QC Deviation from median
        Uniprot ID|P1|P2|-||Inc Ctrl
        OlinkID|OID1|OID2|OID3||
        LOD|1|2|||

        a1|11|21|5|p1|0.1
        a2|12|22|5|p1|0.2
        b1|13|23|5|p2|0.1

        Missing Data freq.|5%|0%|||
        Normalization|Intensity|Intensity|||""",
    "Olink Explore": """
        SampleID|SampleType|OlinkID|UniProt|Assay|AssayType|LOD|NPX
        a1|SAMPLE|O1|P1|G1|assay|1|11
        a1|SAMPLE|O2|P2|G2|assay|1|21
        a1|SAMPLE|O3|EXT1|Extension control 1|ext_ctrl|1|0
        n|NEGATIVE_CONTROL|O1|P1|G1|assay|1|0
        a2|SAMPLE|O2|P2|G2|assay|1|22
        a2|SAMPLE|O1|P1|G1|assay|1|12
        b1|SAMPLE|O1|P1|G1|assay|1|13
        b1|SAMPLE|O2|P2|G2|assay|1|23""",
    "nSolver": """
        Probe Name|Accession #|Class Name|Analyte Type|Avg Count|%CV|a1|a2|b1
        G1|NM_1|Endogenous|mRNA|12|8.3|11|12|13
        G2|NM_2|Housekeeping|mRNA|22|4.5|21|22|23
        POS_A|ERCC_1|Positive|SYSTEM|900|0|900|900|900""",
    "nSolver with the lanes above": """
        File name|||a1|a2|b1
        FOV Count|||555|555|555
        Binding Density|||0.5|0.6|0.7

        Code Class|Name|Accession|||
        Negative|NEG_A(0)|ERCC_1|1|2|3
        Endogenous1|G1|NM_1|11|12|13
        Endogenous1|G2|NM_2|21|22|23""",
    "MetaPhlAn 2": """
        ID|a1|a2|b1
        #SampleID|Metaphlan2_Analysis|Metaphlan2_Analysis|Metaphlan2_Analysis
        G1|11|12|13
        G2|21|22|23""",
    "Bracken": """
        name|taxonomy_id|taxonomy_lvl|a1_num|a1_frac|a2_num|a2_frac|b1_num|b1_frac
        G1|562|S|11|0.3|12|0.3|13|0.3
        G2|817|S|21|0.7|22|0.7|23|0.7""",
    "mothur": """
        label|Group|numOtus|G1|G2
        0.03|a1|2|11|21
        0.03|a2|2|12|22
        0.03|b1|2|13|23""",
    "Firehose's methylation": """
        Hybridization REF|a1|a1|a1|a2|a2|a2|b1|b1|b1
        Composite Element REF|Beta_value|Gene_Symbol|Chromosome|Beta_value|Gene_Symbol|Chromosome|Beta_value|Gene_Symbol|Chromosome
        G1|11|A|1|12|A|1|13|A|1
        G2|21|B|X|22|B|X|23|B|X""",
    "Firehose's RSEM": """
        Hybridization REF|a1|a1|a2|a2|b1|b1
        gene_id|scaled_estimate|raw_count|scaled_estimate|raw_count|scaled_estimate|raw_count
        G1|1e-6|11|1e-6|12|1e-6|13
        G2|2e-6|21|2e-6|22|2e-6|23""",
    "merged cells above quantities": """
        |a1||a2||b1|
        gene|FPKM|count|FPKM|count|FPKM|count
        G1|0.5|11|0.5|12|0.5|13
        G2|0.5|21|0.5|22|0.5|23""",
    "quantities above samples": """
        |TPM|TPM|TPM|Counts|Counts|Counts
        gene|a1|a2|b1|a1|a2|b1
        G1|0.5|0.5|0.5|11|12|13
        G2|0.5|0.5|0.5|21|22|23""",
    "counts beside FPKM": """
        gene_id|a1_fpkm|a2_fpkm|b1_fpkm|a1_count|a2_count|b1_count|gene_length
        G1|0.5|0.5|0.5|11|12|13|900
        G2|0.5|0.5|0.5|21|22|23|800""",
    "GenomeStudio": """
        [Header]
        GSGX Version|1.9.0
        [Sample Probe Profile]
        PROBE_ID|a1.AVG_Signal|a1.Detection Pval|a2.AVG_Signal|a2.Detection Pval|b1.AVG_Signal|b1.Detection Pval
        G1|11|0|12|0|13|0
        G2|21|0.5|22|0|23|0""",
    "QuantStudio": """
        * Block Type = 96-Well Block (0.2mL)
        * Instrument Type = QuantStudio 3

        [Amplification Data]
        Well|Cycle|Target Name|Rn
        1|1|G1|0.5
        [Results]
        Well|Omit|Sample Name|Target Name|Task|CT|Ct Mean|Ct SD
        1|false|a1|G1|UNKNOWN|10.5|0|0
        2|false|a1|G1|UNKNOWN|11.5|0|0
        3|true|a1|G1|UNKNOWN|35|0|0
        4|false|a1|G2|UNKNOWN|21
        5|false|a1|G2|UNKNOWN|Undetermined
        6|false|a2|G1|UNKNOWN|12
        7|false|a2|G2|UNKNOWN|22
        8|false|b1|G1|UNKNOWN|13
        9|false|b1|G2|UNKNOWN|23
        10|false|water|G2|NTC|38
        11|false

        Analysis Type|Singleplex""",
    "Bio-Rad CFX": """
        |Well|Fluor|Target|Content|Sample|Cq|Cq Mean
        |A01|SYBR|G1|Unkn-01|a1|11|0
        |A02|SYBR|G1|Unkn-02|a2|12|0
        |A03|SYBR|G1|Unkn-03|b1|13|0
        |A04|SYBR|G1|NTC||NaN|0
        |B01|SYBR|G2|Unkn-04|a1|21|0
        |B02|SYBR|G2|Unkn-05|a2|22|0
        |B03|SYBR|G2|Unkn-06|b1|23|0""",
    "a tidy table": """
        |feature|subject|age|log2 level
        1|G1|a1|50|11
        2|G1|a2|61|12
        3|G1|b1|47|13
        4|G2|a1|50|21
        5|G2|a2|61|22
        6|G2|b1|47|23""",
}  # fmt: skip


def parse_export_rows(name):
    return [line.strip().split("|") for line in TABLES[name].splitlines()[1:]]


def join_rows(rows, separator):
    return "".join(separator.join(row) + "\r\n" for row in rows)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("form", ["tabs", "with a sheet", "padded, under a title", "workbook"])
def test_export_yields_only_sample_values(write, tmp_path, name, form):
    rows = parse_export_rows(name)
    if form == "workbook":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path := tmp_path / "export.xlsx")
    elif form.startswith("padded"):
        rows, width = [["Our second run"], [], *rows], max(map(len, rows))
        path = write("export.csv", join_rows([r + [""] * (width - len(r)) for r in rows], ","))
    else:
        path = write("export.txt", join_rows(rows, "\t"))
    has_sheet = form != "tabs" or name == "MetaPhlAn 2"
    data = read_dataset(path, write("sheet.csv", SHEET) if has_sheet else None)
    assert (data.samples, data.genes) == (SAMPLES, ["G1", "G2"])
    assert_array_equal(data.values, VALUES)


def test_every_export_has_a_signature():
    assert all(export.required_keys or export.first_row for export in load_exports())


@pytest.mark.parametrize(
    ("name", "values", "first"),
    [
        ("MaxQuant without LFQ", "ibaq", 1),
        ("Firehose's RSEM", "scaled_estimate", 1e-6),
        ("counts beside FPKM", "FPKM", 0.5),
        ("Olink Explore", "LOD", 1),
    ],
)
def test_values_selects_quantity(read, name, values, first):
    data = read(join_rows(parse_export_rows(name), ","), SHEET, values=values)
    assert (data.samples, data.values[0, 0]) == (SAMPLES, first)
    with pytest.raises(InputError, match="'height'"):
        read(join_rows(parse_export_rows(name), ","), SHEET, values="height")


def test_the_sheet_can_name_the_quantity(read):
    sheet = "id,class\na1_fpkm,x\na2_fpkm,x\nb1_fpkm,y\n"
    assert (
        read(join_rows(parse_export_rows("counts beside FPKM"), ","), sheet).values == 0.5
    ).all()


def test_features_that_are_named_like_quantities(read):
    matrix = "id,area_cell,area_core,intensity_cell,intensity_core\n" + "".join(
        f"{sample},1.5,2.5,3.5,{k}.5\n" for k, sample in enumerate(SAMPLES)
    )
    assert read(matrix, SHEET).values.shape == (3, 4)


def test_maxquant_zeros_are_missing_by_default(read):
    matrix = join_rows(parse_export_rows("MaxQuant without LFQ"), "\t").replace("\t12\t", "\t0\t")
    assert np.argwhere(np.isnan(read(matrix).values)).tolist() == [[1, 0]]
    assert (read(matrix, missing="zero").values[1, 0], read(matrix).scale) == (0, "intensities")


def test_export_with_total_or_truncated_line(read):
    matrix = join_rows(parse_export_rows("FragPipe"), "\t")
    assert read(matrix + "\tTotal\t\t" + "\t1" * 6 + "\nExported today\n").genes == ["G1", "G2"]
    with pytest.raises(InputError, match="cut short"):
        read(matrix.removesuffix("\t23\r\n"))


def test_reporter_channel_totals_are_not_samples(read):
    titles = [f"Reporter intensity corrected {end}" for end in ("1", "2", "1 a", "2 a", "1 b")]
    assert read(f"Protein IDs,{','.join(titles)}\nP1,9,9,1,2,3\n").samples == ["1 a", "2 a", "1 b"]


def test_methylation_signals_are_rejected(read):
    with pytest.raises(InputError, match="give the beta values"):
        read("ID_REF,a1 Unmethylated Signal,a1 Methylated Signal\ncg1,900,80\n")


def test_peak_table_title_declares_intensities(read):
    matrix = "BinBase name,quant mz,a1,a2,b1\nalanine,116,5200,4800,910\nurea,189,730,690,210\n"
    data = read(matrix, SHEET)
    assert (data.genes, data.scale) == (["alanine", "urea"], "intensities")


def test_export_aliases_and_metadata(read):
    data = read(join_rows(parse_export_rows("Olink with its controls"), ","))
    assert data.aliases == {"Uniprot ID": ["P1", "P2"], "OlinkID": ["OID1", "OID2"]}
    assert data.sheet["Plate ID"] == ["p1", "p1", "p2"]


def make_long_table(samples=8, genes=5):
    values = np.random.default_rng(0).normal(8, 2, (samples, genes)).round(3)
    wide = pd.DataFrame(values, [f"s{i}" for i in range(samples)], [f"g{j}" for j in range(genes)])
    return wide, wide.stack().rename_axis(["who", "what"]).reset_index(name="y")


@pytest.mark.parametrize("seed", range(3))
def test_long_table_pivots_in_any_order(tmp_path, write, seed):
    wide, long = make_long_table()
    long = long.assign(state=long.who.map(lambda s: "ab"[int(s[1]) % 2])).iloc[1:]
    long = long.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    long.to_parquet(tmp_path / "long.parquet", index=False)
    wide.iloc[0, 0] = np.nan
    sheet = write("sheet.csv", "id,age\n" + "".join(f"{s},50\n" for s in wide.index))
    for path, options in [
        (write("long.csv", long.to_csv(index=False)), {"long": ["who", "what", "y"]}),
        (tmp_path / "long.parquet", {"samples": sheet}),
    ]:
        data = read_dataset(path, label="state", **options)
        assert_array_equal(data.values, wide.loc[data.samples, data.genes])
        assert data.columns["label"] == ["ab"[int(s[1]) % 2] for s in data.samples]


def test_ambiguous_long_table_is_rejected(read):
    long = make_long_table()[1]
    for frame in (long, long.rename(columns={"y": "value"}).assign(well=long.who + long.what, q=1)):
        with pytest.raises(InputError, match=r"long table.*--long SAMPLE,GENE,VALUE"):
            read(frame.to_csv(index=False), orientation="samples-in-rows")
    with pytest.raises(InputError, match=r"long table.*--long SAMPLE,GENE,VALUE"):
        read(long.assign(a=1.5, b=2.5, c=3.5).to_csv(index=False).replace("who", "SampleID"))
    with pytest.raises(InputError, match="no header"):
        read("1,A1,Passed,Sample1,Il6,Target,21.5\n2,A2,Passed,Sample1,Myc,Target,30.5\n")


def test_repeats_in_a_long_table_are_averaged_only_on_request(read):
    long = make_long_table()[1].set_axis(["sample", "gene", "y"], axis=1)
    matrix = pd.concat([long, long.assign(y=long.y + 2)]).to_csv(index=False)
    with pytest.raises(InputError, match="several values for the gene 'g0' in the sample 's0'"):
        read(matrix)
    data = read(matrix, long=["sample", "gene", "y"])
    assert data.values == pytest.approx(make_long_table()[0].to_numpy() + 1)
    with pytest.raises(InputError, match="gene 'g0', sample 's0': 'low'"):
        read(matrix.replace(str(long.y[0]), "low"))
