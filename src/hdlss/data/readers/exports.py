"""The tables that particular programs write. Each is one entry of exports.toml."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from hdlss.data.readers.names import normalize_name

Names = Sequence[str]


@dataclass(frozen=True)
class Export:
    """An entry also has the keys of the one that it is `like`, unless it gives its own."""

    name: str  # up to the first comma of the entry's title

    # What it is known by:
    marks: Names = ()  # columns that it always has; "a|b" is either
    first_row: str = ""  # or the id of its first row, if it lacks a header
    header: Names = ()  # and then the header that it should have
    files: str = ""  # how the names of its files end, if it writes one for each sample

    # Its layout. Genes are in rows unless one of the first three says otherwise.
    samples: Names = ()  # the column of sample ids, if it has a row per value
    samples_in_rows: str = ""  # the column of sample ids, if it has a row per sample
    transposed: bool = False  # a header of several rows, whose names stand in the first column
    genes: Names = ()  # the columns of gene ids, the best first
    # The quantities, the best first: a column's name, or what it adds to its sample's name.
    # Without them, the samples are the columns that have numbers and are not `annotation`.
    values: Names = ()
    annotation: Names = ()
    controls: Mapping[str, str] = field(default_factory=dict)  # cells that mark a row to leave out
    genes_have: Names = ()  # a row with none of these describes the samples

    # What its values mean:
    replicates: bool = False  # rows of one sample and gene are to be averaged
    zero_is_missing: bool = False
    absent_is_zero: bool = False
    scale: str | None = None

    @cached_property
    def required_keys(self) -> list[set[str]]:
        """The keys of a header that fits include one of each of these sets."""
        alternatives = [mark.split("|") for mark in self.marks]
        alternatives += [list(n) for n in (self.samples, self.genes, self.values) if self.samples]
        return [set(map(normalize_name, names)) for names in alternatives]

    def matches_header(self, keys: set[str]) -> bool:
        return bool(self.required_keys) and all(keys & names for names in self.required_keys)


@cache
def load_exports() -> list[Export]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [
        Export(name.partition(",")[0], **entries.get(entry.pop("like", ""), {}) | entry)
        for name, entry in entries.items()
    ]


def index_header(header: Names) -> dict[str, int]:
    """Map each normalised title to its index. The second column titled 'Name' is 'Name 2'."""
    occurrences: Counter[str] = Counter()
    index_of: dict[str, int] = {}
    for j, name in enumerate(map(normalize_name, header)):
        occurrences[name] += 1
        index_of.setdefault(name if occurrences[name] == 1 else f"{name}{occurrences[name]}", j)
    return index_of


def find_columns(titles: Iterable[str], header: Names) -> list[int]:
    """Return the indices of the `titles` that `header` has, in the order of `titles`."""
    index_of = index_header(header)
    return list(
        dict.fromkeys(index_of[name] for name in map(normalize_name, titles) if name in index_of)
    )
