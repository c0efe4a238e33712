"""Resolving gene ids: probes, duplicates, ids that became dates, and a model's own ids."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from math import fsum

import numpy as np

from hdlss.data.genes import Annotation, average_duplicates, match_genes
from hdlss.data.genes.annotation import PROBE_SEPARATOR, PROBES
from hdlss.data.genes.matching import Aliases
from hdlss.data.genes.spelling import DATE
from hdlss.data.readers.ids import find_duplicates
from hdlss.remarks import Remark, add_remark
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_count, format_quoted_list

_DAY_NUMBERS = range(36_526, 49_310)  # how a spreadsheet counts the days of 2000 to 2034


def resolve_gene_ids(
    values: Floats,
    genes: list[str],
    aliases: dict[str, list[str]],
    remarks: list[Remark],
    annotation: Annotation | None = None,
    known_genes: Sequence[str] = (),
    known_aliases: Aliases | None = None,
) -> tuple[Floats, list[str], dict[str, list[str]]]:
    """Average the copies of a gene within each sample, which overwrites `values`.

    The result depends on no other sample, so a new sample is treated as the training samples were.
    """
    given, dates = genes, _find_date_ids(genes)
    if dates:
        add_remark(
            remarks,
            "date_ids",
            f"A spreadsheet seems to have turned {format_count(len(dates), 'gene id')} into dates: "
            f"{format_quoted_list(dates)}. Their copies were not merged.",
            ids=dates,
        )
    if known_genes:
        match = match_genes(genes, known_genes, aliases, known_aliases, annotation)
        remarks += match.remarks
        if columns := [j for pair in match.x_and_y for j in pair]:
            values[:, columns] = match.gather(values)[:, match.target[columns]]
        genes = match.rename_ids()
    elif annotation:
        genes = annotation.map_probes(genes, remarks)
        aliases = aliases | {PROBES: list(given)}
    else:
        genes = list(genes)
        if averaged := sorted(set(find_duplicates(genes)) - set(dates)):
            add_remark(
                remarks,
                "averaged_genes",
                f"Averaged the copies of {format_count(len(averaged), 'gene id')} given more than "
                f"once: {format_quoted_list(averaged)}.",
                count=len(averaged),
            )
    keep, copies, duplicated = (
        np.array(genes, object) != "",
        defaultdict(list),
        set(find_duplicates(genes)),
    )
    for j in (j for j, gene in enumerate(genes) if gene and gene in duplicated):
        copies[genes[j]].append(j)
    for gene, columns in copies.items():
        if gene in dates:
            columns.sort(key=lambda j: -fsum(np.nan_to_num(values[:, j])))
            for number, j in enumerate(columns[1:], 2):
                genes[j] = f"{gene} ({number})"
            continue
        values[:, columns[0]] = average_duplicates(values[:, columns])
        keep[columns[1:]] = False
        for name, ids in aliases.items():  # sorted, so that the order of rows has no effect
            distinct = sorted({ids[j] for j in columns} - {""}) or [""]
            ids[columns[0]] = PROBE_SEPARATOR.join(distinct) if name == PROBES else distinct[0]
    if not keep.all():
        values, genes = values.compress(keep, axis=1), list(compress(genes, keep))
        aliases = {name: list(compress(ids, keep)) for name, ids in aliases.items()}
    return values, genes, aliases


def _find_date_ids(genes: list[str]) -> list[str]:
    """Find the ids that are dates, or spreadsheet day numbers such as 44257 among symbols."""
    numbers = [gene for gene in genes if gene.isdecimal()]
    days = {n for n in numbers if len(n) == 5 and int(n) in _DAY_NUMBERS}
    if not all(n in days for n in numbers) or 2 * len(numbers) > len(genes):
        days = set()  # Entrez ids, say
    return [gene for gene in genes if gene in days or DATE.fullmatch(gene)]
