"""Evidence from the pattern that most names of an axis share."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from hdlss.data.genes.tables import load_gene_names
from hdlss.data.readers import names
from hdlss.data.readers.text import sample_evenly

# The scores of a feature's name: it is written like the other symbols; there is no pattern; it is
# written like them, but is in no table of genes; it breaks the pattern.
REGULAR, FREE, UNLISTED, ODD = range(-1, 3)
MAX_ODD_NAMES = 10  # more, scattered among the features, are a further kind of feature
MAX_PANEL_SIZE = 1_000  # a longer list of symbols always has some irregular ones

_PREFIX, _SUFFIX = re.compile(r".[^\W_]*[\W_]"), re.compile(r"[\W_][^\W_]+.?$")
# A name that could title a variable, unlike a database's id, markup or a formula.
_TITLE = re.compile(r"(?!.*(?:\d{5}|[A-Za-z]-\d))[A-Za-z#%_][\w .()\[\]/%#-]{0,60}", re.ASCII)
_SYMBOL = re.compile(r"[A-Z\d][A-Z\d.@-]*|[A-Z][A-Za-z]*\d[\w.-]*|\d.*")


@dataclass(frozen=True)
class Candidate:
    """A name that may be no sample's."""

    series: list[int]  # the indices of the names of its form, which share its role
    is_odd: bool  # whether it breaks a pattern that most names have
    score: int


def group_by_form(ids: dict[int, str]) -> dict[str, list[int]]:
    """Group the indices of `ids` by each form that two distinct names share."""
    groups = defaultdict(list)
    for k, name in ids.items():
        for form in _get_forms(name):
            groups[form].append(k)
    return {form: group for form, group in groups.items() if len({ids[k] for k in group}) > 1}


def find_sample_pattern(
    ids: dict[int, str], confirmed: Collection[int]
) -> tuple[list[int], dict[int, Candidate]]:
    """Return the indices of the `ids` that are likeliest to be samples, and the candidates."""
    hinted = {k for k, name in ids.items() if names.suggests_annotation(name)}
    groups = sorted(group_by_form(ids).values(), key=len)
    series = {k: group for group in groups for k in group}
    shapes = defaultdict(list)  # 'a0' for both 'w1' and 'KO12'
    for k, name in ids.items():
        if "0" in (shape := re.sub(r"[^\W\d_]+", "a", names.mask_digits(name))):
            shapes[shape].append(k)
    largest = max(
        [*groups, *shapes.values()],
        key=lambda group: (len(set(group) - hinted) > 2, len(group)),
        default=[],
    )
    reference = sorted(next((r for r in (confirmed, largest) if len(r) > 2), ids))
    regular = {*largest, *(k for k, group in series.items() if len(group) > 2)}
    candidates = {}
    for k, name in ids.items():
        own = series.get(k, [k])
        is_majority = 2 * len(own) >= len(ids) and (k in largest or k not in hinted)
        if not (k in confirmed or is_majority or names.is_sample_like(name)):
            # An id with digits is seldom annotation, so it takes a stricter pattern to be odd.
            min_count = len(ids) * (0.85 if re.search(r"\d", name) else 0.5)
            is_odd = k not in regular and len(regular) >= max(4, min_count)
            is_odd &= k in hinted or bool(_TITLE.fullmatch(name))
            candidates[k] = Candidate(own, is_odd, is_odd + (k in hinted))
    by_priority = sorted(candidates, key=lambda k: (-candidates[k].score, min(k, len(ids) - k)))
    return reference, {k: candidates[k] for k in sorted(by_priority[:100])}


def score_feature_names(ids: dict[int, str]) -> dict[int, int]:
    """Score each of `ids` that is not plainly a feature's name, by its index."""
    probe = sample_evenly(list(ids.values()), 1_000)
    others = _remove_dominant_form(ids, probe)
    has_form = len(others) < len(ids)
    others = {k: name for k, name in others.items() if not names.is_feature_name(name)}
    known = load_gene_names() if others else frozenset()
    is_listed = sum(name in known for name in probe) >= len(probe) / 2
    others = {k: name for k, name in others.items() if not (is_listed and name in known)}
    if not others:
        return {}

    edges = {k for order in (ids, reversed(ids)) for k in takewhile(others.__contains__, order)}
    # Names that are numbered alike, or many that share a word, are a further kind of feature.
    groups = group_by_form(others).items()
    series = {k for form, g in groups if len(g) > (MAX_ODD_NAMES if "*" in form else 2) for k in g}
    has_accessions = sum(map(names.is_feature_name, probe)) >= 0.7 * len(probe)
    has_symbols = sum(bool(n in known or _SYMBOL.fullmatch(n)) for n in probe) >= 0.7 * len(probe)
    scores = {}
    for k, name in others.items():
        is_word = not re.search(r"[\d-]", name)
        if k in series or name in known or not _TITLE.fullmatch(name):
            scores[k] = FREE
        elif has_form or (has_accessions and (is_word or " " in name)):
            scores[k] = ODD
        elif has_symbols and not _SYMBOL.fullmatch(name) and len(ids) <= MAX_PANEL_SIZE:
            scores[k] = ODD if is_word or re.search("^[a-z]{3}|[ _]", name) else FREE
        elif has_symbols and is_word and k in edges and re.search("[a-z]{3}|[ _]", name):
            scores[k] = ODD
        elif is_listed and is_word:
            scores[k] = UNLISTED
        elif is_word or not (has_symbols and _SYMBOL.fullmatch(name)):
            scores[k] = REGULAR if has_symbols and _SYMBOL.fullmatch(name) else FREE
    for level, limit in ((ODD, MAX_ODD_NAMES), (UNLISTED, max(2, len(ids) // 20))):
        scattered = [k for k in scores if scores[k] == level and k not in edges]
        if len(scattered) > limit:
            scores |= dict.fromkeys(scattered, FREE)
    return scores


def _remove_dominant_form(ids: dict[int, str], probe: list[str]) -> dict[int, str]:
    """Return `ids` without those of the form that most names of `probe` have, if there is one."""
    forms = Counter(form for name in probe for form in _get_forms(name))
    form = max(forms, key=lambda form: (forms[form], "*" not in form, form), default="")
    if forms[form] <= max(1, 0.7 * len(probe)):
        return ids
    pattern = re.compile(re.escape(form).replace("0", r"\d+").replace(r"\*", ".*"))
    return {k: name for k, name in ids.items() if not pattern.fullmatch(name)}


def _get_forms(name: str) -> set[str]:
    """Return `name` with its digits masked, if it has any, and its first and last words."""
    masked = names.mask_digits(name)
    forms = {masked} if "0" in masked else set()
    if prefix := _PREFIX.match(masked):
        forms.add(f"{prefix[0]}*")
    if suffix := _SUFFIX.search(masked):
        forms.add(f"*{suffix[0]}")
    return forms
