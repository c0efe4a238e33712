"""Migration of model files from format 2, which had all fields in one object."""

from typing import Any

from hdlss.storage.archive import Arrays, DamagedArchiveError

# For each field of format 2, its part and its name in format 3.
FIELD_LOCATIONS = {
    "genes": ("schema", "genes"),
    "aliases": ("schema", "aliases"),
    "scale": ("schema", "scale"),
    "detected": ("schema", "detected"),
    "missing": ("schema", "missing"),
    "steps": ("scorer", "steps"),
    "rule": ("scorer", "rule"),
    "offsets": ("scorer", "offsets"),
    "temperature": ("scorer", "temperature"),
    "weight_shares": ("gate", "weight_shares"),
    "missing_limit": ("gate", "missing_limit"),
    "likeness": ("gate", "detector"),
    "origin": ("training", "origin"),
    "distances": ("training", "fingerprints"),
    "doubts": ("training", "doubts"),
    "classes": ("output", "classes"),
    "labels": ("output", "labels"),
    "decision": ("output", "decision"),
    "held_out": ("output", "held_out"),
}
UNMOVED_FIELDS = ("profile", "covariates")
PART_KINDS = {
    "schema": "input_schema",
    "scorer": "scorer",
    "gate": "gate",
    "training": "training_record",
    "output": "classification_output",
}


def migrate_format2(metadata: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Convert `metadata` to format 3, and `arrays` in place."""
    match metadata["model"]:
        case {"kind": "model", "fields": {"steps": [normalization, *steps], **fields}}:
            fields["steps"] = steps
        case _:
            raise DamagedArchiveError("the model has no steps")
    match fields.get("likeness"):
        case {"fields": {"typical": {"array": str(typical)}, "allowed": {"array": str(allowed)}}}:
            arrays |= {name: arrays[name][None] for name in (typical, allowed)}  # for all classes
    parts: dict[str, Any] = {name: {"kind": k, "fields": {}} for name, k in PART_KINDS.items()}
    for old_name, (part, name) in FIELD_LOCATIONS.items():
        if old_name in fields:
            parts[part]["fields"][name] = fields[old_name]
    parts["scorer"]["fields"]["normalization"] = normalization  # always first in format 2
    match fields.get("held_out"):
        case {"fields": {"logits": scores, "y": classes}}:
            reference = {"scores": scores, "categories": classes, "source": "training"}
            parts["output"]["fields"]["reference"] = {
                "kind": "score_reference",
                "fields": reference,
            }
    parts |= {name: fields.get(name) for name in UNMOVED_FIELDS}
    return {"format": 3, "model": {"kind": "model", "fields": parts}}
