"""The margin tree of the four classes of SRBCT, grown on its published training part."""

import numpy as np
import pandas as pd

from hdlss.methods import margin_tree
from hdlss.methods.contract import Training
from hdlss.study.public import read_public_dataset


def run(seed: int, *, linkage: str = "complete") -> dict[str, pd.DataFrame]:
    """Return the table `junctions`, the root first. `seed` is unused."""
    data = read_public_dataset("srbct", None)
    classes, y = np.unique(data.columns["label"], return_inverse=True)
    train = np.array(data.columns["split"]) == "train"
    (tree,) = margin_tree.fit(
        Training.from_arrays(data.values[train], y[train]), [None], linkage=linkage
    )

    side = tree.sides.T[y]  # a row for each sample
    reaches_junction, is_misclassified = (
        side != 0,
        side * (data.values @ tree.coef.T + tree.intercept) < 0,
    )
    junctions = {
        "left": [classes[sides < 0].tolist() for sides in tree.sides],
        "right": [classes[sides > 0].tolist() for sides in tree.sides],
        "margin": tree.margins,
    }
    for part, rows in [("training", train), ("test", ~train)]:
        junctions[f"{part}_samples"] = reaches_junction[rows].sum(axis=0)
        junctions[f"{part}_wrong"] = is_misclassified[rows].sum(axis=0)
    return {"junctions": pd.DataFrame(junctions)}
