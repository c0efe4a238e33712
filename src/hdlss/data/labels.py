"""Normalisation and selection of class labels, groups and batches."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from unicodedata import normalize

from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text, suggest_name

# 'None' and 'null' are classes like any, and 'Na' is sodium. The Genomic Data Commons writes '--,
# and TCGA and cBioPortal write the words in brackets.
_MISSING_LABEL = re.compile(
    r"|\.|NA|na|N/A|n/a|#N/A|NaN|nan|<NA>|'?--"
    r"|(?i:\[(?:not[ _](?:available|applicable|evaluated|reported)"
    r"|pending|discrepancy|completed|null|unknown)\])"
)


def is_target(role: str) -> bool:
    """Check whether `role` is predicted, as a label or a survival time is, and not design."""
    return role not in ("group", "batch", "split", "cohort")


def is_missing_label(cell: str) -> bool:
    return _MISSING_LABEL.fullmatch(cell.strip()) is not None


def normalize_labels(
    role: str, cells: list[str], remarks: list[Remark], classes: Sequence[str]
) -> list[str]:
    """Replace each of `cells` with its value's commonest spelling, or "" if it is missing."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for cell in cells:
        if not is_missing_label(cell) or (role == "label" and cell.strip() in classes):
            spellings[_fold_label(cell)][cell] += 1
    canonical: dict[str, str] = {}
    for _, counts in sorted(spellings.items()):
        best = min(counts, key=lambda cell: (-counts[cell], len(cell), cell))
        best = normalize("NFC", best).replace("\N{NO-BREAK SPACE}", " ").strip()
        canonical |= dict.fromkeys(counts, best)
        if len(counts) > 1:
            add_remark(
                remarks,
                "merged_labels",
                f"Merged the {role} values {format_quoted_list(sorted(counts))} as "
                f"{quote_text(best)}.",
                spellings=sorted(counts),
                value=best,
            )
    return [canonical.get(cell, "") for cell in cells]


def select_samples(
    columns: Mapping[str, list[str]],
    ids: list[str],
    classes: Sequence[str],
    keep_unlabelled: bool,
    remarks: list[Remark],
) -> list[bool]:
    """Return a mask of the samples that have every target of `columns` and one of `classes`.

    With `keep_unlabelled`, those that lack a target are kept too.
    """
    keep = [True] * len(ids)
    if "label" in columns:
        keep = select_classes(columns["label"], ids, classes, keep_unlabelled, remarks)
    elif classes:
        raise InputError("--classes selects among the classes of --label; give that, or drop it")
    for role in (role for role in columns if is_target(role) and not role.startswith("label")):
        lacking = [i for i, cell in zip(ids, columns[role], strict=True) if not cell]
        if lacking and not keep_unlabelled:
            keep = [kept and bool(cell) for kept, cell in zip(keep, columns[role], strict=True)]
            text = f"Left out {format_count(len(lacking), 'sample')} with no {role}: "
            text += f"{format_quoted_list(lacking, 10)}."
            add_remark(remarks, "unlabelled_samples", text, samples=lacking, role=role)
    return keep


def select_classes(
    labels: list[str],
    ids: list[str],
    classes: Sequence[str],
    keep_unlabelled: bool,
    remarks: list[Remark],
) -> list[bool]:
    """Return a mask of the samples in `classes` and, with `keep_unlabelled`, of those without a
    label.
    """
    present = {_fold_label(label): label for label in sorted(set(labels)) if label}
    for name in classes:
        if _fold_label(name) not in present:
            hint = suggest_name(name, present.values())
            raise InputError(f"no sample has the class {quote_text(name)}; {hint}")
    selected = {present[_fold_label(name)] for name in classes} or set(present.values())
    if unlabelled := [sample for sample, label in zip(ids, labels, strict=True) if not label]:
        action = "Kept" if keep_unlabelled else "Left out"
        add_remark(
            remarks,
            "unlabelled_samples",
            f"{action} {format_count(len(unlabelled), 'sample')} without a label: "
            f"{format_quoted_list(unlabelled, 10)}.",
            samples=unlabelled,
        )
    if others := [label for label in labels if label and label not in selected]:
        add_remark(
            remarks,
            "other_classes",
            f"Left out {format_count(len(others), 'sample')} of other classes: "
            f"{format_quoted_list(sorted(set(others)))}.",
            count=len(others),
        )
    return [label in selected or (keep_unlabelled and not label) for label in labels]


def _fold_label(text: str) -> str:
    """Return a key that ignores letter case, spacing, a final full stop and an integer's '.0'."""
    folded = " ".join(normalize("NFKC", text).casefold().split()).removesuffix(".")
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", folded)
