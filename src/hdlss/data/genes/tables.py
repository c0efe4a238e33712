"""The shipped tables of human and mouse genes. README.md gives their sources."""

import gzip
from functools import cache
from importlib.resources import files

from hdlss.data.genes.spelling import normalize_gene_id


@cache
def load_gene_names() -> frozenset[str]:
    """Load every symbol, previous symbol and id of a human or mouse gene, as it is spelt."""
    text = _read_table("human") + _read_table("mouse")
    return frozenset(text.replace("|", "\t").split())


@cache
def load_approved_symbols(species: str) -> dict[str, tuple[str, ...]]:
    """Map each normalised id of `species` to the approved symbols that it may denote.

    An approved symbol stands for its own gene, even if another gene once had it.
    """
    rows = [line.split("\t") for line in _read_table(species).splitlines()]
    genes: dict[str, tuple[str, ...]] = {}
    for symbol, ensembl, entrez, previous in rows:
        for name in filter(None, [ensembl, entrez, *previous.split("|")]):
            others = genes.get(key := normalize_gene_id(name), ())
            genes[key] = others if symbol in others else (*others, symbol)
    return genes | {normalize_gene_id(symbol): (symbol,) for symbol, *_ in rows}


def _read_table(species: str) -> str:
    """Return the text of the table of `species`, without its header."""
    compressed = (files(__package__) / f"{species}.tsv.gz").read_bytes()
    return gzip.decompress(compressed).decode().partition("\n")[2]
