"""Matching the sample ids of a matrix and a sheet, when a tool has rewritten them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from hdlss.data.genes.spelling import normalize_r_name
from hdlss.errors import InputError
from hdlss.utils.text_format import format_quoted_list

_EXTENSIONS = re.compile(
    r"(?:[._]?Aligned|[._](?:sortedByCoord|out|sorted|markdup|dedup|bam|sam|cram|cel|fastq|fq|gz"
    r"|txt|tsv|csv|counts?|htseq|idat|rcc|raw|mzml|mzxml))+$",
    re.IGNORECASE,
)


_MAX_COMPARED_IDS = 5_000  # ids, word by word. More are genes
_BARCODE = re.compile(r"TCGA\.\w\w\.\w{4}(?:\.\d\d.*)?")
_BARCODE_LEVELS = (16, 15, 12)  # characters that name the vial, the sample and the patient


@dataclass
class SampleMatch:
    pairs: dict[str, str] = field(default_factory=dict)  # a matrix id to its sheet id
    clashes: list[list[str]] = field(default_factory=list)  # ids that match in more than one way
    more: dict[str, list[str]] = field(default_factory=dict)  # further sheet ids of a matrix id


def match_samples(matrix_ids: Iterable[str], sheet_ids: Iterable[str]) -> SampleMatch:
    """Pair equal ids first, then those that differ in spelling, directory or extension."""
    matrix_ids, sheet_ids = set(matrix_ids) - {""}, set(sheet_ids) - {""}
    match = _match_by_keys(matrix_ids, sheet_ids, [_normalize_id, _normalize_file_stem])
    _match_barcodes(match, matrix_ids, sheet_ids)
    if not match.pairs and not match.clashes:
        forward = _match_without_affixes(matrix_ids, sheet_ids)
        backward = {a: b for b, a in _match_without_affixes(sheet_ids, matrix_ids).items()}
        pairs = max(forward, backward, key=len)
        match.pairs = {a: b for a, b in pairs.items() if not _has_opposite_sign(a, b)}
    if not match.clashes:
        _match_parts(match, matrix_ids - match.pairs.keys(), sheet_ids - set(match.pairs.values()))
    return match


def is_normal_tissue(sample: str) -> bool:
    """Check whether `sample` is a TCGA barcode with a sample type code of normal tissue."""
    return (
        bool(_BARCODE.fullmatch(normalized := _normalize_id(sample))) and normalized[13:14] == "1"
    )


def is_patient_barcode(text: str) -> bool:
    """Check whether `text` is a TCGA barcode that identifies a patient and no sample."""
    return (
        bool(_BARCODE.fullmatch(normalized := _normalize_id(text)))
        and len(normalized) == _BARCODE_LEVELS[-1]
    )


def find_duplicates(ids: Iterable[str]) -> list[str]:
    return [i for i, count in Counter(ids).items() if count > 1]


def check_unique(samples: Iterable[str], name: str) -> None:
    if duplicates := find_duplicates(samples):
        raise InputError(
            f"{name} has a sample id more than once: {format_quoted_list(duplicates)}; give each "
            "sample its own id"
        )


def is_row_number_sequence(ids: Sequence[str]) -> bool:
    """Check whether `ids` are consecutive integers from 0 or 1."""
    return any(all(i == str(k) for k, i in enumerate(ids, start)) for start in (0, 1))


def _match_by_keys(
    matrix_ids: set[str], sheet_ids: set[str], keys: list[Callable[[str], str]]
) -> SampleMatch:
    """Pair equal ids, then those that are equal under each of the functions `keys`."""
    match = SampleMatch({i: i for i in matrix_ids & sheet_ids})
    for key in keys:
        left, right = matrix_ids - match.pairs.keys(), sheet_ids - set(match.pairs.values())
        if not left or not right:
            break
        matrix_groups, sheet_groups = _group_by_key(key, left), _group_by_key(key, right)
        for shared in sorted(matrix_groups.keys() & sheet_groups.keys() - {""}):
            candidates = sorted(matrix_groups[shared]) + sorted(sheet_groups[shared])
            if len(candidates) > 2:
                match.clashes.append(candidates)
            elif not _has_opposite_sign(*candidates):
                match.pairs[candidates[0]] = candidates[1]
    return match


def _match_barcodes(match: SampleMatch, matrix_ids: set[str], sheet_ids: set[str]) -> None:
    """Pair TCGA barcodes at the finest level that both have, never tumour with normal tissue."""
    left, right = (
        {
            i: s
            for i in sorted(ids)
            if "TCGA" in i[:4].upper() and _BARCODE.fullmatch(s := _normalize_id(i))
        }
        for ids in (matrix_ids - match.pairs.keys(), sheet_ids)
    )
    for level in _BARCODE_LEVELS if left and right else ():
        starts = {i: barcode[:level] for i, barcode in right.items() if len(barcode) >= level}
        sheet_groups = _group_by_key(starts.__getitem__, set(starts))
        for i, barcode in left.items():
            found = sorted(sheet_groups.get(barcode[:level], ()))
            if level == _BARCODE_LEVELS[-1] and len(barcode) > level:
                found = [other for other in found if len(right[other]) == level]
            if found and i not in match.pairs:
                match.pairs[i], match.more[i] = found[0], found[1:]


def _match_parts(match: SampleMatch, matrix_ids: set[str], sheet_ids: set[str]) -> None:
    """Pair ids of which one is whole words of the other, as 'A1' is of 'A1_KO'.

    If nothing else has matched, several may start with one id: the samples of a patient.
    """
    is_first_match = not match.pairs
    options = []
    for longer, shorter in ((matrix_ids, sheet_ids), (sheet_ids, matrix_ids)):
        starts = _find_contained_ids(longer, shorter, anywhere=False)
        for found in (
            starts,
            _find_contained_ids(longer, shorter, anywhere=True) if is_first_match else {},
        ):
            pairs = [(a, b) if longer is matrix_ids else (b, a) for a, b in sorted(found.items())]
            distinct = len(set(found.values()))
            is_valid = distinct == len(found) or (is_first_match and found is starts)
            if is_valid and distinct > 1 and 2 * distinct > min(len(matrix_ids), len(sheet_ids)):
                options.append(pairs)
    for a, b in max(options, key=len, default=[]):
        if match.pairs.setdefault(a, b) != b:
            match.more.setdefault(a, []).append(b)


def _find_contained_ids(longer: set[str], shorter: set[str], *, anywhere: bool) -> dict[str, str]:
    """Map each of the `longer` ids to the longest of the `shorter` ids that it contains."""
    targets = {_normalize_id(i): i for i in shorter if not i.isdigit() or len(i) > 3}
    if len(targets) < len(shorter) or len(longer) > _MAX_COMPARED_IDS:
        return {}
    found = {}
    for i in longer:
        words = _normalize_file_stem(i).split(".")[:12]
        starts = range(len(words)) if anywhere else [0]
        spans = [".".join(words[a:b]) for a in starts for b in range(a + 1, len(words) + 1)]
        if contained := [span for span in spans if span in targets]:
            best = max(contained, key=len)
            if all(span in best for span in contained) and not _has_opposite_sign(i, targets[best]):
                found[i] = targets[best]
    return found


def _has_opposite_sign(a: str, b: str) -> bool:
    """Check for ids such as 'CD4+' and 'CD4-', which R writes alike as 'CD4.'."""
    return any({x, y} == {"+", "-"} for x, y in zip(reversed(a), reversed(b), strict=False))


def _group_by_key(key: Callable[[str], str], ids: set[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for i in ids:
        groups[key(i)].append(i)
    return groups


def _normalize_id(text: str) -> str:
    return normalize_r_name(text.upper())


def _normalize_file_stem(text: str) -> str:
    return _normalize_id(_EXTENSIONS.sub("", re.split(r"[/\\]", text)[-1]))


def _find_common_prefix(texts: list[str]) -> str:
    pairs = zip(min(texts), max(texts), strict=False)
    return "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _match_without_affixes(longer: set[str], shorter: set[str]) -> dict[str, str]:
    """Pair ids by removing what all the longer ones start or end with, but no part of a number."""
    normalized = {_normalize_id(i): i for i in longer}
    targets = {_normalize_id(i): i for i in shorter}
    if len(normalized) < max(len(longer), 2) or len(targets) < len(shorter):
        return {}
    if all(map(str.isdigit, shorter)):  # row numbers would match the end of any series of ids
        return {}
    prefix = _find_common_prefix(list(normalized))[:300]
    suffix = _find_common_prefix([i[::-1] for i in normalized])[:60][::-1]
    starts = [0] + [k + 1 for k, c in enumerate(prefix) if c == "."]
    ends = [0] + [len(suffix) - k for k, c in enumerate(suffix) if not c.isdigit()]
    candidates = (
        {i: targets[core] for s, i in normalized.items() if (core := s[a : len(s) - b]) in targets}
        for a in starts
        for b in ends
    )
    best = max(candidates, key=len)
    return best if 2 * len(best) > min(len(longer), len(shorter)) and len(best) > 1 else {}
