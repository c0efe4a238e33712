"""Selecting one label of a data set that was read for several."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.data.labels import normalize_labels, select_classes
from hdlss.data.subjects import infer_groups
from hdlss.data.validation import validate_dataset
from hdlss.errors import InputError
from hdlss.remarks import Remark
from hdlss.utils.text_format import quote_text


def select_label(data: Dataset, name: str, classes: Sequence[str] | None, group: str) -> Dataset:
    """Make the column `name` the label, and move the other labels to the sheet.

    `group` is the user's --group, or empty.
    """
    labels = {
        k.removeprefix("label "): v for k, v in data.columns.items() if k.startswith("label ")
    }
    roles = {role: cells for role, cells in data.columns.items() if not role.startswith("label ")}
    remarks: list[Remark] = []
    cells = normalize_labels("label", labels.pop(name), remarks, classes or ())
    keep = select_classes(cells, data.samples, classes or (), False, remarks)
    if not any(keep):
        raise InputError(f"the column {quote_text(name)} is empty for all samples")
    data = replace(data, columns=roles | {"label": cells}, sheet=data.sheet | labels)
    if not all(keep):
        data = data.subset(np.flatnonzero(keep).tolist(), range(len(data.genes)))
    reported_kinds = {remark.kind for remark in data.remarks}
    new_remarks = [
        *remarks,
        *(r for r in validate_dataset(data) if r.kind not in reported_kinds),
    ]
    data = replace(data, remarks=[*data.remarks, *new_remarks])
    return data if group.lower() == "none" else infer_groups(data)
