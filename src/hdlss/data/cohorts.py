"""Several cohorts as one data set, on the genes that they share."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.data.genes import match_genes
from hdlss.data.genes.annotation import PROBE_SEPARATOR, PROBES, Annotation, Paths
from hdlss.data.labels import normalize_labels, select_classes
from hdlss.data.readers import read_annotation, read_dataset
from hdlss.data.readers.gene_ids import resolve_gene_ids
from hdlss.data.readers.roles import UnknownNameError
from hdlss.data.readers.sheets import read_sheets
from hdlss.data.sources import derive_cohort_names
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text

MIN_SHARED_GENES = 10  # genes, unless the smallest cohort has hardly more
_ACCESSION = re.compile(r"(GSM|[SED]R[RSX]|SAM[NED]A?)\d{4}|(TCGA|TARGET|GTEX)[-.]\w+[-.]")
_COHORT_COLUMN = re.compile("cohort|study|data.?set|series|gse|source|file", re.IGNORECASE)


def read_cohorts(
    matrix: Sequence[Path | str],
    samples: Sequence[Path | str] | Path | str | None = None,
    *,
    classes: Sequence[str] | None = None,
    annotation: Paths | None = None,
    **options: Any,
) -> Dataset:
    """Read a matrix for each cohort, with a sheet for each or one for all, and join them.

    The `options` are those of `read_dataset`, and hold for every matrix. The `annotation` holds for
    those whose probes it has.
    """
    sheets = [samples] if samples is None or isinstance(samples, str | Path) else list(samples)
    if len(sheets) not in (1, len(matrix)):
        raise InputError(
            f"there are {len(matrix)} matrices and {len(sheets)} sample sheets; give a sheet for "
            "each matrix, in the same order, or one for all"
        )
    platforms, cohorts = read_annotation(annotation) if annotation else None, {}
    names, common_sheet = derive_cohort_names(matrix), sheets[0] if len(sheets) == 1 else None
    column = common_sheet and _find_cohort_column(
        names, Path(common_sheet), Path(matrix[0]), options.get("cohort")
    )
    absent: list[UnknownNameError] = []
    for name, path, sheet in zip(names, matrix, cycle(sheets)):
        overrides: dict[str, Any] = {
            "require_label": True,
            "sheet_rows": (column, name) if column else None,
        }
        try:
            data = _read_cohort(path, sheet, options | overrides, absent)
        except InputError as error:
            raise InputError(f"in the cohort {quote_text(name)}: {error}") from None
        if len(data.samples) == 1:
            raise InputError(
                f"{quote_text(name)} has one sample, so it is no cohort; give files with a sample "
                "each as their directory, or as a pattern in quotes"
            )
        cohorts[name] = (
            map_probes_to_genes(data, platforms)
            if platforms and platforms.has_probes(data.genes)
            else data
        )
    for unknown in absent:
        if sum(other.name == unknown.name for other in absent) == len(matrix):
            raise unknown
    if platforms and all(PROBES not in data.aliases for data in cohorts.values()):
        raise InputError(
            f"no cohort has the probes of {format_quoted_list(platforms.tables)}; leave it out"
        )
    joined = join_cohorts(cohorts, bool(common_sheet), same_ids=bool(common_sheet and not column))
    return _filter_classes(joined, classes)


def _read_cohort(
    path: Path | str,
    sheet: Path | str | None,
    options: dict[str, Any],
    absent: list[UnknownNameError],
) -> Dataset:
    """Read one cohort. A name of `keep` or `ignore` that it lacks is recorded in `absent`."""
    try:
        return read_dataset(path, sheet, **options)
    except UnknownNameError as error:
        absent.append(error)
        rest = {
            key: [n for n in options.get(key) or () if n != error.name]
            for key in ("keep", "ignore")
        }
    return _read_cohort(path, sheet, options | rest, absent)


def _find_cohort_column(
    names: list[str], path: Path, matrix: Path, requested: str | None
) -> str | None:
    """Find the column of a common sheet that names each row's matrix, if there is one."""
    for sheet in read_sheets(path, matrix):
        for title, cells in zip(sheet.header, sheet.columns, strict=True):
            is_candidate = title == requested or _COHORT_COLUMN.search(title)
            if is_candidate and set(names) <= set(map(str.strip, cells)):
                return title
    return None


def map_probes_to_genes(data: Dataset, annotation: Annotation) -> Dataset:
    """Replace the probes of `data` with their genes in `annotation`."""
    remarks = list(data.remarks)
    aliases = {name: list(ids) for name, ids in data.aliases.items()}
    values, genes, aliases = resolve_gene_ids(
        data.values.copy(), data.genes, aliases, remarks, annotation
    )
    return replace(data, values=values, genes=genes, aliases=aliases, remarks=remarks)


