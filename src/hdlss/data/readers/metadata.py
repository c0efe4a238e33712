"""The label, group, batch and other metadata of each sample, from the sheet or the matrix."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from hdlss.data.labels import is_missing_label, is_target, normalize_labels, select_samples
from hdlss.data.readers import names
from hdlss.data.readers.cells import detect_decimal_mark, is_numeric, parse_number
from hdlss.data.readers.ids import is_normal_tissue, is_patient_barcode
from hdlss.data.readers.layout import Layout, check_unique_samples
from hdlss.data.readers.sheets import Sheet, join_sheet
from hdlss.data.readers.table import format_cell
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text, suggest_name


@dataclass
class MetadataSource:
    """Named columns, each with a cell for every position on the matrix's axis of samples."""

    name: str
    header: list[str]
    cells: Callable[[int], list[str]]
    offered: list[str]  # the names to suggest
    check: Callable[[int], None] = lambda j: None  # raises if the column cannot supply a role


def read_sample_metadata(
    layout: Layout,
    sheets: Sequence[Sheet],
    role_columns: dict[str, str],
    classes: Sequence[str],
    *,
    require_label: bool = False,
    keep_unlabelled: bool = False,
) -> tuple[list[int], dict[str, list[str]], dict[str, list[str]]]:
    """Return the indices of the samples to read, their roles' cells, and their other columns.

    A row or column of the matrix that supplies a role joins the layout's annotation.
    """
    ids, remarks = layout.samples.ids, layout.table.remarks
    selected, sources = layout.samples.get_data_indices(), _build_matrix_sources(layout)
    rows: dict[int, list[int]] = {}
    if sheets:
        sheet, rows = _build_sheet_source(layout, sheets)
        if all(role == "label" for role in filter(is_target, role_columns)):
            is_cls = sheets[0].by_position
            role_columns = _infer_label_column(role_columns, sheet, sources, is_cls, remarks)
        selected, sources = selected if keep_unlabelled else list(rows), [sheet, *sources]
    if not any(map(is_target, role_columns)):
        offered = format_quoted_list((name for s in sources for name in s.offered), 20)
        has_columns = any(source.offered for source in sources)
        if (require_label or classes) and not has_columns:
            raise InputError("no classes are given; add a sample sheet with --samples")
        if require_label or classes:
            raise InputError(f"say with --label which column has the classes: {offered}")
        if has_columns and not keep_unlabelled:
            text = f"No classes were read; --label can name one of {offered}."
            add_remark(remarks, "no_label", text)

    ungrouped = role_columns.get("group", "").lower() == "none"
    if ungrouped and not any(role_columns["group"] in source.offered for source in sources):
        role_columns = {role: name for role, name in role_columns.items() if role != "group"}

    columns, normal = {}, _find_matched_normals(layout, selected)
    for role, title in role_columns.items():
        source, index = _find_role_column(role, title, sources)
        source.check(index)
        cells = source.cells(index)
        columns[role] = _normalize_cells(role, [cells[k] for k in selected], remarks, classes)
        if is_target(role) and sheets and source is sources[0]:
            each = zip(selected, columns[role], strict=True)
            columns[role] = ["" if k in normal else cell for k, cell in each]
        if source is sources[-1]:
            layout.genes.annotation.add(index)
        # A copy among the genes is annotation too, but the gene EGFR is no copy of its mutation.
        for k in names.find_name_indices(title, layout.genes.ids):
            copy = layout.get_gene_cells(k)
            if len({copy[i] for i in selected}) <= len(set(cells)):
                layout.genes.annotation.add(k)

    if normal and any("" in cells for role, cells in columns.items() if is_target(role)):
        add_remark(
            remarks,
            "normal_tissue",
            f"{sources[0].name} has a row for each patient, whose class is taken to be the "
            f"tumour's and not that of {format_count(len(normal), 'sample')} of normal tissue. To "
            "give normal tissue a class, use a sheet by sample.",
            count=len(normal),
        )
    for role, cells in columns.items():
        if is_target(role) and selected and not any(cells) and not keep_unlabelled:
            title = quote_text(role_columns[role])
            raise InputError(f"the column {title} is empty for all samples")
    keep = select_samples(columns, [ids[k] for k in selected], classes, keep_unlabelled, remarks)
    selected = list(compress(selected, keep))
    check_unique_samples(layout, selected)
    columns = {role: list(compress(cells, keep)) for role, cells in columns.items()}
    for role, cells in columns.items():
        if not is_target(role) and "" in cells:
            incomplete = (ids[k] for k, cell in zip(selected, cells, strict=True) if not cell)
            raise InputError(
                f"the {role} column {quote_text(role_columns[role])} has no value for "
                f"{format_quoted_list(incomplete)}; fill it in"
            )
    others = _collect_other_columns(sources, selected, role_columns)
    if layout.link and len({rows[k][0] for k in selected if k in rows}) < len(
        rows.keys() & selected
    ):
        patients = [layout.link.match.pairs.get(layout.keys[k], "") for k in selected]
        others["patient id" if "patient" in others else "patient"] = patients
        text = "has a row for each patient, which holds for all of the patient's samples."
        add_remark(remarks, "patient_rows", f"{sources[0].name} {text}")
    if selected and "label" in columns and "batch" not in columns and not keep_unlabelled:
        remarks += _check_batch_columns(columns["label"], others)
    return selected, columns, others


