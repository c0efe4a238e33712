"""Migration of model files from format 1, which had fixed preprocessing and fixed array names."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from hdlss.steps.contract import Samples, Step
from hdlss.storage.archive import Arrays, encode_object, require
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.scales import SCALES

METADATA_FIELDS = ("classes", "genes", "scale", "detected", "temperature", "missing_limit")
RULE_PREFIX = "rule_"
MILLION = 1e6


@dataclass(frozen=True)
class PerMillion(Step, kind="per_million"):
    """log2(1 + counts per million) of counts, log2(1 + x) of intensities, log values unchanged.

    Negative intensities count as 0. Missing genes are assumed to hold their mean library share.
    """

    scale: str
    library: Annotated[Floats, "genes"]  # for counts, each gene's mean share of a training library

    def check(self) -> None:
        require(self.scale in SCALES, "the scale is unknown")
        require((self.library >= 0).all(), "a library share is negative")

    def compute_coverage(self, is_missing: Mask) -> Floats:
        """Compute the library share of the measured genes for each row of `is_missing`."""
        return np.array([1 - self.library[row].sum() for row in is_missing])

    def apply(self, samples: Samples) -> Samples:
        if self.scale == "log":
            return samples
        values = np.maximum(samples.values, 0.0)
        if self.scale == "counts":
            sizes, coverage = np.nansum(values, axis=1), self.compute_coverage(np.isnan(values))
            values *= (MILLION * coverage / np.where(sizes > 0, sizes, 1))[:, None]
        values += 1
        return replace(samples, values=np.log2(values, out=values))


def migrate_format1(metadata: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Convert `metadata` to format 2, and `arrays` in place."""

    def refer_to(*names: str) -> dict[str, Any]:
        return {name: {"array": name} for name in names}

    genes, kept, kept_shares = metadata["genes"], arrays["kept"], arrays["weight_shares"]
    require(isinstance(genes, list), "genes is not a list")
    require(kept.dtype.kind == "i" and np.isin(kept, range(len(genes))).all(), "kept is invalid")
    require(kept_shares.shape == kept.shape, "weight_shares has other genes than kept")
    arrays["weight_shares"] = np.zeros(len(genes), kept_shares.dtype)
    arrays["weight_shares"][kept] = kept_shares
    rule_fields = {
        name.removeprefix(RULE_PREFIX): {"array": name} if array.ndim else array.item()
        for name, array in arrays.items()
        if name.startswith(RULE_PREFIX)
    }
    fields = {
        **{name: metadata[name] for name in METADATA_FIELDS},
        **refer_to("offsets", "weight_shares", "distances"),
        "origin": encode_object(metadata["origin"])[0],
        "steps": [
            {"kind": "per_million", "fields": {"scale": metadata["scale"], **refer_to("library")}},
            {"kind": "standardize", "fields": refer_to("kept", "center", "spread")},
        ],
        "rule": {"kind": metadata["rule"], "fields": rule_fields},
    }
    return {"format": 2, "model": {"kind": "model", "fields": fields}}
