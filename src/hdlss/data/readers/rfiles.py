"""The matrices and data frames in R's own files.

Only those are converted from rdata's parse tree, so a function or a model fit beside them is no
obstacle.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rdata.conversion import convert_char
from rdata.parser import RObject, parse_data

from hdlss.data.readers import limits, names
from hdlss.data.readers.binary import translate_errors
from hdlss.data.readers.decompression import iterate_decompressed
from hdlss.data.readers.table import ArrayTable, build_gene_table, format_cell
from hdlss.errors import InputError
from hdlss.utils.arrays import Floats

_MAX_DEPTH = 6  # a SummarizedExperiment keeps its counts at assays$data$listData$counts
_NUMERIC = ("INT", "REAL")
# Where Bioconductor's containers keep the values, the samples' table and the genes' table.
_CONTAINERS = (
    ("assays", "colData", "elementMetadata"),
    ("assayData", "phenoData", "featureData"),
    ("counts", "samples", "genes"),
    ("E", "targets", "genes"),
)

type Columns = list[tuple[str, list[str] | Floats]]


def read_r(path: Path, name: str, *, is_sheet: bool = False) -> dict[str, ArrayTable]:
    """Read each data frame and, unless `is_sheet`, each matrix, by a title such as 'txi$counts'."""
    content = b"".join(iterate_decompressed(path))
    with translate_errors(name, "an R file"):
        root = parse_data(content, extension=path.suffix.lower()).object
        tables = dict(_iterate_tables(name, "", root, _MAX_DEPTH, is_sheet))
    if not tables:
        expected = "" if is_sheet else "no matrix with row and column names, and "
        raise InputError(f"{name} holds {expected}no data frame; in R, save the table as one")
    return tables


def _iterate_tables(
    name: str, title: str, node: RObject, depth: int, is_sheet: bool
) -> Iterator[tuple[str, ArrayTable]]:
    """Yield the tables within `node`, down to `depth` levels, with their titles."""
    parts = _get_parts(node)
    if frame := _convert_frame(node):
        if frame[1]:
            yield title, _build_frame_table(name, *frame)
    elif _is_matrix(node):
        rows, columns = _get_dimnames(node)
        if rows and columns and not is_sheet:
            yield title, ArrayTable(name, ["", *columns], _convert_matrix(name, node), {0: rows})
    elif slots := next(
        (s for s in _CONTAINERS if {*s[:2]} <= parts.keys() and "class" in _get_attributes(node)),
        None,
    ):
        for key, table in _iterate_container(name, parts, slots, is_sheet):
            yield f"{title}${key}".removeprefix("$"), table
    elif depth:
        for key, part in parts.items():
            yield from _iterate_tables(
                name, f"{title}${key}".removeprefix("$"), part, depth - 1, is_sheet
            )


def _iterate_container(
    name: str, parts: dict[str, RObject], slots: tuple[str, str, str], is_sheet: bool
) -> Iterator[tuple[str, ArrayTable]]:
    """Yield the assays of a container with its sample table as their fields, or only that table."""
    sample_ids, fields = _convert_frame(parts[slots[1]]) or ([], [])
    ranges = _get_parts(parts["rowRanges"]) if "rowRanges" in parts else {}
    gene_table = ranges.get(slots[2], parts.get(slots[2]))
    gene_columns = ((gene_table and _convert_frame(gene_table)) or ([], []))[1]
    for key, assay in _iterate_matrices(slots[0], parts[slots[0]], _MAX_DEPTH):
        genes, samples = _get_dimnames(assay)
        if slots[1] == "colData":  # `colnames<-` and `rownames<-` leave the assay's own names stale
            owner = ranges.get("partitioning", ranges.get("ranges"))
            stored = (_get_parts(owner) if owner else parts).get("NAMES")
            genes, samples = _convert_strings(stored) or genes, sample_ids or samples
        if is_sheet and fields:
            yield slots[1], _build_frame_table(name, samples, fields)
            return
        aliases = {t: _format_column(c) for t, c in gene_columns if names.is_gene_id_title(t)}
        if samples and not is_sheet and (ids := ({"": genes} if genes else {}) | aliases):
            table = build_gene_table(name, ids, samples, _convert_matrix(name, assay))
            table.fields = {t: [""] * len(ids) + _format_column(c) for t, c in fields}
            yield key, table


def _iterate_matrices(title: str, node: RObject, depth: int) -> Iterator[tuple[str, RObject]]:
    if _is_matrix(node):
        yield title, node
    elif depth:
        for key, part in _get_parts(node).items():
            yield from _iterate_matrices(key, part, depth - 1)


def _get_parts(node: RObject) -> dict[str, RObject]:
    """Return the elements of a list, the variables of an environment or an object's slots."""
    match node.info.type.name:
        case "VEC":
            titles = _convert_strings(_get_attributes(node).get("names")) or [""] * len(node.value)
            pairs = enumerate(zip(titles, node.value, strict=True), 1)
            return {title or str(k): _dereference(part) for k, (title, part) in pairs}
        case "ENV":
            chains = [node.value.frame, *(node.value.hash_table.value or ())]
            return {key: part for chain in chains for key, part in _unroll_pairs(chain).items()}
        case "LIST":
            return _unroll_pairs(node)
    return _get_attributes(node) if node.info.type.name == "S4" else {}