def join_cohorts(cohorts: Mapping[str, Dataset], one_sheet: bool, same_ids: bool) -> Dataset:
    """Concatenate the samples of `cohorts`, with unchanged values and the first one's gene ids.

    Groups and batches hold across the cohorts if `one_sheet` names them all. With `same_ids`, so
    does a sample's id: it is one individual wherever it stands. A public accession always is.
    """
    parts, remarks = _intersect_genes(cohorts)
    first = next(iter(parts.values()))
    cohort = [name for name, part in parts.items() for _ in part.samples]
    samples = [sample for part in parts.values() for sample in part.samples]
    columns = _concatenate_columns([part.columns for part in parts.values()], parts)
    if "label" in columns:
        columns["label"] = normalize_labels("label", columns["label"], remarks, columns["label"])
    repeated = sorted(sample for sample, count in Counter(samples).items() if count > 1)
    linked = [sample for sample in repeated if same_ids or _ACCESSION.match(sample)]
    if "group" in columns or linked:
        qualified_ids = _qualify_ids(cohort, samples, same_ids)
        groups = columns.get("group", [""] * len(qualified_ids))
        candidates = zip(
            groups, _qualify_ids(cohort, groups, one_sheet), qualified_ids, strict=True
        )
        columns["group"] = [group if given else sample for given, group, sample in candidates]
    if "batch" in columns and not one_sheet:
        columns["batch"] = prefix_with_cohort(cohort, columns["batch"])
    if repeated:
        samples = prefix_with_cohort(cohort, samples)
        interpretation = "the same individuals" if linked else "different individuals"
        add_remark(
            remarks,
            "cohorts",
            f"More than one cohort has {format_count(len(linked or repeated), 'sample id')} such "
            f"as {quote_text((linked or repeated)[0])}, taken for {interpretation}. All ids now "
            "start with their cohort.",
            repeated_count=len(repeated),
        )
    return Dataset(
        np.vstack([part.values for part in parts.values()]),
        samples,
        first.genes,
        {"cohort": cohort} | columns,
        remarks,
        _concatenate_columns([part.sheet for part in parts.values()], parts),
        _merge_aliases(parts),
        missing=first.missing,
        column_names=first.column_names,
    )


def _filter_classes(data: Dataset, classes: Sequence[str] | None) -> Dataset:
    """Keep the samples of `classes`. This follows the join, as a cohort may lack a class."""
    if not classes:
        return data
    remarks: list[Remark] = []
    keep = select_classes(data.columns["label"], data.samples, classes, False, remarks)
    kept = data.subset(np.flatnonzero(keep).tolist(), range(len(data.genes)))
    if empty := sorted(set(data.columns["cohort"]) - set(kept.columns["cohort"])):
        raise InputError(
            f"{format_quoted_list(empty)} has no sample of these classes; leave that cohort out"
        )
    return replace(kept, remarks=[*kept.remarks, *remarks])


def prefix_with_cohort(cohorts: Sequence[str], ids: Sequence[str]) -> list[str]:
    """Make `ids` unique across cohorts by prefixing each with its cohort."""
    return [f"{cohort}/{i}" for cohort, i in zip(cohorts, ids, strict=True)]


def _qualify_ids(cohorts: list[str], ids: list[str], are_global: bool) -> list[str]:
    """Return ids that are equal only if they denote the same individual."""
    pairs = zip(ids, prefix_with_cohort(cohorts, ids), strict=True)
    return [i if are_global or _ACCESSION.match(i) else local for i, local in pairs]


def _intersect_genes(cohorts: Mapping[str, Dataset]) -> tuple[dict[str, Dataset], list[Remark]]:
    """Reduce each cohort to the shared genes, in the same order and under its own ids."""
    (first_name, first), *others = cohorts.items()
    remarks = [
        replace(remark, text=f"In {quote_text(name)}: {remark.text}")
        for name, cohort in cohorts.items()
        for remark in cohort.remarks
    ]
    shared, matches = np.ones(len(first.genes), bool), {}
    min_count = min(MIN_SHARED_GENES, min(len(cohort.genes) for cohort in cohorts.values()) / 2)
    for name, cohort in others:
        match = matches[name] = match_genes(
            cohort.genes, first.genes, cohort.aliases, first.aliases
        )
        remarks += [replace(r, text=f"In {quote_text(name)}: {r.text}") for r in match.remarks]
        shared &= match.found
        if shared.sum() < min_count:
            raise InputError(
                f"{quote_text(name)} shares {format_count(int(shared.sum()), 'gene')} with the "
                f"cohorts before it: it has ids such as {format_quoted_list(cohort.genes[:3])}, "
                f"and {quote_text(first_name)} has {format_quoted_list(first.genes[:3])}; map "
                "probes to genes with --annotation, or leave that cohort out"
            )
    genes = np.flatnonzero(shared)
    parts = {first_name: first.subset(range(len(first.samples)), genes.tolist())}
    for name, cohort in others:
        source = np.zeros(len(first.genes) + 1, int)  # unmatched genes (-1) write to the last index
        source[matches[name].target] = np.arange(len(cohort.genes))
        part = cohort.subset(range(len(cohort.samples)), source[genes].tolist())
        parts[name] = replace(part, values=matches[name].gather(cohort.values)[:, genes])
    sizes = ", ".join(f"{quote_text(name)} has {len(c.genes):,}" for name, c in cohorts.items())
    remarks.append(
        Remark("cohorts", f"The cohorts share {format_count(len(genes), 'gene')}: {sizes}.")
    )
    return parts, remarks


def _concatenate_columns(
    tables: Sequence[dict[str, list[str]]], parts: Mapping[str, Dataset]
) -> dict[str, list[str]]:
    """Concatenate `tables` by column, with "" for the samples of a cohort that lacks one."""
    sizes = [len(part.samples) for part in parts.values()]
    return {
        name: [
            cell
            for table, n in zip(tables, sizes, strict=True)
            for cell in table.get(name, [""] * n)
        ]
        for name in dict.fromkeys(name for table in tables for name in table)
    }


def _merge_aliases(parts: Mapping[str, Dataset]) -> dict[str, list[str]]:
    """Merge the cohorts' gene ids, so that the model accepts a file with any of them."""
    (_, first), *others = parts.items()
    aliases = dict(first.aliases)
    for name, part in others:
        for title, ids in {"ids": part.genes, **part.aliases}.items():
            if title == PROBES:
                earlier = aliases.get(PROBES, [""] * len(ids))
                pairs = zip(earlier, ids, strict=True)
                aliases[PROBES] = [PROBE_SEPARATOR.join(sorted({*pair} - {""})) for pair in pairs]
            elif ids != first.genes and ids not in aliases.values():
                aliases[f"{title} in {name}"] = ids
    return aliases
