"""Which gene each probe of an array measures, from the user's tables."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from hdlss.data.genes.spelling import NO_ID
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.text_format import format_count, format_quoted_list

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

# The column of a data set's aliases that lists the probes which were averaged for each gene.
PROBES, PROBE_SEPARATOR = "averaged probes", " /// "

# What GEO, Affymetrix, Illumina, Agilent and BioMart call the column of genes, the best first.
_GENE_COLUMNS = (
    r"(hgnc|mgi|official)?(gene)?symbols?",
    r"geneassignment",
    r"ilmngene|externalgenename",
    r"(entrez(gene)?|ncbigene(formerlyentrezgene)?)(id)?",
    r"ensembl(gene)?(id)?|genestableid",
    r"gene(id)?",
    r"genename|orf",
)
_GENE_SEPARATOR = re.compile(r"///|[;,|]")


@dataclass(frozen=True)
class Annotation:
    """Tables of probes and their genes. Of several, a matrix takes the one that has its probes."""

    tables: dict[str, list[list[str]]]  # the rows of each file

    def get_probes(self) -> set[str]:
        return {row[0] for rows in self.tables.values() for row in rows}

    def has_probes(self, ids: Sequence[str]) -> bool:
        """Check whether most of `ids` are probes of one of the tables."""
        return 2 * self._find_probe_column(ids)[0] > min(
            len(set(ids)), *map(len, self.tables.values())
        )

    def map_probes(self, probes: Sequence[str], remarks: list[Remark]) -> list[str]:
        """Return the gene of each of `probes`, or "" if it has none or several."""
        _, name, column = self._find_probe_column(probes)
        rows = self.tables[name]
        if not self.has_probes(probes):
            raise InputError(
                f"{name} does not describe these probes: it has "
                f"{format_quoted_list(r[0] for r in rows[1:4])}, and the matrix has "
                f"{format_quoted_list(probes[:3])}; give the table of the matrix's platform"
            )
        source = _find_gene_column(rows[0], column, name)
        genes: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            genes[row[column]] |= _parse_genes(row[source])
        gene_sets = [genes.get(probe, set()) for probe in probes]
        mapped = [min(entry) if len(entry) == 1 else "" for entry in gene_sets]
        if not any(mapped):
            raise InputError(f"{name} gives a single gene for none of the probes")
        add_remark(
            remarks,
            "mapped_probes",
            f"{Path(name).name} maps {format_count(sum(map(bool, mapped)), 'probe')} to "
            f"{format_count(len(set(mapped) - {''}), 'gene')}. Left out are "
            f"{format_count(sum(len(entry) > 1 for entry in gene_sets), 'ambiguous probe')}, with "
            f"more than one gene, and {sum(not entry for entry in gene_sets):,} with none.",
            mapped_count=sum(map(bool, mapped)),
            ambiguous_count=sum(len(entry) > 1 for entry in gene_sets),
        )
        return mapped

    def _find_probe_column(self, probes: Sequence[str]) -> tuple[int, str, int]:
        """Find the column with most of `probes`: their count, the table's name and the index."""
        probe_set = set(probes) - {""}
        candidates = (
            (len(probe_set.intersection(row[j] for row in rows)), name, j)
            for name, rows in self.tables.items()
            for j in range(len(rows[0]))
            if j == 0
            or not (
                _rank_gene_title(rows[0][j]) < len(_GENE_COLUMNS) or _is_unlabelled_pair(rows[0])
            )
        )
        return max(candidates, key=lambda entry: entry[0])


def _is_unlabelled_pair(header: list[str]) -> bool:
    """Check for two columns without a gene title, of which the first holds the probes."""
    return len(header) == 2 and _rank_gene_title(header[0]) == len(_GENE_COLUMNS)


def _rank_gene_title(title: str) -> int:
    """Return the index of the first pattern of _GENE_COLUMNS that `title` matches."""
    key = re.sub(r"[\W_]", "", title.lower())
    ranks = (k for k, pattern in enumerate(_GENE_COLUMNS) if re.fullmatch(pattern, key))
    return next(ranks, len(_GENE_COLUMNS))


def _find_gene_column(header: list[str], probe_column: int, name: str) -> int:
    best = min(
        (j for j in range(len(header)) if j != probe_column),
        key=lambda j: _rank_gene_title(header[j]),
    )
    if len(header) > 2 and _rank_gene_title(header[best]) == len(_GENE_COLUMNS):
        raise InputError(
            f"no column of {name} is named for genes: it has {format_quoted_list(header)}; call "
            "that column 'Gene Symbol', or give just it and the probes"
        )
    return best


def _parse_genes(cell: str) -> set[str]:
    if " // " in cell:  # Affymetrix's assignments: transcript // symbol // title // ... /// ...
        names = [[*entry.split(" // "), ""][1] for entry in cell.split(" /// ")]
    else:
        names = _GENE_SEPARATOR.split(cell)
    return {name.strip() for name in names} - NO_ID