def _normalize_cells(
    role: str, cells: list[str], remarks: list[Remark], classes: Sequence[str]
) -> list[str]:
    """Normalise the `cells` of `role`. The numbers of a response or time get a decimal point."""
    if role not in ("response", "time"):
        return normalize_labels(role, cells, remarks, classes)
    mark = detect_decimal_mark(cells)
    numbers = [parse_number("" if is_missing_label(cell) else cell, mark) for cell in cells]
    return [c.strip() if x is None else format_cell(x) for c, x in zip(cells, numbers, strict=True)]


def _find_matched_normals(layout: Layout, selected: list[int]) -> set[int]:
    """Find TCGA's normal-tissue samples that matched a patient's row, which describes the
    tumour.
    """
    normal = {k for k in selected if is_normal_tissue(layout.samples.ids[k])}
    if not layout.link or len(normal) == len(selected):
        return set()
    rows = {k: layout.link.match.pairs.get(layout.keys[k]) for k in normal}
    return {k for k, row in rows.items() if row and is_patient_barcode(row)}


def read_matrix_metadata(
    layout: Layout, selected: list[int], role_columns: dict[str, str]
) -> dict[str, list[str]]:
    """Return the sample metadata within the matrix, including that detected by its values."""
    return _collect_other_columns(_build_matrix_sources(layout), selected, role_columns)


def _collect_other_columns(
    sources: Sequence[MetadataSource], selected: list[int], role_columns: dict[str, str]
) -> dict[str, list[str]]:
    used = {names.normalize_name(name) for name in role_columns.values()}
    others = {}
    for source in reversed(sources):  # so that the sheet takes precedence
        for name in (n for n in source.offered if names.normalize_name(n) not in used):
            cells = source.cells(source.header.index(name))
            cells = normalize_labels("group", [cells[k] for k in selected], [], ())
            # Measurements are told from ids by their decimal point.
            others[name] = [c.replace(",", ".") if is_numeric(c) else c for c in cells]
    return others


def _check_batch_columns(labels: list[str], others: dict[str, list[str]]) -> Iterator[Remark]:
    """Yield a remark for each column named like a batch; a warning if it is confounded with
    class.
    """
    for name in filter(names.is_batch_title, others):
        classes_by_batch = defaultdict(set)
        for batch, label in zip(others[name], labels, strict=True):
            classes_by_batch[batch].add(label)
        if "" in classes_by_batch or not 1 < len(classes_by_batch) <= len(labels) / 2:
            continue
        mixed = set().union(*(classes for classes in classes_by_batch.values() if len(classes) > 1))
        if confounded := sorted(set(labels) - mixed):
            yield Remark(
                "batch",
                f"Class cannot be told from batch: no value of the column {quote_text(name)} "
                f"holds {format_quoted_list(confounded)} together with another class. Name it "
                "with --batch.",
                warning=True,
                values={"column": name},
            )
        else:
            text = f"The column {quote_text(name)} looks like batches."
            yield Remark("batch", text, values={"column": name})


