"""Matching the gene ids of a file to those of a model, or of another file."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdlss.data.genes import spelling
from hdlss.data.genes.annotation import PROBE_SEPARATOR, PROBES, Annotation
from hdlss.data.genes.tables import load_approved_symbols
from hdlss.remarks import Remark, add_remark
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text

Aliases = Mapping[str, Sequence[str]]  # further columns of ids, each with a cell per gene

# Of the whole numbers up to 11,000, some 80% are Entrez ids by chance.
_MIN_ENTREZ_FRACTION = 0.85
_MAX_GENES_PER_NAME = 50  # what more genes share is a kind of gene, such as 'Y_RNA', and no id
_MOUSE_ID = re.compile(r"ENSMUSG|[A-Z][a-z]")


@dataclass(frozen=True)
class GeneMatch:
    """Which of the `known` genes each of the `given` ids is."""

    given: list[str]
    known: list[str]
    target: Ints  # for each given id a position in `known`, or -1
    routes: dict[str, list[str]]  # the given ids that were matched in each way but the exact one
    ambiguous: list[str]  # the given ids that fit in more than one way, and are left out
    x_and_y: list[list[int]]  # the two columns of a gene and its Y copy, if given under one id
    annotation_remarks: list[Remark]  # what an annotation made of them

    @property
    def found(self) -> Mask:
        """For each known gene, whether it was given."""
        found = np.zeros(len(self.known), bool)
        found[self.target[self.target >= 0]] = True
        return found

    @property
    def unmatched_count(self) -> int:
        """How many of the given ids are none of the known genes."""
        return int((self.target < 0).sum())

    def gather(self, values: np.ndarray) -> Floats:
        """Reorder the columns of `values` as the known genes, with NaN for those not given.

        The copies of a gene are averaged within each sample, as they are in training.
        """
        matched = np.flatnonzero(self.target >= 0)
        if not len(matched):
            return np.full((len(values), len(self.known)), np.nan)
        source = np.full(len(self.known), matched[0])
        source[self.target[matched]] = matched
        gathered = values.take(source, axis=1).astype(float, copy=False)
        gathered[:, ~self.found] = np.nan
        for gene, columns in self._duplicates.items():
            gathered[:, gene] = average_duplicates(values[:, columns].astype(float))
        for x, y in self.x_and_y:  # aligners give the Y copy no reads, or few
            gathered[:, self.target[y]] = np.fmin(values[:, x], values[:, y])
            gathered[:, self.target[x]] = np.fmax(values[:, x], values[:, y])
        return gathered

    def rename_ids(self) -> list[str]:
        """Replace each given id with its known gene's id, or with "" if it is ambiguous."""
        replacements = dict.fromkeys(self.ambiguous, "")
        pairs = zip(self.given, self.target.tolist(), strict=True)
        return [self.known[j] if j >= 0 else replacements.get(i, i) for i, j in pairs]

    @property
    def remarks(self) -> list[Remark]:
        remarks = list(self.annotation_remarks)
        for route, ids in self.routes.items():
            example = self.known[self.target[self.given.index(ids[0])]]
            add_remark(
                remarks,
                "matched_genes",
                f"Matched {format_count(len(ids), 'gene id')} {route}, such as "
                f"{quote_text(ids[0])} to {quote_text(example)}.",
                route=route,
                count=len(ids),
            )
        if averaged := sorted(self.known[j] for j in self._duplicates):
            add_remark(
                remarks,
                "averaged_genes",
                f"Averaged the copies of {format_count(len(averaged), 'gene id')} given more than "
                f"once: {format_quoted_list(averaged)}.",
                count=len(averaged),
            )
        if self.ambiguous:
            add_remark(
                remarks,
                "ambiguous_genes",
                f"Left out {format_count(len(self.ambiguous), 'gene id')} with an ambiguous match: "
                f"{format_quoted_list(self.ambiguous)}.",
                count=len(self.ambiguous),
            )
        return remarks

    @cached_property
    def _duplicates(self) -> dict[int, list[int]]:
        """The known genes that were given more than once, with their columns."""
        counts = np.bincount(self.target + 1)[self.target + 1]
        counts[[column for pair in self.x_and_y for column in pair]] = 1
        copies = defaultdict(list)
        for column in np.flatnonzero((counts > 1) & (self.target >= 0)).tolist():
            copies[int(self.target[column])].append(column)
        return copies


