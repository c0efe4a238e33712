"""Sample sheets and CLS files, and their join to the samples of a matrix."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

from hdlss.data.readers import limits, names
from hdlss.data.readers.cells import is_numeric
from hdlss.data.readers.formats import read_sheet_tables
from hdlss.data.readers.ids import SampleMatch, is_row_number_sequence, match_samples
from hdlss.data.readers.table import Table
from hdlss.data.readers.text import read_lines
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.text_format import escape_unprintable, format_count, format_quoted_list, quote_text

_SEARCHED_COLUMNS = 6  # for ids in another spelling


@dataclass
class Sheet:
    name: str
    header: list[str]
    columns: list[list[str]]
    remarks: list[Remark] = field(default_factory=list)
    by_position: bool = False  # a CLS file has no ids
    is_transposed: bool = False

    @cached_property
    def id_columns(self) -> dict[int, list[str]]:
        """Those that could hold ids, the likeliest first. Row numbers come last, if at all."""
        if self.by_position:
            return {}
        ids = {j: [cell.strip() for cell in column] for j, column in enumerate(self.columns)}
        named = [j for j in ids if names.is_id_title(self.header[j])]
        varied = [j for j in ids if _is_varied(ids[j])]
        running = [j for j in varied if j not in named and is_row_number_sequence(ids[j])]
        others = sorted(varied, key=lambda j: is_numeric(ids[j][0]))
        order = named + [j for j in (0, *others) if j not in running] + ([] if named else running)
        if self.is_transposed:
            order = [j for j in order if j in varied][:2]
        return {j: ids[j] for j in order}


@dataclass
class Link:
    """The column of a sheet that holds the ids of a matrix."""

    sheet: Sheet
    column: int
    match: SampleMatch

    @property
    def size(self) -> int:
        return len(self.match.pairs) + len(self.match.clashes)

    @property
    def is_by_number(self) -> bool:
        """Numbers can match by chance: a sheet's ages or row numbers, and a matrix's gene ids."""
        return not self.match.clashes and all(map(is_numeric, self.match.pairs.values()))

    @property
    def is_reliable(self) -> bool:
        return 2 * self.size > len(self.sheet.columns[0]) and not self.is_by_number

    @property
    def strength(self) -> tuple[int, bool, int]:
        equal = sum(matrix_id == sheet_id for matrix_id, sheet_id in self.match.pairs.items())
        return self.size * (1 if self.is_by_number else 2), not self.is_by_number, equal


def read_sheets(path: Path, matrix: Path) -> list[Sheet]:
    if ".cls" in [suffix.lower() for suffix in path.suffixes[-2:]] and path.is_file():
        return [_read_cls(path)]
    return [_convert_to_sheet(table) for table in read_sheet_tables(path, matrix)]


def filter_sheet_rows(sheet: Sheet, column: str, value: str) -> Sheet:
    kept = [cell.strip() == value for cell in sheet.columns[sheet.header.index(column)]]
    return replace(sheet, columns=[list(compress(cells, kept)) for cells in sheet.columns])


def find_link(sheets: Sequence[Sheet], ids: Sequence[str], *, exact: bool) -> Link | None:
    """Find the column of `sheets` that matches most of `ids`, if any matches one."""
    matrix_id_set = set(ids) - {""}
    links = []
    for sheet in sheets:
        for rank, (j, sheet_ids) in enumerate(sheet.id_columns.items()):
            if exact or rank >= _SEARCHED_COLUMNS or len(matrix_id_set) > limits.MAX_SAMPLES:
                match = SampleMatch({i: i for i in matrix_id_set.intersection(sheet_ids)})
            else:
                match = match_samples(matrix_id_set, sheet_ids)
            link = Link(sheet, j, match)
            is_id_column = names.is_id_title(sheet.header[j]) or (j == 0 and rank == 0)
            if link.size > sheet.is_transposed and (
                is_id_column or not link.is_by_number or link.size == len(matrix_id_set)
            ):
                links.append(link)
    return max(links, key=lambda link: link.strength, default=None)


def join_sheet(
    link: Link, samples: Sequence[str], matrix: str, remarks: list[Remark]
) -> dict[str, list[int]]:
    """Return the sheet's row indices for each of `samples` that has any."""
    sheet, pairs = link.sheet, link.match.pairs
    if link.match.clashes:
        raise InputError(
            f"the ids {format_quoted_list(link.match.clashes[0])} of {matrix} and {sheet.name} are "
            "alike but do not match one to one; spell them the same in both files"
        )
    ids = sheet.id_columns[link.column]
    if (first := sheet.header[link.column]) in samples and not names.is_id_title(first):
        # What was taken for the header is a sample.
        sheet.columns = [[*c, h] for c, h in zip(sheet.columns, sheet.header, strict=True)]
        sheet.header = [f"column {j + 1}" for j in range(len(sheet.header))]
        ids, pairs = [*ids, first], pairs | {first: first}
        add_remark(
            remarks,
            "no_header",
            f"{sheet.name} has no header, so its columns are named 'column 1' and so on.",
        )
    rows_of = defaultdict(list)
    for k, i in enumerate(ids):
        rows_of[i].append(k)
    rows = {
        sample: [k for i in (pairs[sample], *link.match.more.get(sample, ())) for k in rows_of[i]]
        for sample in samples
        if sample in pairs
    }
    if changed := [sample for sample in rows if pairs[sample] != sample]:
        add_remark(
            remarks,
            "matched_samples",
            f"Matched {format_count(len(changed), 'sample id')} that {sheet.name} spells "
            f"otherwise, such as {quote_text(changed[0])} to {quote_text(pairs[changed[0]])}.",
            count=len(changed),
        )
    used = {k for indices in rows.values() for k in indices}
    for unmatched, source, target in (
        ([sample for sample in samples if sample not in rows], matrix, sheet.name),
        ([i for i, indices in rows_of.items() if i and indices[0] not in used], sheet.name, matrix),
    ):
        if unmatched:
            add_remark(
                remarks,
                "unmatched_samples",
                f"{target} lacks {format_count(len(unmatched), 'sample')} of {source}: "
                f"{format_quoted_list(unmatched, 10)}.",
                file=source,
                samples=unmatched,
            )
    return rows


