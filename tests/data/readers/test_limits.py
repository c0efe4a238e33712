"""Small files that stand for more than fits in memory."""

import gzip
import tracemalloc

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hdlss.data.readers import limits, read_dataset, values
from hdlss.errors import InputError

MATRIX = "gene,s1,s2\ng1,1,2\ng2,3,4\n"


def measure_peak_memory(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def expect_error(message, *files):
    def read():
        with pytest.raises(InputError, match=message):
            read_dataset(*files)

    return read


def test_parquet_that_repeats_a_long_text(tmp_path):
    text = pa.DictionaryArray.from_arrays([0] * 10_000, ["x" * 1_000_000])
    table = pa.table({"id": text, "g1": np.zeros(10_000)})
    pq.write_table(table, path := tmp_path / "m.parquet", compression="zstd", store_schema=False)
    assert (
        measure_peak_memory(expect_error("more than 10,000,000,000 bytes|unpacks to", path)) < 50e6
    )


def test_gzip_of_long_lines(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNCHECKED_BYTES", 5_000_000)
    path = write("m.csv.gz", gzip.compress(b"x" * 999_999 + b"\n") * 12_000)
    assert measure_peak_memory(expect_error("unpacks to more than 250 times its size", path)) < 50e6


def test_sheet_reading_stops_at_limit(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 100_000)
    files = write("m.csv", MATRIX), write("s.csv", "a,b,c,d,e,f,g,h,i,j\n" * 1_000_000)
    assert (
        measure_peak_memory(expect_error("sample sheet s.csv has more than 100,000 cells", *files))
        < 5e6
    )


def test_memory_error_becomes_input_error(read, monkeypatch):
    monkeypatch.setattr(values, "_parse_into", lambda *_: np.empty(1 << 57))
    with pytest.raises(InputError, match="not enough memory"):
        read(MATRIX)


def test_formatted_empty_cell_does_not_extend_worksheet(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKSHEET_CELLS", 100)
    book = openpyxl.Workbook()
    for line in MATRIX.splitlines():
        book.active.append(line.split(","))
    book.active["XFD1"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "m.xlsx")
    assert read_dataset(tmp_path / "m.xlsx").values.tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_memory_is_the_text_and_eight_bytes_a_value(write, genes_in_rows):
    rows = [["id", *(f"g{j}" for j in range(5_000)), "Tage"]]
    rows += [[f"s{i}", *[f"{i}.5"] * 5_000, str(7 * i)] for i in range(400)]
    text = "\n".join(map(",".join, zip(*rows, strict=True) if genes_in_rows else rows))
    files = write("m.csv", text), write("s.csv", "id\n" + "".join(f"s{i}\n" for i in range(400)))
    assert measure_peak_memory(lambda: read_dataset(*files)) < len(text) + 8 * 2e6 + 16e6