def match_genes(
    given: Sequence[str],
    known: Sequence[str],
    given_aliases: Aliases | None = None,
    known_aliases: Aliases | None = None,
    annotation: Annotation | None = None,
) -> GeneMatch:
    """Match `given` ids to `known` ids by the most reliable strategy; see docs/inputs.md.

    Only a match that is one to one counts. The gene tables are read only if all other strategies
    leave ids over on both sides. An `annotation` names the genes of either side's probes.

    Examples
    --------
    >>> match = match_genes(["ENSG00000141510.18", "HLA.A", "2-Sep"], ["SEPTIN2", "TP53", "HLA-A"])
    >>> match.target.tolist()
    [1, 2, 0]
    """
    remarks: list[Remark] = []
    if annotation:
        given, known_aliases = _apply_annotation(
            given, known, known_aliases or {}, annotation, remarks
        )
    given_side, known_side = (
        _GeneIndex(given, given_aliases or {}),
        _GeneIndex(known, known_aliases or {}),
    )
    counts = Counter(given)
    ambiguous = {i for i, n in counts.items() if n > 1 and spelling.DATE.fullmatch(i)}
    pairs = {i: i for i in (counts.keys() & known_side.ids) - ambiguous}
    routes = {}
    if probes := {
        i: gene for i, gene in known_side.get_probe_keys() if i in counts and gene not in pairs
    }:
        routes["as the probes that training averaged"] = sorted(probes)
        pairs = probes | pairs
    for route, keys in _iterate_strategies(given_side, known_side):
        unmatched_given, unmatched_known = (
            given_side.ids - pairs.keys() - ambiguous,
            known_side.ids - set(pairs.values()),
        )
        if not unmatched_given or not unmatched_known:
            break
        found, unresolved = _match_one_to_one(
            keys(given_side), keys(known_side), unmatched_given, unmatched_known
        )
        pairs |= found
        ambiguous |= unresolved
        if found:
            routes[route] = sorted([*routes.get(route, []), *found])
    position = {gene: j for j, gene in enumerate(known)}
    target = np.array([position[pairs[i]] if i in pairs else -1 for i in given], int)
    x_and_y = _split_y_copies(
        given, {i for i in pairs if counts[i] == 2}, known, known_side, target
    )
    return GeneMatch(list(given), list(known), target, routes, sorted(ambiguous), x_and_y, remarks)


def average_duplicates(copies: Floats) -> Floats:
    """Average each row of `copies`, ignoring NaN. Sorting makes rounding independent of order."""
    present = (~np.isnan(copies)).sum(axis=1)
    return np.nansum(np.sort(copies, axis=1), axis=1) / np.where(present, present, np.nan)


def _split_y_copies(
    given: Sequence[str],
    duplicated: set[str],
    known: Sequence[str],
    known_side: _GeneIndex,
    target: Ints,
) -> list[list[int]]:
    """Find the column pairs of genes that are `duplicated` because the Y copy lost its suffix.

    That shows where the known genes have the copy, whose `target` is then set, or else by an
    Ensembl id, unless training may have averaged the very same id.
    """
    columns = defaultdict(list)
    for j in (j for j, i in enumerate(given) if i in duplicated):
        columns[given[j]].append(j)
    y_copy = dict(known_side.get_y_copy_keys({known[target[x]] for x, _ in columns.values()}))
    found = []
    for i, (x, y) in columns.items():
        gene = known[target[x]]
        if gene in y_copy and (index := known.index(y_copy[gene])) not in target:
            target[y] = index
        elif i == gene or not re.match(r"ENS[A-Z]*G\d", i):
            continue
        found.append([x, y])
    return found


def _apply_annotation(
    given: Sequence[str],
    known: Sequence[str],
    aliases: Aliases,
    annotation: Annotation,
    remarks: list[Remark],
) -> tuple[Sequence[str], Aliases]:
    """Map the given probes to genes, or add the genes of the known probes to their aliases."""
    if not annotation.has_probes(known):
        return annotation.map_probes(given, remarks), aliases
    if annotation.has_probes(given) and 2 * len(set(given) & set(known)) < min(
        map(len, (given, known))
    ):
        given = annotation.map_probes(given, remarks)  # the probes of another array
    return given, {**aliases, "annotation": annotation.map_probes(known, [])}


_Keys = Iterable[tuple[str, str]]  # ids, each with a key; an id may come with several


