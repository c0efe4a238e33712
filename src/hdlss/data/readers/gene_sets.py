"""Readers of gene sets (GMT) and of published signatures."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from hdlss.data.readers import read_rows
from hdlss.errors import InputError
from hdlss.utils.text_format import format_quoted_list, quote_text

MAX_GMT_BYTES = 200_000_000
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+−]?\d+)?")
_WEIGHT_HEADER = re.compile(r"(?i)(.*[\W_])?(weights?|coef\w*|betas?|estimate|w|s[01])")
_ID_HEADER = re.compile(r"(?i).*(entrez|gene|probe).*|(.*[\W_])?ids?|no\.?|#|rank|index|")


def read_gmt(path: Path | str) -> dict[str, list[str]]:
    """Read a GMT file, whose lines hold a set's name, a description and its genes, between tabs."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.stat().st_size > MAX_GMT_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_GMT_BYTES // 10**6} MB; give fewer sets")
    gene_sets: dict[str, list[str]] = {}
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        cells = [cell.strip().strip('"') for cell in line.split("\t")]
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < 2 or "\0" in line:
            raise InputError(
                f"line {number} of {path.name} is not GMT, which is UTF-8 text with a set's name, "
                "a description and its genes, separated by tabs"
            )
        genes = list(dict.fromkeys(filter(None, cells[2:])))
        if set(gene_sets.setdefault(cells[0], genes)) != set(genes):
            raise InputError(f"{path.name} has two different sets named {quote_text(cells[0])}")
    if not any(gene_sets.values()):
        raise InputError(f"{path.name} has no gene set")
    return gene_sets


def is_gmt(path: Path | str) -> bool:
    """Test whether `path` is named like a GMT file, which a download may end with ".txt"."""
    return ".gmt" in Path(str(path).lower()).suffixes


def has_weights(path: Path | str) -> bool:
    """Test whether the table `path` is a signature with weights, and not a table of a run."""
    if is_gmt(path) or len(rows := read_rows(path)) < 2 or "chosen" in rows[0]:
        return False
    is_unlabelled = len(rows[0]) == 2 and all(_is_number(row[1]) for row in rows)
    if is_unlabelled:  # positive integers are ids or ranks
        return not all(row[1].isdecimal() for row in rows)
    return any(_WEIGHT_HEADER.fullmatch(cell.strip()) for cell in rows[0] + rows[1][1:])


def read_weights(
    path: Path | str, count_known: Callable[[Sequence[str]], int]
) -> dict[str, float] | None:
    """Read the weight of each gene of a signature; None if the file is a plain list.

    The genes are in the column for which `count_known` is largest. The weights are in the column
    named like "weight" or "coefficient" or, without a header, in the only column of numbers.
    """
    name, columns = Path(path).name, list(zip(*read_rows(path), strict=True))
    if len(columns) < 2 or len(columns[0]) < 2:
        return None
    genes = max(columns, key=count_known)
    others = [c for c in columns if c is not genes and 2 * count_known(c) <= count_known(genes)]
    candidates = [column for column in others if _WEIGHT_HEADER.fullmatch(column[0].strip())]
    if not candidates:
        numeric = (c for c in others if 2 * sum(map(_is_number, c[1:])) >= len(c))
        candidates = [column for column in numeric if not _ID_HEADER.fullmatch(column[0].strip())]
        if not candidates:
            return None
    first_cell = candidates[0][0]
    if len(candidates) > 1 or not (_is_number(first_cell) or _WEIGHT_HEADER.fullmatch(first_cell)):
        raise InputError(
            f"{name} has numbers under {format_quoted_list(c[0] for c in candidates)}; name one "
            "column `weight`, or give the genes alone to have them refitted"
        )
    weights: dict[str, float] = {}
    for gene, cell in list(zip(genes, candidates[0], strict=True))[not _is_number(first_cell) :]:
        if not _is_number(cell):
            raise InputError(f"in {name}, the weight of {quote_text(gene)} is {quote_text(cell)}")
        weight = float(cell.replace("−", "-").replace(",", "."))
        if weights.setdefault(gene.strip(), weight) != weight:
            raise InputError(f"{name} gives {quote_text(gene)} two different weights")
    return {gene: w for gene, w in weights.items() if w and "intercept" not in gene.lower()}


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))
