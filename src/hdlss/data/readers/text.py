"""A text file as lines of cells, whatever its compression, separator and quoting."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from unicodedata import normalize

import numpy as np

from hdlss.data.readers import limits
from hdlss.data.readers.cells import SEPARATOR
from hdlss.data.readers.decompression import iterate_decompressed
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.text_format import escape_unprintable

_QUOTED = re.compile(r'"[^"]*"')
_GEO_TABLE = b"!series_matrix_table_begin"
# How the files start that are given by mistake.
_NO_TABLE = {
    r"(?i)\s*<(?:!doctype html|html)": "is a web page; download the file itself",
    r"version https://git-lfs": "is only Git LFS's pointer to the file; fetch it with git lfs pull",
    r"%%MatrixMarket": "is in Matrix Market format, which is not read; export the table as CSV",
    r"%PDF": "is a PDF; give the table as CSV or as a workbook",
    r"(?:[^\0]*\0){3}": "is not text; give it the extension of its format (.xls, .parquet, .rds)",
}


def read_lines(
    path: Path, remarks: list[Remark], *, is_sheet: bool = False
) -> tuple[list[str], str]:
    """Return each record with SEPARATOR between its unquoted cells, and the file's separator."""
    name = escape_unprintable(path.name)
    chunks = _read_chunks(path, name, is_sheet)
    lines = _decode_lines(chunks, encoding := _detect_encoding(chunks))
    top = "\n".join(line[:999] for line in lines[:9])
    for start, problem in _NO_TABLE.items():
        if re.match(start, top):
            raise InputError(f"{name} {problem}")
    if encoding != "utf-8":
        text = f"Read {name} as {encoding} text. If its letters look wrong, save it as UTF-8."
        add_remark(remarks, "encoding", text, encoding=encoding)
    separator, is_gct = _find_separator(lines), top.startswith(("#1.2", "#1.3"))
    lines.reverse()  # taken from the end, so that the text is held only once
    rest = (lines.pop() for _ in range(len(lines)))
    records: list[str] = []
    try:
        for line in rest:
            while line.startswith("!") and lines and _is_continued(line, lines[-1]):
                line += " " + next(rest)
            if is_gct and line.count('"') % 2:  # GCT has no quoting
                line = line.replace('"', "")
            records.append(_split_record(line, rest, separator))
    except csv.Error:
        raise InputError(
            f'{name}, line {len(records) + 1}: a quotation mark (") is not closed; remove it'
        ) from None
    return records, separator


def sample_evenly[T](items: Sequence[T], max_count: int) -> list[T]:
    """Select up to `max_count` of `items` at even steps, including the first and the last."""
    if len(items) <= max_count:
        return list(items)
    return [items[k * (len(items) - 1) // (max_count - 1)] for k in range(max_count)]


def sample_lines(lines: Sequence[str]) -> list[str]:
    """Select 25 of `lines` for heuristics, or 5 if they are long."""
    probe = sample_evenly(lines, 25)
    return probe if sum(map(len, probe)) < 2_000_000 else sample_evenly(lines, 5)


def _read_chunks(path: Path, name: str, is_sheet: bool) -> deque[bytes]:
    """Read the file, checking its size against the limits by the lines that span two chunks."""
    chunks: deque[bytes] = deque()
    rows = length = 0
    widths: Counter[bytes] = Counter()
    for chunk in iterate_decompressed(path, is_sheet=is_sheet):
        if is_sheet and _GEO_TABLE in chunk:  # what is known of the samples stands above it
            chunks.append(chunk.partition(_GEO_TABLE)[0])
            break
        chunks.append(chunk)
        end = b"\n" if b"\n" in chunk else b"\r"
        found = chunk.find(end)
        head = chunk[:found] if found >= 0 else chunk
        length += len(head)
        widths += _count_separators(head)
        limits.check_limit(name, length, limits.MAX_LINE, "characters in a line")
        if found >= 0:
            rows += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(end)))
            width = widths[b"\t"] or widths[b","] or widths[b";"]
            limits.check_shape(name, rows, width, is_sheet=is_sheet)
            tail = chunk[chunk.rfind(end) + 1 :]
            length, widths = len(tail), _count_separators(tail)
    return chunks


def _count_separators(text: bytes) -> Counter[bytes]:
    return Counter({mark: text.count(mark) for mark in (b"\t", b",", b";") if mark in text})


def _decode_lines(chunks: deque[bytes], encoding: str) -> list[str]:
    """Decode the lines without their ends. This empties `chunks`, to hold the text only once."""
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    lines = [""]
    while chunks:
        text = newlines.decode(chunks.popleft(), final=not chunks)
        end, *whole = normalize("NFC", text).split("\n")  # a Mac writes é as two characters
        lines[-1] += end
        lines += whole
    lines[0] = lines[0].removeprefix("\N{BYTE ORDER MARK}")
    return lines


def _detect_encoding(chunks: deque[bytes]) -> str:
    """Detect the encoding with Beautiful Soup, from the chunks that are not ASCII."""
    if not (non_ascii := b"".join(chunk for chunk in chunks if not chunk.isascii())):
        return "utf-8"
    from bs4 import UnicodeDammit

    return str(UnicodeDammit(non_ascii, user_encodings=["utf-8", "windows-1252"]).original_encoding)


def _is_continued(line: str, following: str) -> bool:
    """Check whether a GEO `line` ends within a quoted cell that continues on the next."""
    last = line.rstrip().rpartition("\t")[2]
    return last.startswith('"') and not last[1:].endswith('"') and not following.startswith("!")


def _find_separator(lines: list[str]) -> str:
    """Find the separator that most lines have equally often. Spaces are the last resort."""
    probe = sample_lines([line for line in sample_evenly(lines, 1_000) if line.strip()])
    probe = [line for line in probe if not line.lstrip('"').startswith(("#", "!Series"))] or probe
    probe = [_QUOTED.sub("_", line) for line in probe]

    def score_separator(separator: str) -> int:
        counts = Counter(n for line in probe if (n := line.count(separator)))
        return counts.total() + max(counts.values(), default=0)

    best = max("\t;,", key=score_separator)
    return (
        best if score_separator(best) >= len(probe) else max([best, " ", "|"], key=score_separator)
    )


def _split_record(line: str, rest: Iterator[str], separator: str) -> str:
    """Split `line` at `separator`, taking lines from `rest` while a quoted cell is open."""
    if '"' not in line or line.startswith("#"):
        if separator == " ":
            return SEPARATOR.join(line.split())
        return line.replace(separator, SEPARATOR)
    if separator == "\t" and line.startswith("!"):  # GEO does not escape quotes within a cell
        cells = map(str.strip, line.split("\t"))
        return SEPARATOR.join(cell.removeprefix('"').removesuffix('"') for cell in cells)
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    if separator in " \t":
        line = line.replace('\\"', '""').rstrip(" ")  # as R's write.table escapes quotes
    if line.count('"') % 2:  # a cell with a line break, or a quote within a word
        lines = (part + "\n" for part in chain([line], rest))
        return SEPARATOR.join(next(reader(lines, strict=True)))
    # The numbers after the last quote need no parser.
    end = line.find(separator, line.rfind('"'))
    if end < 0:
        return SEPARATOR.join(next(reader([line])))
    return SEPARATOR.join(
        [*next(reader([line[:end]])), _split_record(line[end + 1 :], rest, separator)]
    )
