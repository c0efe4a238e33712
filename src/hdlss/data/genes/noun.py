"""The noun for the features of a matrix, so that a report does not call metabolites genes."""

import gzip
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files

from hdlss.data.genes.spelling import split_gene_id

MAX_PROBED_IDS, MIN_MATCH_FRACTION = 300, 0.3
# Ensembl's genes, the probes of Affymetrix, Illumina and Agilent, and names that say so.
GENE_ID = re.compile(r"^ENS[A-Z]*G\d|_at$|^ILMN_\d|^A_\d+_P\d|^gene", re.IGNORECASE)
# UniProt's accessions and entry names, and Ensembl's proteins.
PROTEIN_ID = re.compile(
    r"(^|\|)([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(?![A-Z\d_])"
    r"|_(HUMAN|MOUSE|RAT|YEAST)$|^ENS[A-Z]*P\d{6}|^(?i:protein)"
)
# Ids of HMDB, ChEBI and KEGG, lipids such as PC(34:1), and the endings of chemical names.
METABOLITE_ID = re.compile(
    r"^(HMDB\d|CHEBI:|C\d{5}$|(?i:metabolite))|^[A-Za-z]+[ (]\D{0,4}\d+:\d"
    r"|[a-z]{2}(ate|ine|ose|ol| acid)$"
)


def select_feature_noun(ids: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> str:
    """Return "protein", "metabolite" or "gene" if enough of `ids` or their `aliases` are such ids.

    Proteins are tried first, as they often have gene symbols too. The default is "feature".
    """
    columns = [c[:: max(1, len(c) // MAX_PROBED_IDS)] for c in (ids, *aliases.values())]
    matchers: dict[str, Callable[[str], object]] = {
        "protein": PROTEIN_ID.search,
        "metabolite": METABOLITE_ID.search,
        "gene": _is_gene,
    }
    for noun, is_match in matchers.items():
        for column in columns:
            if sum(bool(is_match(cell)) for cell in column) >= MIN_MATCH_FRACTION * len(column):
                return noun
    return "feature"


def _is_gene(cell: str) -> bool:
    return any(p.upper() in _load_symbols() or GENE_ID.search(p) for p in split_gene_id(cell))


@cache
def _load_symbols() -> set[str]:
    table = gzip.decompress((files(__package__) / "human.tsv.gz").read_bytes()).decode()
    return {line.partition("\t")[0].upper() for line in table.splitlines()}