def _build_sheet_source(
    layout: Layout, sheets: Sequence[Sheet]
) -> tuple[MetadataSource, dict[int, list[int]]]:
    """Return the sheet in the order of the matrix, and each sample's rows in it."""
    table, ids, present = layout.table, layout.keys, layout.samples.get_data_indices()
    if layout.link:
        sheet, id_column = layout.link.sheet, layout.link.column
        by_id = join_sheet(layout.link, [ids[k] for k in present], table.name, table.remarks)
        rows = {k: by_id[ids[k]] for k in present if ids[k] in by_id}
    else:
        sheet, id_column = sheets[0], None
        if len(sheet.columns[0]) != len(present):
            raise InputError(
                f"{sheet.name} has {format_count(len(sheet.columns[0]), 'label')} and {table.name} "
                f"has {format_count(len(present), 'sample')}; give the CLS file that goes with "
                "this matrix"
            )
        rows = {k: [row] for row, k in enumerate(present)}
    table.remarks += sheet.remarks

    def get_values(j: int, k: int) -> list[str]:
        """Return the distinct values of column `j` in the rows of sample `k`."""
        cells = [sheet.columns[j][row] for row in rows.get(k, ())]
        return cells if len(cells) < 2 else sorted(set(normalize_labels("", cells, [], ())) - {""})

    def cells(j: int) -> list[str]:
        return [own[0] if len(own := get_values(j, k)) == 1 else "" for k in range(len(ids))]

    def check(j: int) -> None:
        if conflicting := [k for k in rows if len(get_values(j, k)) > 1]:
            raise InputError(
                f"{sheet.name} has a sample id more than once: "
                f"{format_quoted_list(ids[k] for k in conflicting)}, and its rows differ in "
                f"{quote_text(sheet.header[j])} "
                f"({format_quoted_list(get_values(j, conflicting[0]))}); keep the row that is right"
            )

    offered = [
        n for j, n in enumerate(sheet.header) if j != id_column and not names.is_index_title(n)
    ]
    return MetadataSource(sheet.name, sheet.header, cells, offered, check), rows


def _build_matrix_sources(layout: Layout) -> list[MetadataSource]:
    """Return the format's sample fields, and the matrix's rows or columns, as sources."""
    table, genes = layout.table, layout.genes
    own, columns = list(table.fields), list(table.fields.values())
    id_column = layout.id_column if layout.samples_in_rows else None
    annotation = (genes.ids[k] for k in sorted(genes.annotation - {id_column}))
    offered = [name for name in annotation if name and not names.is_unassigned(name)]
    return [
        MetadataSource(table.name, own, columns.__getitem__, own),
        MetadataSource(table.name, genes.ids, layout.get_gene_cells, offered),
    ]


def _infer_label_column(
    role_columns: dict[str, str],
    sheet: MetadataSource,
    others: list[MetadataSource],
    is_cls: bool,
    remarks: list[Remark],
) -> dict[str, str]:
    """Add as the label the sheet's only non-id column, or its only one named like 'class'."""
    if is_cls:  # its one column has no name, and so answers to any
        if "label" in role_columns and any(
            names.find_name_indices(role_columns["label"], s.offered) for s in others
        ):
            return role_columns
        return role_columns | {"label": sheet.header[0]}
    used = {names.normalize_name(name) for name in role_columns.values()}
    unused = [name for name in sheet.offered if names.normalize_name(name) not in used]
    if len(unused) > 1:
        unused = [name for name in unused if names.is_label_title(name)]
    if "label" in role_columns or len(unused) != 1 or names.is_design_title(unused[0]):
        return role_columns
    add_remark(
        remarks,
        "label_column",
        f"Took the classes from the column {quote_text(unused[0])} of {sheet.name}.",
        name=unused[0],
    )
    return {"label": unused[0]} | role_columns


def _find_role_column(
    role: str, title: str, sources: Sequence[MetadataSource]
) -> tuple[MetadataSource, int]:
    """Find the column `title` in the first of `sources` that has it."""
    for source in sources:
        found = names.find_name_indices(title, source.header)
        if any(source.cells(k) != source.cells(found[0]) for k in found[1:]):
            raise InputError(
                f"{source.name} has more than one column {quote_text(title)}; rename all but one"
            )
        if found:
            return source, found[0]
    files = " or ".join(dict.fromkeys(source.name for source in sources))
    offered = [name for source in sources for name in source.offered]
    hint = suggest_name(title, offered) if offered else "give a sample sheet with --samples"
    raise InputError(f"there is no {role} column {quote_text(title)} in {files}; {hint}")
