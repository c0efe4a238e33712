"""Finding the column of a sample sheet that names the patient, when the user has named none.

Samples of one subject are alike and tend to share a class, so a split that separates them gives an
error that is far too low. Keeping samples together that need not be costs next to nothing.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import make_strided_slice
from hdlss.utils.text_format import quote_text

SUBJECT = re.compile(  # without punctuation. A column 'case' alone may say case or control.
    r"(bcr)?(patient|subject|donor|individual|participant|person|mouse|rat|animal|case(?=.))"
    r"(id|no|nr|number|name|code|barcode)?"
)
MIN_GROUPS_PER_CLASS = 4  # of each class, which is what nested cross-validation needs
MAX_MEAN_GROUP_SIZE = 6  # of groups that may be subjects on the evidence of the sheet alone
MAX_CHANCE_PROBABILITY = 1e-3
MIN_SIMILARITY_Z_SCORE, MIN_EXCESS_CORRELATION = 4.0, 0.1  # a z-score, and a correlation
PERMUTATION_COUNT, MAX_PROBED_GENES, MIN_GENES_TO_RANK_WITHIN_SAMPLES = 50, 1_000, 50
SUFFIX = re.compile(r"(?<=\d)([-_. ]?[A-Za-z]{1,3}\d?|[-_. ]\d)$")  # as in 212A or 212_1
ID_SUFFIXES = [SUFFIX, *(re.compile(rf"([-_. ][^-_. ]+){{{parts}}}$") for parts in range(1, 5))]


@dataclass(frozen=True)
class GroupSimilarity:
    """How much more alike the samples of a group are than other samples of their classes."""

    values: Floats
    y: Ints

    def compute_excess_correlation(self, groups: Ints) -> tuple[float, float]:
        """Return the mean correlation within `groups`, less that of permuted groups, and its
        z-score.
        """
        rng, sizes = np.random.default_rng(0), np.bincount(groups)
        by_class, by_group = np.argsort(self.y, kind="stable"), np.argsort(groups, kind="stable")
        permutation, totals = np.arange(len(groups)), []
        for _ in range(PERMUTATION_COUNT + 1):
            sums = np.add.reduceat(self._profiles[permutation[by_group]], sizes.cumsum() - sizes)
            totals.append(np.square(sums).sum(dtype=float))
            permutation[by_class] = np.argsort(self.y + rng.random(len(groups)) / 2)
        excess = totals[0] - np.mean(totals[1:])
        return excess / max(sizes @ (sizes - 1), 1), excess / max(np.std(totals[1:]), 1e-3)

    @cached_property
    def _profiles(self) -> Floats:
        """Unit vectors of class-centred ranks, which do not depend on the values' scale."""
        probe = self.values[:, make_strided_slice(self.values.shape[1], MAX_PROBED_GENES)]
        axis = 1 if probe.shape[1] >= MIN_GENES_TO_RANK_WITHIN_SAMPLES else 0
        ranks = np.apply_along_axis(lambda v: np.sort(v).searchsorted(v), axis, probe).astype("f4")
        for k in np.unique(self.y):
            ranks[self.y == k] -= ranks[self.y == k].mean(axis=0)
        ranks /= ranks.std(axis=0).clip(1e-6)
        return ranks / np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-6)


def infer_groups(data: Dataset) -> Dataset:
    """Add the groups that a sheet column or the sample ids define, unless `data` has groups."""
    if "group" in data.columns:
        return replace(
            data, remarks=[*data.remarks, *_check_singleton_groups(data.columns["group"])]
        )
    labels = data.columns.get("label", [""] * len(data.samples))
    found = find_subjects(labels, data.sheet, data.values)
    if found and _is_design_cell(*found, labels, data):
        others = {name: cells for name, cells in data.sheet.items() if name != found[0]}
        found = find_subjects(labels, others, data.values)
    if found:
        name, groups = found
        text = (
            f"Took the column {quote_text(name)} for the groups: samples that share its value are "
            "never parted. --group names another, and --group none turns this off."
        )
    elif groups := _find_subjects_in_ids(data.samples, labels, data.values):
        [(stem, _)] = Counter(groups).most_common(1)
        text = (
            f"Samples whose ids start alike, as with {quote_text(stem)}, resemble each other, so "
            "they are never parted. --group names a column instead, and --group none turns this "
            "off."
        )
    else:
        return data
    columns = data.columns | {"group": groups}
    remark = Remark("groups", text, values={"column": found and found[0]})
    return replace(data, columns=columns, remarks=[*data.remarks, remark])


def find_subjects(
    labels: Sequence[str], columns: Mapping[str, Sequence[str]], values: Floats | None = None
) -> tuple[str, list[str]] | None:
    """Find the column that identifies subjects, and return its name and each sample's group.

    It has a name such as 'patient'; or it makes small groups that each have one class, more often
    than chance explains; or the `values` of its groups' samples are alike. A sample whose cell is
    "" stands alone.

    Examples
    --------
    >>> labels = ["ill"] * 12 + ["well"] * 12
    >>> sheet = {"sex": ["f", "m"] * 12, "tree": [f"t{i // 2}" for i in range(24)]}
    >>> find_subjects(labels, sheet)[0]
    'tree'
    """
    y = np.unique(labels, return_inverse=True)[1]
    similarity = None if values is None else GroupSimilarity(values, y)
    found = []
    for name, cells in columns.items():
        groups = [cell or f"(none, {i + 1})" for i, cell in enumerate(cells)]
        is_named = _is_subject_title(name)
        numbers = np.unique(groups, return_inverse=True)[1]
        if (score := _score_grouping(numbers, y, is_named, similarity)) is not None:
            measured = any("." in cell for cell in cells)  # a subject's height also marks them
            mixed = len(set(zip(groups, labels, strict=True))) > numbers.max() + 1
            rank = not is_named, not score, mixed, measured, -score, numbers.max(), name
            found.append((rank, (name, groups)))
    return min(found)[1] if found else None