def _get_attributes(node: RObject) -> dict[str, RObject]:
    return _unroll_pairs(node.attributes)


def _unroll_pairs(node: RObject | None) -> dict[str, RObject]:
    """Return the tagged values of a pairlist."""
    pairs = {}
    while node and node.info.type.name == "LIST":
        if node.tag:
            pairs[_decode(_dereference(node.tag).value)] = _dereference(node.value[0])
        node = node.value[1]
    return pairs


def _dereference(node: RObject) -> RObject:
    return node.referenced_object or node


def _decode(node: RObject) -> str:
    text = convert_char(node, default_encoding="utf-8") or ""
    return text if isinstance(text, str) else text.decode(errors="replace")


def _convert_strings(node: RObject | None) -> list[str]:
    """Convert a character vector, with "" for NA. Anything else, such as NULL, is empty."""
    return list(map(_decode, node.value)) if node and node.info.type.name == "STR" else []


def _convert_numbers(node: RObject) -> Floats:
    """Convert a numeric vector. R's NA is masked or a signalling NaN, and becomes a quiet NaN."""
    values = np.ma.getdata(node.value)
    return np.where(np.ma.getmaskarray(node.value) | np.isnan(values), np.nan, values)


def _is_matrix(node: RObject) -> bool:
    attributes = _get_attributes(node)
    if node.info.type.name in _NUMERIC:
        return "dim" in attributes and len(attributes["dim"].value) == 2
    return _convert_strings(attributes.get("class"))[:1] in ([f"dg{k}Matrix"] for k in "CTRe")


def _get_dimnames(node: RObject) -> list[list[str]]:
    attributes = _get_attributes(node)
    dimnames = attributes.get("dimnames", attributes.get("Dimnames"))
    return list(map(_convert_strings, dimnames.value)) if dimnames else [[], []]


def _convert_matrix(name: str, node: RObject) -> Floats:
    """Convert a base matrix, or a general one of the package Matrix, to a dense array."""
    slots: dict[str, Any] = _get_attributes(node)
    shape = tuple(map(int, slots["dim" if "dim" in slots else "Dim"].value))
    limits.check_shape(name, *shape)
    values = _convert_numbers(slots.get("x", node))
    if not {"i", "j"} & slots.keys():
        return values.reshape(shape, order="F")
    counts = np.diff(slots["p"].value) if "p" in slots else np.zeros(0, int)
    expanded = np.repeat(np.arange(len(counts)), counts)  # the compressed index
    dense = np.zeros(shape)
    np.add.at(dense, tuple(slots[k].value if k in slots else expanded for k in "ij"), values)
    return dense


def _convert_frame(node: RObject) -> tuple[list[str], Columns] | None:
    """Return the row names and the columns of a data frame, DataFrame or AnnotatedDataFrame."""
    attributes = _get_attributes(node)
    if "varMetadata" in attributes:
        return _convert_frame(attributes["data"])
    if "nrows" in attributes and "listData" in attributes:
        row_names, node = _convert_strings(attributes["rownames"]), attributes["listData"]
    elif "data.frame" in _convert_strings(attributes.get("class")):
        stored = attributes["row.names"]  # automatic ones are NA and the count
        is_numbered = stored.info.type.name == "INT" and not np.ma.is_masked(stored.value)
        row_names = list(map(str, stored.value)) if is_numbered else _convert_strings(stored)
    else:
        return None
    titles = _convert_strings(_get_attributes(node).get("names"))
    columns = zip(titles, map(_convert_column, node.value), strict=False)
    return row_names, [(title, cells) for title, cells in columns if len(cells)]


def _convert_column(node: RObject) -> list[str] | Floats:
    """Convert a vector to numbers, or to text as R prints it. A nested column becomes empty."""
    attributes, kind = _get_attributes(node), node.info.type.name
    if kind not in (*_NUMERIC, "LGL") or len(getattr(attributes.get("dim"), "value", ())) > 1:
        return _convert_strings(node)
    numbers, classes = _convert_numbers(node), _convert_strings(attributes.get("class"))
    if "Date" in classes or "POSIXct" in classes:
        unit: Any = "D" if "Date" in classes else "s"
        return ["" if np.isnan(x) else str(np.datetime64(int(x), unit)) for x in numbers]
    levels = (
        ["FALSE", "TRUE"] if kind == "LGL" else ["", *_convert_strings(attributes.get("levels"))]
    )
    return ["" if np.isnan(x) else levels[int(x)] for x in numbers] if len(levels) > 1 else numbers


def _format_column(cells: list[str] | Floats) -> list[str]:
    return cells if isinstance(cells, list) else list(map(format_cell, cells.tolist()))


def _build_frame_table(name: str, row_names: list[str], columns: Columns) -> ArrayTable:
    columns = [("", row_names), *columns] if row_names else columns
    text = {j: cells for j, (_, cells) in enumerate(columns) if isinstance(cells, list)}
    numbers = [cells for j, (_, cells) in enumerate(columns) if j not in text]
    limits.check_shape(name, height := len(columns[0][1]), len(columns))
    return ArrayTable(
        name, [title for title, _ in columns], np.array(numbers, float).reshape(-1, height).T, text
    )