class _GeneIndex:
    """The ids of one side of a match, with the keys under which each strategy compares them."""

    def __init__(self, ids: Sequence[str], aliases: Aliases) -> None:
        self.ids = set(ids) - {""}
        self._column, self._aliases = ids, aliases

    def get_probe_keys(self) -> _Keys:
        for gene, cell in zip(self._column, self._aliases.get(PROBES, ()), strict=False):
            yield from ((probe, gene) for probe in cell.split(PROBE_SEPARATOR) if probe)

    def get_y_copy_keys(self, genes: set[str]) -> _Keys:
        copies = {spelling.normalize_gene_id(i.replace(spelling.PAR_Y, "")): i for i in self._on_y}
        return (
            (i, copies[key])
            for i in sorted(genes)
            if (key := spelling.normalize_gene_id(i)) in copies
        )

    def get_r_name_keys(self) -> _Keys:
        return ((i, spelling.normalize_r_name(i)) for i in self.ids)

    def get_lowercase_keys(self) -> _Keys:
        return ((i, spelling.normalize_gene_id(i.upper()).lower()) for i in self.ids)

    def get_unversioned_keys(self) -> _Keys:
        return ((i, spelling.normalize_gene_id(i)) for i in self.ids)

    def get_ensembl_keys(self) -> _Keys:
        return ((i, name) for i, name in self.get_name_keys() if name.startswith("ENS"))

    def get_name_keys(self) -> _Keys:
        return (pair for column in self._columns for pair in column)

    def get_approved_keys(self, species: str) -> _Keys:
        """Yield each id's approved symbols. Numbers count only in a column of Entrez ids."""
        table = load_approved_symbols(species)
        for column in self._columns:
            numbers = [name in table for _, name in column if name.isdecimal()]
            is_entrez = sum(numbers) >= _MIN_ENTREZ_FRACTION * len(numbers)
            for i, name in column:
                symbols = table.get(name, ()) if is_entrez or not name.isdecimal() else ()
                yield from ((i, symbol) for symbol in symbols)
                if len(symbols) > 1:  # an empty id competes, so that it matches neither gene
                    yield from (("", symbol) for symbol in symbols)

    @cached_property
    def _on_y(self) -> set[str]:
        return {i for i in self.ids if spelling.PAR_Y in i}

    @cached_property
    def _columns(self) -> list[list[tuple[str, str]]]:
        """Every name of each gene, by column. The symbol of a gene is not its Y copy's."""
        others = [
            cells
            for name, cells in self._aliases.items()
            if name != PROBES and _is_id_column(cells)
        ]
        return [
            [
                (i, spelling.normalize_gene_id(name))
                for i, cell in zip(self._column, cells, strict=True)
                for part in spelling.split_gene_id(cell)
                for name in spelling.recover_symbols_from_date(part) or [part]
                if name not in spelling.NO_ID and (i not in self._on_y or spelling.PAR_Y in name)
            ]
            for cells in [self._column, *others]
            if not spelling.are_row_numbers(cells)
        ]


def _is_id_column(cells: Sequence[str]) -> bool:
    """Check that `cells` are mostly distinct, unlike chromosomes. Probes may share a gene."""
    filled = [cell for cell in cells if cell not in spelling.NO_ID]
    return 5 * len(set(filled)) >= len(filled)


def _iterate_strategies(
    given_side: _GeneIndex, known_side: _GeneIndex
) -> Iterator[tuple[str, Callable[[_GeneIndex], _Keys]]]:
    """Yield each matching strategy's description and key function, most reliable first."""
    by_spelling, by_other_id = "by their spelling or version", "by another id of the same gene"
    yield by_spelling, _GeneIndex.get_r_name_keys
    yield by_spelling, _GeneIndex.get_unversioned_keys
    # Letter case tells genes and species apart, unless a tool has taken it from all ids.
    if any("".join(side.ids).islower() for side in (given_side, known_side)):
        yield by_spelling, _GeneIndex.get_lowercase_keys
    yield by_other_id, _GeneIndex.get_ensembl_keys
    yield by_other_id, _GeneIndex.get_name_keys
    yield "through the table of human genes", lambda side: side.get_approved_keys("human")
    if all(
        any(_MOUSE_ID.match(n) for _, n in side.get_name_keys())
        for side in (given_side, known_side)
    ):
        yield "through the table of mouse genes", lambda side: side.get_approved_keys("mouse")


def _match_one_to_one(
    given_keys: _Keys, known_keys: _Keys, unmatched_given: set[str], unmatched_known: set[str]
) -> tuple[dict[str, str], set[str]]:
    """Pair the unmatched ids that share a key with one id only; also return the ambiguous ones."""
    genes_by_key, candidates, claimants = defaultdict(set), defaultdict(set), defaultdict(set)
    for gene, key in known_keys:
        genes_by_key[key].add(gene)
    specific_keys = {
        key: genes for key, genes in genes_by_key.items() if len(genes) <= _MAX_GENES_PER_NAME
    }
    for i, key in given_keys:
        for gene in specific_keys.get(key, ()):
            candidates[i].add(gene)
            claimants[gene].add(i)
    pairs, ambiguous = {}, set()
    for i in (
        i
        for i in unmatched_given & candidates.keys()
        if not candidates[i].isdisjoint(unmatched_known)
    ):
        gene, *others = candidates[i]
        if others or len(claimants[gene]) > 1:
            ambiguous.add(i)
        else:
            pairs[i] = gene
    return pairs, ambiguous
