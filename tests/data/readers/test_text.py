"""A table as people save or type it gives the clean file's result, or an error with the cause."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from reader_support import get_remark_values

from hdlss.data.readers import decompression, limits, read_dataset, read_rows, table
from hdlss.data.readers.cells import SEPARATOR, parse_number, parse_numbers
from hdlss.errors import InputError

CLEAN = "gene,s1,s2,s3\ng1,1.5,2000.25,-3\ng2,4,5,6\ng3,7,8.125,0\n"
BODY = CLEAN.partition("\n")[2]
SHEET = "sample,class\ns1,a\ns2,b\ns3,a\n"
VALUES = [[1.5, 4, 7], [2000.25, 5, 8.125], [-3, 6, 0]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def quote_all(content):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in content.splitlines())


def assert_clean(data):
    assert (data.samples, data.genes) == (["s1", "s2", "s3"], ["g1", "g2", "g3"])
    assert data.columns == {"label": ["a", "b", "a"]}
    assert_array_equal(data.values, VALUES)
    assert data.values.dtype == np.float64 and data.values.flags.c_contiguous


RESAVED = {
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "empty line after each": lambda t: t.replace("\n", "\r\r\n"),
    "no last line end": str.rstrip,
    "byte-order mark": lambda t: "\ufeff" + t,
    "tabs": lambda t: t.replace(",", "\t"),
    "semicolons": lambda t: t.replace(",", ";"),
    "spaces": lambda t: t.replace(",", "   "),
    "bars": lambda t: t.replace(",", "|"),
    "space after commas": lambda t: t.replace(",", ", "),
    "quotes": quote_all,
    "trailing separators": lambda t: t.replace("\n", ",,\n"),
    "leading separators": lambda t: "".join("," + line for line in t.splitlines(True)),
    "comments": lambda t: '# made, by "a tool\n#\n' + t + "# the end\n",
    "commented header": lambda t: "#" + t,
    "title": lambda t: "Our experiment\n" + t,
    "padded title": lambda t: "Results,,,\n,,,\n" + t,
    "export details": lambda t: "Exported,2024-01-02\nName,A. User\n\n" + t,
    "separator line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "empty rows": lambda t: "\n" + t.replace("\n", "\n,,\n \n", 2) + "\n\n",
    "empty corner": lambda t: t[t.index(",") :],
    "header one short": lambda t: t[t.index(",") + 1 :],
    "header one short, padded": lambda t: t[t.index(",") + 1 :].replace("\n", ",\n", 1),
    "row numbers": lambda t: "".join(f"{k or ''},{x}" for k, x in enumerate(t.splitlines(True))),
    "row numbers, no corner": lambda t: "".join(
        f"{k},{x}" if k else x for k, x in enumerate(t.splitlines(True))
    ),
}


@pytest.mark.parametrize("form", RESAVED)
def test_matrix_text_variants(read, form):
    assert_clean(read(RESAVED[form](CLEAN), SHEET))


@pytest.mark.parametrize("form", RESAVED)
def test_transposed_matrix_text_variants(read, form):
    matrix = "sample,g1,g2,g3\ns1,1.5,4,7\ns2,2000.25,5,8.125\ns3,-3,6,0\n"
    assert_clean(read(RESAVED[form](matrix), SHEET))


@pytest.mark.parametrize("form", RESAVED)
def test_sheet_text_variants(read, form):
    assert_clean(read(CLEAN, RESAVED[form](SHEET), label="class"))


@pytest.mark.parametrize(
    "matrix",
    [
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace("2000", "2.000"),
        SEMICOLONS.replace("2000", "2\N{NO-BREAK SPACE}000"),
        CLEAN.replace("2000.25", '"2,000.25"'),
        CLEAN.replace("2000.25", "2.00025E+03").replace("-3", "\N{MINUS SIGN}3"),
        CLEAN + "Total,12.5,2013.375,3\n",
        CLEAN + "Values are means of two runs\n",
        "gene,s1,s2,s3\n,mg,mg,mg\n" + BODY,
        "Hybridization REF,s1,s2,s3\ngene_id,count,count,count\n" + BODY,
        ",Cases,,Controls\n" + CLEAN,
        "kind,case,control,case\n" + CLEAN,
        's1 s2 s3\n"g1" 1.5 2000.25 -3\n"g2" 4 5 6\n"g3" 7 8.125 0\n',
        'gene,s1,remark,s2,s3\ng1,1.5,"one,\ntwo",2000.25,-3\ng2,4,5" long,5,6\ng3,7,,8.125,0\n',
    ],
)
def test_number_formats_and_free_text(read, matrix):
    assert_clean(read(matrix, SHEET))


@pytest.mark.parametrize("separator", "\t;")
def test_three_decimals_beside_zeros_are_decimals(read, separator):
    data = read("gene,s1,s2\ng1,1.234,0\ng2,0,12.500\n".replace(",", separator))
    assert data.values.tolist() == [[1.234, 0], [0, 12.5]]


def test_parse_numbers_agrees_with_parse_number():
    plain = ["1", " 2.5 ", "-.5", "5.", "1E+03", "", " ", "NA", " NA", "na ", "NaN", "null", "inf"]
    assert_array_equal(
        parse_numbers(SEPARATOR.join(plain), "."), [parse_number(c, ".") for c in plain]
    )
    for cell in ["0x10", "1_0", "1e", "TRUE", "1 2", "--1", "1d3", '"1"']:
        assert parse_numbers(cell, ".") is None and parse_number(cell, ".") is None


@pytest.mark.parametrize("separator", " \t")
def test_backslash_escaped_quotes(read, separator):
    data = read('"gene","s1"\n"5\\"UTR",1\n"g2",2\n'.replace(",", separator))
    assert data.genes == ['5"UTR', "g2"]


def test_lines_across_chunks(read, monkeypatch):
    monkeypatch.setattr(decompression, "_CHUNK_SIZE", 3)
    assert_clean(read(CLEAN.replace("\n", "\r\n"), SHEET))


@pytest.mark.parametrize("chunk", [7, 1 << 20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_excel_text_encodings(read, monkeypatch, encoding, chunk):
    monkeypatch.setattr(decompression, "_CHUNK_SIZE", chunk + 1)
    sheet = "id,class\r\ns1,Sjögren\r\ns2,5 µl – “low”\r\n".encode(encoding)
    data = read(CLEAN.replace("g3", "é").encode(encoding), sheet)
    assert (data.genes[2], data.columns["label"]) == ("é", ["Sjögren", "5 µl – “low”"])
    named = [
        codecs.lookup(values["encoding"]).name for values in get_remark_values(data, "encoding")
    ]
    assert [name.removesuffix("-le") for name in named] == [encoding] * 2 * ("8" not in encoding)


def test_ids_in_the_last_column_are_not_taken_for_a_short_header(read):
    data = read("g1,g2,\n1.5,4,s1\n2.5,5,s2\n3.5,6,s3\n", "class,\na,s1\nb,s2\na,s3\n")
    assert (data.genes, data.columns["label"]) == (["g1", "g2"], ["a", "b", "a"])
    assert_array_equal(data.values[:, 0], [1.5, 2.5, 3.5])


def compress_zip(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("folder/matrix.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("GZ", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
        ("zst", lambda content: b"P*M\x18\1\0\0\0x" + pa.compress(content, "zstd", asbytes=True)),
        ("zip", compress_zip),
    ],
)
def test_compressed(write, suffix, compress):
    packed, sheet = compress(CLEAN.encode()), write("sheet.csv", SHEET)
    assert_clean(read_dataset(write(f"matrix.csv.{suffix}", packed), sheet))
    with pytest.raises(InputError, match="cannot be read"):
        read_dataset(write(f"cut.csv.{suffix}", packed[:-12]), sheet)


@pytest.mark.parametrize("cell", ["", "NA", "NaN", "n/a", "#N/A", "NULL", " NA ", '""'])
def test_missing_values_are_counted(read, cell):
    data = read(CLEAN.replace(",0\n", f",{cell}\n").replace("1.5", cell), SHEET)
    assert np.argwhere(np.isnan(data.values)).tolist() == [[0, 0], [2, 2]]
    assert get_remark_values(data, "missing") == [{"count": 2}]


@pytest.mark.parametrize("word", ["low", "#DIV/0!", "<0.1", "5%", "1_0", "-Inf", "1e999", "1.2.3"])
@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_non_numeric_cell_error_gives_location(read, word, genes_in_rows):
    rows = [line.split(",") for line in CLEAN.replace("g2,4,5", f"g2,4,{word}").splitlines()]
    matrix = "\n".join(map(",".join, rows if genes_in_rows else zip(*rows, strict=True)))
    with pytest.raises(InputError) as error:
        read(matrix, SHEET)
    assert f"matrix.csv, gene 'g2', sample 's2': '{word}'" in str(error.value)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ("", "is empty"),
        ("gene,s1,s2\n", "no rows"),
        ("gene\ng1\ng2\n", "one column"),
        ("gene,s1,s2\ng1,AA,AB\ng2,BB,AA\n", "no numbers"),
        (BODY, "no header"),
        (CLEAN[:-3], r"line 4 \('g3'\): 3 cells where the header has 4"),
        (CLEAN.replace("g2", "g2,x"), r"line 3 \('g2'\): 5 cells"),
        ("gene,s1,s2\n" + BODY, "4 cells where the header has 3"),
        (CLEAN.replace("g2", '"g2'), "line 3: a quotation mark"),
        (b"\x89HDF\r\n\x1a\n\0\0\0", "is not text"),
        ("\n<!DOCTYPE html>\n<html>\n", "is a web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("gene\ts1\ts2\ng1\t1,234\t2,345\ng2\t12\t7\n", "'1,234' may have decimals or thousands"),
        ("gene;s1;s2\ng1;1.234;2.345\ng2;12;7\n", "may mark decimals or thousands"),
        ("gene\ts1\ts2\ng1\t1.234\t2.345\ng2\t12\t7\n", "may mark decimals or thousands"),
        ("gene,s1,s2\n,1,2\n,3,4\n", "gene ids of matrix.csv are empty"),
        (SEMICOLONS.replace(";4;", ";4.5;"), "'4.5' is not a number"),
    ],
)
def test_invalid_matrix_error_messages(read, matrix, message):
    with pytest.raises(InputError, match=message):
        read(matrix, orientation="genes-in-rows")


def test_unreadable_paths_are_rejected(write, tmp_path):
    for path, message in [
        (tmp_path / "absent.csv", "does not exist"),
        (tmp_path / "*.txt", "matches no file"),
        (write("GSE1_RAW.tar", "x"), "unpack it, and give the directory"),
        (write("counts.loom", "x"), "export the table as CSV"),
    ]:
        with pytest.raises(InputError, match=message):
            read_dataset(path)


@pytest.mark.parametrize("digits", ["%.17g", "%.3f", "%.6e"])
@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_values_equal_loadtxt_across_blocks(write, monkeypatch, digits, genes_in_rows):
    monkeypatch.setattr(table, "_BLOCK_CELLS", 700)
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(40, 300)) * 10.0 ** rng.integers(-8, 8, size=(40, 300))
    lines = [f"r{i}," + ",".join(digits % x for x in row) for i, row in enumerate(numbers)]
    path = write("m.csv", "\n".join(["," + ",".join(f"c{j}" for j in range(300)), *lines]))
    expected = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 301))
    data = read_dataset(path, orientation="genes-in-rows" if genes_in_rows else "samples-in-rows")
    assert_array_equal(data.values, expected.T if genes_in_rows else expected)


@pytest.mark.parametrize(
    ("limit", "unit"),
    [
        ("MAX_SAMPLES", "samples"),
        ("MAX_FEATURES", "features"),
        ("MAX_VALUES", "values"),
        ("MAX_BYTES", "bytes"),
        ("MAX_LINE", "characters in a line"),
        ("MAX_SHEET_CELLS", "cells"),
    ],
)
def test_limits(read, monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"more than 2 {unit}"):
        read(CLEAN, SHEET)


def test_oversized_header_is_rejected_early(write):
    # What follows the header is damaged, and is never reached.
    packed = gzip.compress(b"g," * 2_100_000 + b"\n" + b"1," * 2_000_000, 1)
    with pytest.raises(InputError, match="more than 2,000,000 rows or columns"):
        read_dataset(write("wide.csv.gz", packed[:-20]))


@pytest.mark.slow
@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_methylation_array(read, genes_in_rows):
    rows = [["", *(f"cg{j:08}" for j in range(900_000))]]
    rows += [[f"s{i}", *[f"0.{i}"] * 900_000] for i in (1, 2, 3)]
    data = read("\n".join(map(",".join, zip(*rows, strict=True) if genes_in_rows else rows)), SHEET)
    assert data.values.shape == (3, 900_000)
    assert (data.genes[-1], data.values[2, -1]) == ("cg00899999", 0.3)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("TP53\r\n\r\nMYC \r\n", [["TP53"], ["MYC"]]),
        ("TP53, MYC", [["TP53", "MYC"]]),
        (
            "My probes\n# of 2020\n;probe;gene\n;1_at;A\n;2_at\n;3_at;B\n",
            [["probe", "gene"], ["1_at", "A"], ["2_at", ""], ["3_at", "B"]],
        ),
    ],
)
def test_read_rows(write, content, rows):
    assert read_rows(write("list.txt", content)) == rows
