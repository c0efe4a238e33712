"""Tables with several columns for each sample, such as counts beside TPM or p values."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from hdlss.data.readers.columns import find_id_columns, find_text_columns
from hdlss.data.readers.exports import find_columns
from hdlss.data.readers.names import normalize_name
from hdlss.data.readers.request import Request
from hdlss.data.readers.table import GENES_IN_ROWS, Table
from hdlss.errors import InputError
from hdlss.remarks import add_remark
from hdlss.utils.text_format import format_quoted_list, quote_text

Columns = dict[int, str]  # each column's sample, or "" if its name is only the quantity

# What any table may call its values, the best first, and what may stand beside them.
VALUE_QUANTITIES = (
    *("read count", "raw count", "raw counts", "readcount", "expected count", "count", "counts"),
    *("normalized count", "beta value", "AVG Beta", "beta", "AVG Signal", "signal", "TPM", "FPKM"),
    *(
        "RPKM",
        "CPM",
        "LFQ intensity",
        "intensity",
        "abundance",
        "abundances",
        "area",
        "Ct",
        "Cq",
        "NPX",
    ),
    *("raw abundance", "normalized abundance", "normalised abundance"),
    *("expression", "expr", "value", "concentration", "level"),
)
AUXILIARY_QUANTITIES = (
    *("Detection Pval", "Detection P value", "detection", "pval", "p value", "call", "flag"),
    *("BEAD STDERR", "Avg NBEADS", "Signal A", "Signal B", "methylated signal"),
    *("unmethylated signal", "reads per million miRNA mapped", "scaled estimate"),
)
QUANTITY_WORD = re.compile(
    r"(?<![a-z])(?:abundance|intensit|count|area|height|normali[sz]ed|raw|scaled|tpm|[fr]pkm"
    r"|cpm|ibaq|lfq|quantity|signal|peptide|spectra|coverage|psm)"
)
_MAX_BLOCK_COLUMNS = 5_000


def group_by_quantity(header: Sequence[str], quantities: Sequence[str]) -> dict[str, Columns]:
    """Group the columns of `header` by quantity, in the order of `quantities`.

    A column belongs to the longest that its name starts or ends with.

    Examples
    --------
    >>> group_by_quantity(["id", "a_TPM", "TPM.b", "a raw count"], ["count", "TPM", "raw count"])
    {'TPM': {1: 'a', 2: 'b'}, 'raw count': {3: 'a'}}
    """
    if not quantities:
        return {}
    by_key = {normalize_name(quantity): quantity for quantity in reversed(quantities)}
    words = (re.findall(r"[^\W_]+", by_key[k]) for k in sorted(by_key, key=len, reverse=True) if k)
    alternatives = "|".join(r"[\W_]*".join(parts) for parts in words)
    first = re.compile(rf"(?P<q>{alternatives})(?:[\s._:-]+(?P<s>.+))?", re.IGNORECASE)
    last = re.compile(rf"(?P<s>.+?)[\s._:-]+(?P<q>{alternatives})", re.IGNORECASE)
    found: defaultdict[str | None, Columns] = defaultdict(dict)
    for j, name in enumerate(header):
        if matches := [m for m in (first.fullmatch(name), last.fullmatch(name)) if m]:
            match = max(matches, key=lambda m: len(m["q"]))
            found[by_key.get(normalize_name(match["q"]))][j] = match["s"] or ""
    return {quantity: _drop_totals(found[quantity]) for quantity in quantities if found[quantity]}


def get_value_titles(table: Table) -> list[str]:
    return ["" if j in table.aside else title for j, title in enumerate(table.header)]


def apply_quantity(table: Table, offered: dict[str, Columns], request: Request) -> Table:
    """Make one quantity's columns the samples, and all others annotation."""
    found = offered
    if requested := request.values:
        found = group_by_quantity(get_value_titles(table), [*offered, requested]) | offered
        found = {
            q: columns
            for q, columns in found.items()
            if normalize_name(q) == normalize_name(requested)
        }
        if not found:
            available = format_quoted_list(
                filter(None, offered if len(offered) > 1 else table.header), 12
            )
            raise InputError(
                f"{table.name} has no values named {quote_text(requested)}; it has {available}"
            )
    quantity, columns = _select_quantity(table.header, found, request)
    id_candidates = table.id_columns or find_id_columns(table, find_text_columns(table))
    others = {j for each in (columns, *offered.values()) for j in each}
    table.id_columns = [j for j in id_candidates if j not in others]
    table.annotation = set(range(len(table.header))) - columns.keys()
    table.orientation = GENES_IN_ROWS
    for j, sample in columns.items():
        table.header[j] = sample or request.sample
    if not quantity:
        text = f"{table.name} has no header, so its sample is named after the file."
    elif any(columns.values()):
        text = f"Read the {quote_text(quantity)} columns as the samples; --values names others."
    else:
        text = f"Read the column {quote_text(quantity)} as one sample."
    add_remark(table.remarks, "quantity", text, name=quantity)
    return table