def _is_subject_title(name: str) -> bool:
    return bool(SUBJECT.fullmatch(re.sub(r"[\W_]", "", name.lower())))


def _is_design_cell(name: str, groups: list[str], labels: Sequence[str], data: Dataset) -> bool:
    """Check whether the large `groups` of the column `name` only gather smaller subjects.

    They do if their values combine the class with other factors, as 'wt-chow-f' does, or if
    their samples are no longer similar once each smaller subject counts as one.
    """
    if _is_subject_title(name) or len(groups) <= MAX_MEAN_GROUP_SIZE * len(set(groups)):
        return False
    others = {title: cells for title, cells in data.sheet.items() if title != name}
    found = find_subjects(labels, others, data.values)
    subjects = found[1] if found else _find_subjects_in_ids(data.samples, labels, data.values)
    if not subjects or not len(set(zip(subjects, groups, strict=True))) == len(set(subjects)) > len(
        set(groups)
    ):
        return False
    factors = [set(re.findall(r"[^\W_]+", group.casefold())) for group in groups]
    further = [own - {label.casefold()} for own, label in zip(factors, labels, strict=True)]
    words = set().union(*further)  # unlike the letter or number of a cage
    if (
        all(map(set.__lt__, further, factors, strict=True))
        and all(map(str.isalpha, words))
        and max(map(len, words), default=0) > 1
    ):
        return True
    rows = np.unique(subjects, return_index=True)[1]
    y, numbers = (
        np.unique(np.array(cells)[rows], return_inverse=True)[1] for cells in (labels, groups)
    )
    similarity = GroupSimilarity(data.values[rows], y)
    return similarity.compute_excess_correlation(numbers)[1] < MIN_SIMILARITY_Z_SCORE / 2


def _find_subjects_in_ids(ids: list[str], labels: Sequence[str], values: Floats) -> list[str]:
    """Return `ids` without their suffixes, if the samples that then share an id are similar."""
    y = np.unique(labels, return_inverse=True)[1]
    similarity, found = GroupSimilarity(values, y), []
    for ending in ID_SUFFIXES:
        stems = [ending.sub("", name) for name in ids]
        if score := _score_grouping(np.unique(stems, return_inverse=True)[1], y, False, similarity):
            found.append((score, stems))
    return max(found)[1] if found else []


def _score_grouping(
    groups: Ints, y: Ints, is_named: bool, similarity: GroupSimilarity | None
) -> int | None:
    """Return None unless `groups` are subjects; else their similarity z-score if significant, or
    0.
    """
    table = np.zeros((groups.max() + 1, y.max() + 1))
    np.add.at(table, (groups, y), 1)
    sizes, min_group_count = table.sum(axis=1), (table > 0).sum(axis=0).min()
    if len(table) == len(y):
        return None
    if min_group_count < MIN_GROUPS_PER_CLASS:
        # A run must refuse these, unless each has every class: then no subject passes for one.
        return 0 if is_named and min_group_count < len(table) else None
    if is_named:
        return 0
    class_fractions, repeated = table.sum(axis=0) / len(y), sizes[sizes > 1]
    is_small = repeated.mean() <= MAX_MEAN_GROUP_SIZE
    agreement = (table * (table - 1)).sum() / (sizes @ (sizes - 1))  # of two samples of a group
    is_mostly_one_class = agreement > (1 + class_fractions @ class_fractions) / 2
    is_widespread = len(repeated) >= MIN_GROUPS_PER_CLASS and repeated.sum() >= len(y) / 4
    if similarity and is_widespread and (is_small or is_mostly_one_class):
        correlation, z = similarity.compute_excess_correlation(groups)
        if z > MIN_SIMILARITY_Z_SCORE and (
            is_mostly_one_class or correlation > MIN_EXCESS_CORRELATION
        ):
            return round(z)
    chance_probability = (class_fractions ** repeated[:, None]).sum(axis=1).prod()
    return (
        0 if is_small and agreement == 1 and chance_probability < MAX_CHANCE_PROBABILITY else None
    )


def _check_singleton_groups(groups: list[str]) -> list[Remark]:
    """Warn if every sample is a group of its own."""
    if len(set(groups)) < len(groups):
        return []
    text = f"The column of groups groups nothing: each of the {len(groups):,} samples has a value "
    text += "of its own, so all are taken to be independent."
    stems = [SUFFIX.sub("", group) for group in groups]
    [(stem, count)] = Counter(stems).most_common(1)
    if count > 1:
        first, second, *_ = (g for g, own in zip(groups, stems, strict=True) if own == stem)
        text += f" If {quote_text(first)} and {quote_text(second)} are one subject, "
        text += "give them one value."
    return [Remark("groups_of_one", text, warning=True)]