def _convert_to_sheet(table: Table) -> Sheet:
    limits.check_shape(table.name, table.height, len(table.header), is_sheet=True)
    rows = [table.get_row(i) for i in range(table.height)]
    rows = [row for row in rows if not row[0].lower().startswith("#q2:")] or rows  # QIIME's types
    columns = [list(cells) for cells in zip(*rows, strict=True)]
    is_transposed = table.orientation is not None
    return Sheet(table.name, table.header, columns, table.remarks, is_transposed=is_transposed)


def _is_varied(cells: list[str]) -> bool:
    """Check whether many `cells` are distinct, as ids are even if each patient has two rows."""
    distinct, filled = len(set(cells) - {""}), len(cells) - cells.count("")
    return 2 * distinct > filled or (distinct >= 4 and 4 * distinct > filled)


def _read_cls(path: Path) -> Sheet:
    """Read a CLS file: counts of samples and classes, then the class names, then the labels."""
    name, remarks = escape_unprintable(path.name), list[Remark]()
    lines = [
        words
        for line in read_lines(path, remarks, is_sheet=True)[0]
        if (words := re.findall(r'[^\s,;"]+', line))
    ]
    if lines and lines[0][0].lower() == "#numeric":
        raise InputError(f"{name} holds a continuous phenotype; give a CLS file with classes")
    if (
        len(lines) < 2
        or len(lines[0]) < 2
        or not re.fullmatch("[0-9]{1,18}", "".join(lines[0][:2]))
    ):
        raise InputError(f"{name}: a CLS file starts with the numbers of samples and classes")
    classes = " ".join(lines.pop(1))[1:].split() if lines[1][0].startswith("#") else []
    labels = [label for line in lines[1:] for label in line]
    distinct = list(dict.fromkeys(labels))
    classes = classes or distinct
    declared = int(lines[0][0]), int(lines[0][1])
    if (len(labels), len(classes)) != declared or len(distinct) > len(classes):
        raise InputError(
            f"{name}: line 1 announces {declared[0]} samples and {declared[1]} classes, but it "
            f"has {len(labels)} labels of {len(distinct)} kinds and {len(classes)} class names"
        )
    numbers = [str(k) for k in range(len(classes) + 1)]
    codes = next(c for c in (classes, numbers[:-1], numbers[1:], distinct) if {*distinct} <= {*c})
    class_of = dict(zip(codes, classes, strict=False))
    sheet = Sheet(
        name, ["class"], [[class_of[label] for label in labels]], remarks, by_position=True
    )
    if codes is not classes and codes[: len(distinct)] != distinct:
        meaning = ", ".join(f"{code} as {quote_text(class_of[code])}" for code in distinct)
        add_remark(
            sheet.remarks,
            "cls_codes",
            f"Read the labels of {name} as numbers of classes: {meaning}. GSEA would give the "
            "first name to the first label used; check which was meant.",
        )
    return sheet