def _select_quantity(
    header: Sequence[str], found: dict[str, Columns], request: Request
) -> tuple[str, Columns]:
    """Select the quantity whose columns the sample sheet names in full, or else the first."""
    for quantity, columns in found.items():
        if _is_mostly_in([header[j] for j in columns], request.samples):
            return quantity, {j: header[j] for j in columns}
    return min(found.items(), key=lambda item: not any(item[1].values()))


def find_quantity_groups(header: Sequence[str]) -> dict[str, Columns]:
    """Find the known quantities, if `header` has more than one for the same samples."""
    for blocks in find_blocks(dict(enumerate(header))):
        known = find_columns(VALUE_QUANTITIES, affixes := list(blocks))
        if known and not all(map(str.isdigit, blocks[affixes[0]].values())) and "" not in blocks:
            return {affixes[known[0]]: {}} | blocks
    hint = "\n".join([*header[:100], *header[-100:]]).casefold()
    found = group_by_quantity(
        header,
        [q for q in (*VALUE_QUANTITIES, *AUXILIARY_QUANTITIES) if q.split()[-1].casefold() in hint],
    )
    if 2 * sum(map(len, found.values())) < len(header) - 10:
        return {}
    samples = [frozenset(columns.values()) for columns in found.values()]
    return {
        quantity: columns
        for (quantity, columns), sample_set in zip(found.items(), samples, strict=True)
        if quantity in VALUE_QUANTITIES
        and samples.count(sample_set) > 1
        and not all(map(str.isdigit, sample_set))
    }


def find_blocks(ids: dict[int, str]) -> Iterator[dict[str, Columns]]:
    """Yield each way to split `ids` into blocks with the same samples, by a prefix or suffix.

    Examples
    --------
    >>> next(find_blocks(dict(enumerate(["x: a", "x: b", "x: c", "y: a", "y: b", "y: c"]))))
    {'x': {0: 'a', 1: 'b', 2: 'c'}, 'y': {3: 'a', 4: 'b', 5: 'c'}}
    """
    blocks: defaultdict[tuple[str, str, bool], Columns] = defaultdict(dict)
    for j, name in ids.items() if len(ids) <= _MAX_BLOCK_COLUMNS else ():
        for separator in re.finditer(r"[\s._:-]+", name):
            before, after = name[: separator.start()], name[separator.end() :]
            blocks[before, separator[0], True][j] = after
            blocks[after, separator[0], False][j] = before
    by_samples: defaultdict[frozenset[str], dict[str, Columns]] = defaultdict(dict)
    for (affix, _, _), columns in blocks.items():
        if len(samples := frozenset(columns.values())) > 1 and not affix.isdigit():
            by_samples[samples][affix] = columns
    for samples in sorted(by_samples, key=len, reverse=True)[:20]:
        plain = {j: name for j, name in ids.items() if name in samples}
        found = by_samples[samples] | ({"": plain} if len(plain) == len(samples) else {})
        if len(found) > 1 and 4 * len(found) * len(samples) > len(ids):
            yield found


def has_both_channels(header: Sequence[str]) -> bool:
    return len(group_by_quantity(header[:20], ["methylated signal", "unmethylated signal"])) == 2


def _drop_totals(columns: Columns) -> Columns:
    """Drop the totals, whose names have no sample or only a channel: '1' beside '1 a'."""
    channels = {sample.split()[0] for sample in columns.values() if " " in sample}
    totals = {"", *filter(str.isdigit, channels)}
    return {j: sample for j, sample in columns.items() if sample not in totals} or columns


def _is_mostly_in(names: Sequence[str], ids: Collection[str]) -> bool:
    return 2 * sum(name in ids for name in names) > len(names)
