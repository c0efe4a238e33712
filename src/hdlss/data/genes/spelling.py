"""Normalisation of gene ids that tools have rewritten."""

import re
from collections.abc import Sequence
from unicodedata import normalize

PAR_Y = "_PAR_Y"  # GENCODE's mark on the Y chromosome's copy of a gene that X has too
NO_ID = frozenset(["", "?", "-", "---", ".", "0", "NA", "nan"])

_ENSEMBL = rf"ENS[A-Z]*\d+(?:\.\d+)?(?:{PAR_Y})?"
_VERSION = re.compile(rf"(?<=\d)\.\d+(?={PAR_Y}$|$)")
_COMPOUND_IDS = [
    re.compile(pattern)
    for pattern in (
        rf"({_ENSEMBL})[|_: ]+(?!PAR_Y$)(.+)",
        rf"(.+?)[|_: (]+({_ENSEMBL})\)?",
        r"([^|]+)\|(\d+)",  # TCGA
        r"(\d+)\|([^|]+)",
        r"(\S+) \((\d+)\)",  # DepMap
    )
]

_MONTH = "(?:Jan|Feb|Mar|Mrz|Apr|May|Mai|Jun|Jul|Aug|Sep|Oct|Okt|Nov|Dec|Dez)"
DATE = re.compile(
    rf"X?(\d\d?)[-./ ]+({_MONTH})(?:[-./ ]\d+)?|({_MONTH})[- ](\d\d)"
    r"|\d{4}-(\d\d)-(\d\d)(?: 00:00:00)?|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?/\d\d?/\d\d",
    re.IGNORECASE,
)
_STEM_OF_MONTH = {
    **dict.fromkeys(["mar", "mrz", "03"], "MARCH"),
    **dict.fromkeys(["sep", "09"], "SEPT"),
    **dict.fromkeys(["dec", "dez", "12"], "DEC"),
}


def normalize_r_name(text: str) -> str:
    """Return a key that is equal for `text` and what R's make.names turns it into."""
    return re.sub(r"^X(?=[\d.])", "", re.sub(r"[\W_]", ".", normalize("NFKC", text)))


def normalize_gene_id(gene: str) -> str:
    """Return a key that is equal for all spellings of `gene` and versions of an Ensembl id."""
    if gene.startswith("ENS"):
        gene = _VERSION.sub("", gene)
    elif "ORF" in gene:
        gene = re.sub(r"^(C[\dXY]+)ORF", r"\1orf", gene)
    elif gene.endswith(".0") and gene[:-2].isdecimal():  # an Entrez id that pandas has read
        gene = gene[:-2]
    return gene if gene.isascii() and gene.isalnum() and gene[0] != "X" else normalize_r_name(gene)


def split_gene_id(gene: str) -> Sequence[str]:
    """Split a compound id such as 'ENSG00000141510.18|TP53' or 'TP53|7157' into its parts."""
    if not gene.isalnum():
        for pattern in _COMPOUND_IDS:
            if match := pattern.fullmatch(gene):
                return match.groups()
    return (gene,)


def recover_symbols_from_date(gene: str) -> list[str]:
    """Return the human symbols that a spreadsheet converts to the date `gene`, if it is one."""
    if not (match := DATE.fullmatch(gene)):
        return []
    day, month = match[1] or match[4] or match[6], match[2] or match[3] or match[5]
    if not month or not (stem := _STEM_OF_MONTH.get(month.lower())):
        return []
    symbol = f"{stem}{int(day)}"
    special_cases = {
        "MARCH1": ["MARCH1", "MARC1"],
        "MARCH2": ["MARCH2", "MARC2"],
        "SEPT15": ["SEP15"],
    }
    return special_cases.get(symbol, [symbol])


def are_row_numbers(ids: Sequence[str]) -> bool:
    """Check whether `ids` cover nearly all integers up to their maximum, unlike Entrez ids."""
    if not all(i.isdecimal() and len(i) < 10 for i in ids if i):
        return False
    numbers = {int(i) for i in ids if i}
    return len(numbers) > 0.9 * max(numbers, default=0)
